package dev.trtllm.operator.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.api.Phase;
import io.fabric8.kubernetes.api.model.coordination.v1.Lease;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Several replicas, of which one acts. */
class LeaderIT {
  private static final String LEADING = "trtllm_operator_leader";

  private final Tenant tenant = Tenant.create("leader", "");
  private final Workspace space = Workspace.create();
  private final Installation chart =
      Installation.create("operators", Installation.watching(tenant), "log: {format: json}");
  private final List<OperatorProcess> replicas = new ArrayList<>();

  @AfterEach
  void endReplicas() {
    replicas.forEach(OperatorProcess::close);
  }

  @Test
  void aBuildRunsOnceThoughItsLeadersAreFrozenKilledAndStopped() {
    OperatorProcess first = replica();
    RunHandle build = tenant.build(space.build(), space.gated());
    String id = build.awaitPhase(Phase.RUNNING).jobId();
    OperatorProcess second = replica();
    assertThat(first.metric(LEADING)).isEqualTo(1);
    assertThat(second.metric(LEADING)).isZero();
    assertThat(second.get("/readyz").statusCode()).isEqualTo(200);
    assertThat(second.get("/metrics").body()).doesNotContain("trtllm_builds", "trtllm_slurm");

    first.signal("STOP");
    RunHandle job = tenant.job("command: [hostname]");
    awaitLead(second);
    job.awaitSuccess();
    first.signal("CONT");
    assertThat(first.awaitExit()).isEqualTo(1);
    assertThat(first.log()).contains("Lost ").doesNotContain("Submitted the Run step");

    second.kill();
    OperatorProcess third = replica();
    awaitLead(third);
    space.openGate();

    assertThat(build.awaitSuccess().jobId()).isEqualTo(id);
    assertThat(space.ledger()).hasSize(1);
    Sandbox.eventually("accounting")
        .untilAsserted(
            () ->
                assertThat(Sandbox.startedJobs(tenant.workDir("default").toString()))
                    .containsExactlyInAnyOrder(
                        id + " COMPLETED", job.status().jobId() + " COMPLETED"));

    assertThat(lease().getSpec().getLeaseDurationSeconds()).isEqualTo(15);
    third.signal("TERM");
    assertThat(third.awaitExit()).isEqualTo(128 + 15);
    assertThat(lease().getSpec().getLeaseDurationSeconds()).as("handed back").isEqualTo(1);
    assertThat(third.log().lines().map(Yaml::parse))
        .allSatisfy(line -> assertThat(line).containsKey("time").containsEntry("level", "INFO"))
        .anySatisfy(line -> assertThat((String) line.get("message")).startsWith("Stopped"))
        .anySatisfy(
            line ->
                assertThat(line)
                    .containsAllEntriesOf(
                        Map.of(
                            "kind",
                            "TrtllmBuild",
                            "namespace",
                            tenant.namespace(),
                            "name",
                            build.name(),
                            "jobId",
                            id)));
  }

  private OperatorProcess replica() {
    replicas.add(OperatorProcess.start(chart));
    return replicas.get(replicas.size() - 1);
  }

  private Lease lease() {
    return Sandbox.API.leases().inNamespace("operators").withName(chart.name()).require();
  }

  private static void awaitLead(OperatorProcess replica) {
    Sandbox.eventually("the takeover").until(() -> replica.metric(LEADING) == 1);
  }
}
