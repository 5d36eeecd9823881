package dev.trtllm.operator.faults;

import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.api.Api;
import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.Phase;
import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.api.SlurmCluster;
import dev.trtllm.operator.e2e.OperatorProcess;
import dev.trtllm.operator.e2e.Program;
import dev.trtllm.operator.e2e.Sandbox;
import dev.trtllm.operator.e2e.Tenant;
import dev.trtllm.operator.e2e.Yaml;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** People who act on a live job in Slurm, or delete what it depends on in Kubernetes. */
class InterferenceIT {
  private static final String NO_FINALIZERS = "{\"metadata\": {\"finalizers\": null}}";

  @AutoClose private final FaultyCluster cluster = FaultyCluster.create();

  @Test
  void anOutsideScancelEndsTheRunWithoutARetry() {
    Probe build = cluster.running("retryLimit: 2");

    Program.output("scancel", build.id());

    RunStatus status = build.run().awaitPhase(Phase.CANCELLED);
    assertThat(status.reason()).isEqualTo("CancelledInSlurm");
    assertThat(status.jobs()).hasSize(1);
  }

  @Test
  void anOutsideHoldAndRequeueAreFollowedAndNotUndone() {
    Probe build = cluster.running();
    String id = build.id();

    Program.output("scontrol", "requeuehold", id);
    RunStatus held = build.run().awaitReason("JobHeldUser");
    assertThat(held).matches(Probe::isStalled);
    assertThat(held.phase()).isEqualTo(Phase.PENDING);
    cluster.awaitFreshLook();
    assertThat(Sandbox.squeue(id, "%Q")).as("a held job's priority").isEqualTo("0");

    Program.output("scontrol", "release", id);
    assertThat(build.finish().jobs()).extracting(JobStatus::restarts).containsExactly(1);
    assertThat(build.starts()).containsExactly(id + " 0", id + " 1");
  }

  @Test
  void aJobOutlivesItsSecretEvenOverANewLogin() {
    Probe build = cluster.running();

    Sandbox.API
        .secrets()
        .inNamespace(cluster.tenant().namespace())
        .withName(cluster.name())
        .delete();
    // The Secret is read once a minute, or at an edit that comes after the last reading is stale.
    AtomicInteger edits = new AtomicInteger(100);
    Sandbox.eventually("the Secret is missed")
        .until(
            () -> {
              cluster.handle().edit("limits: {maxJobs: " + edits.incrementAndGet() + "}");
              return cluster
                  .handle()
                  .status()
                  .conditions()
                  .get(0)
                  .reason()
                  .equals("SecretNotFound");
            });
    cluster.wire().cut();
    Probe newcomer = cluster.build();

    build.finishOnce();
    assertThat(newcomer.run().awaitReason("ClusterNotReady").jobs()).isEmpty();
    cluster.storeSecret();
    newcomer.finishOnce();
  }

  @Test
  void aDeletedSlurmClusterStaysUntilItsJobsEndAndTakesNoMore() {
    Probe build = cluster.running();

    cluster.handle().resource().delete();
    assertThat(cluster.handle().awaitReason("Deleting").message()).contains(build.name());
    Probe newcomer = cluster.build();
    newcomer.run().awaitReason("ClusterNotReady");

    build.finishOnce();
    assertThat(newcomer.run().awaitReason("ClusterNotFound").jobs()).isEmpty();
    assertThat(cluster.handle().resource().get()).isNull();
  }

  @Test
  void aSlurmClusterThatCameBackWithAnotherWorkDirCanBeCreatedAsItWas() {
    Probe build = cluster.running();
    SlurmCluster original = cluster.handle().resource().require();
    cluster.handle().resource().delete();
    cluster.handle().awaitReason("Deleting");
    cluster.handle().resource().patch(PatchContext.of(PatchType.JSON_MERGE), NO_FINALIZERS);
    cluster.tenant().cluster(cluster.name(), "workDir: " + cluster.workDir() + "-other");
    assertThat(build.run().awaitReason("OtherCluster")).matches(Probe::isStalled);
    cluster.handle().awaitReady();

    cluster.handle().resource().delete();
    Sandbox.eventually("it is gone").until(() -> cluster.handle().resource().get() == null);
    cluster.tenant().cluster(cluster.name(), Yaml.json(original.getSpec()));

    build.finishOnce();
  }

  @Test
  void aDeletedNamespaceCancelsItsJobsAndGoes() {
    Tenant tenant = Tenant.create("doomed", "");
    try (OperatorProcess operator = OperatorProcess.startWithClusterRole(tenant);
        FaultyCluster doomed = FaultyCluster.create(tenant)) {
      Probe running = doomed.running();
      Probe pending = doomed.build(Outsider.POSTPONED);
      List<String> ids = List.of(running.id(), pending.id());

      // The Secret goes before the operator can act, and then it has to log in again.
      doomed.wire().die();
      Sandbox.API.namespaces().withName(tenant.namespace()).delete();
      Sandbox.eventually("the Secret is gone")
          .until(
              () ->
                  Sandbox.API
                      .secrets()
                      .inNamespace(tenant.namespace())
                      .list()
                      .getItems()
                      .isEmpty());
      doomed.wire().mend();

      Sandbox.eventually("the namespace is gone")
          .until(() -> Sandbox.API.namespaces().withName(tenant.namespace()).get() == null);
      assertThat(ids).extracting(id -> Sandbox.squeue(id, "%T")).containsOnly("CANCELLED");
    }
  }

  @Test
  void aBuildCreatedAgainUnderItsNameIsANewRun() {
    Probe build = cluster.running();
    String first = build.id();
    build.run().deleteAndWait();
    assertThat(Sandbox.squeue(first, "%T")).isEqualTo("CANCELLED");

    build.create().awaitStarts(2);
    String second = build.id();
    Outsider.destroy(build);
    build.create();
    Books.awaitState(second, "CANCELLED");

    String third = build.finish().jobId();
    assertThat(build.starts()).containsExactly(first + " 0", second + " 0", third + " 0");
  }

  @Test
  void aRunOnAClusterThatIsGoneWaitsUntilItIsAbandoned() {
    Probe kept = cluster.build();
    Probe deleted = cluster.build();
    kept.awaitRunning();
    deleted.awaitRunning();

    cluster.wire().close();
    deleted.run().resource().delete();
    assertThat(deleted.run().until("stalled", Probe::isStalled).message()).contains(Api.ABANDON);

    Outsider.abandon(deleted);
    Outsider.abandon(kept);
    Sandbox.eventually("the build is gone").until(() -> deleted.run().resource().get() == null);
    assertThat(kept.run().awaitFailure("Abandoned").message()).contains("scancel " + kept.id());
    kept.endInSlurm();
    deleted.endInSlurm();
  }
}
