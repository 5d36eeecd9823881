package dev.trtllm.operator.faults;

import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.api.Phase;
import dev.trtllm.operator.e2e.OperatorProcess;
import dev.trtllm.operator.e2e.Tenant;
import org.junit.jupiter.api.Test;

/** A cluster that hangs holds up nobody else. */
class DeadClusterIT {
  @Test
  void buildsGoOnWhileOtherClustersHang() {
    Tenant tenant = Tenant.create("dead", "");
    // No wait on a dead cluster ends during this test, so none may stand in the healthy one's way.
    try (OperatorProcess operator = OperatorProcess.start(tenant, "--slurm-timeout-seconds=900");
        FaultyCluster silent = FaultyCluster.create(tenant);
        Interceptor profile = new Interceptor()) {
      Probe stranded = silent.running();
      silent.wire().die();
      stranded.run().edit("cancel: true");
      // More runs than the operator has threads.
      for (int i = 0; i < 20; i++) {
        tenant.job("{clusterName: " + silent.name() + ", command: ['true']}");
      }
      Interceptor.Rule hang = profile.once("mkdir", "", "gate");
      tenant.cluster("hanging", "setup: '" + profile.setup() + "; mkdir -p .'");
      hang.awaitHits(1);

      // On the same login node as the one whose setup hangs.
      tenant.cluster("healthy", "");
      Probe build = Probe.standIn(silent).create("clusterName: healthy");

      build.finishOnce();
      assertThat(stranded.run().status().phase()).isEqualTo(Phase.RUNNING);
      stranded.endInSlurm();
    }
  }
}
