package dev.trtllm.operator.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.api.Condition;
import dev.trtllm.operator.api.Phase;
import dev.trtllm.operator.api.RunStatus;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Waiting, holding, editing, cancelling and deleting. */
class ControlIT {
  private static final String NEVER_STARTS = "slurm: {partition: short, timeLimit: 1h}";

  private final Tenant tenant = Tenant.shared();
  private final Workspace space = Workspace.create();

  @Test
  void aBuildSaysWhyItWaitsAndThenHowFarItIs() {
    RunHandle blocker =
        tenant.job("command: [sleep, '600']", "slurm: {qos: one-node, nodeList: node1}");
    blocker.awaitPhase(Phase.RUNNING);
    RunHandle build =
        tenant.build(space.build(), space.gated(), "slurm: {qos: one-node, nodeList: node2}");

    RunStatus pending = build.awaitReason("QOSGrpNodeLimit");
    assertThat(pending.phase()).isEqualTo(Phase.PENDING);
    assertThat(pending.message()).contains("only needs patience");
    assertThat(Condition.holds(pending.conditions(), "Stalled")).isFalse();
    blocker.deleteAndWait();

    RunStatus running =
        build.until(
            "halfway",
            status ->
                status.progress() != null
                    && status.progress().summary().matches("Compiling 5\\d%"));
    assertThat(running.phase()).isEqualTo(Phase.RUNNING);
    assertThat(running.reason()).isNull();
    assertThat(running.jobs().get(0).nodes()).isEqualTo("node2");
    space.openGate();
    build.awaitSuccess();
    Sandbox.eventually("Events")
        .untilAsserted(
            () ->
                assertThat(build.events())
                    .containsSubsequence("Submitted", "QOSGrpNodeLimit", "Running", "Succeeded"));
  }

  @Test
  void aLimitOverThePartitionsIsStalledUntilThePartitionIsEdited() {
    RunHandle build = tenant.build(space.build(), NEVER_STARTS);

    RunStatus stalled = build.awaitReason("PartitionTimeLimit");
    assertThat(stalled.message()).contains("will never start");
    assertThat(Condition.holds(stalled.conditions(), "Stalled")).isTrue();
    build.edit("slurm: {partition: batch}");

    assertThat(build.awaitSuccess().jobId()).isEqualTo(stalled.jobId());
  }

  @Test
  void aRunningJobShowsSlurmsRefusalOfALongerTimeLimit() {
    RunHandle build = tenant.build(space.build(), space.gated(), "slurm: {timeLimit: 1h}");
    String id = build.awaitPhase(Phase.RUNNING).jobId();

    build.edit("slurm: {timeLimit: 3h}");

    RunStatus refused =
        build.until("refused", status -> status.message().contains("Slurm refused TimeLimit="));
    assertThat(refused.message()).contains("permission denied");
    assertThat(Sandbox.squeue(id, "%l")).isEqualTo("1:00:00");
    space.openGate();
    build.awaitSuccess();
  }

  @Test
  void aRunningJobTakesAShorterTimeLimitAndShowsSlurmsRefusalOfANewPartition() {
    RunHandle build = tenant.build(space.build(), space.gated());
    String id = build.awaitPhase(Phase.RUNNING).jobId();

    build.edit("slurm: {timeLimit: 1h}");
    Sandbox.eventually("the new limit").until(() -> Sandbox.squeue(id, "%l").equals("1:00:00"));
    build.edit("slurm: {partition: urgent}");

    RunStatus refused =
        build.until(
            "refused", status -> status.message().contains("Slurm refused Partition=urgent"));
    assertThat(refused.phase()).isEqualTo(Phase.RUNNING);
    assertThat(refused.message()).contains("no longer pending");
    space.openGate();
    build.awaitSuccess();
    Sandbox.eventually("an Event")
        .untilAsserted(() -> assertThat(build.events()).containsOnlyOnce("EditRefused"));
  }

  @Test
  void aHeldBuildIsNotSubmittedAndAPendingOneIsHeldInSlurm() {
    RunHandle build = tenant.build(space.build(), NEVER_STARTS, "hold: true");
    assertThat(build.awaitReason("Held").jobs()).isEmpty();

    build.edit("hold: false");
    String id = build.awaitReason("PartitionTimeLimit").jobId();
    build.edit("hold: true");
    build.awaitReason("Held");
    build.edit("slurm: {timeLimit: 5m}");
    Sandbox.eventually("held, though it could now start")
        .until(() -> Sandbox.squeue(id, "%l %r").equals("5:00 JobHeldUser"));
    assertThat(space.ledger()).isEmpty();

    build.edit("hold: false");
    assertThat(build.awaitSuccess().jobId()).isEqualTo(id);
  }

  @Test
  void cancelWhilePending() {
    RunHandle build = tenant.build(space.build(), NEVER_STARTS);
    String id = build.awaitReason("PartitionTimeLimit").jobId();

    build.edit("cancel: true");

    assertThat(build.awaitPhase(Phase.CANCELLED).startTime()).isNull();
    assertThat(Sandbox.squeue(id, "%T")).isEqualTo("CANCELLED");
    assertThat(space.ledger()).isEmpty();
  }

  @Test
  void cancelWhileRunning() {
    RunHandle build = tenant.build(space.build(), space.gated());
    String id = build.awaitPhase(Phase.RUNNING).jobId();

    build.edit("cancel: true");

    RunStatus status = build.awaitPhase(Phase.CANCELLED);
    assertThat(Sandbox.squeue(id, "%T")).isEqualTo("CANCELLED");
    assertThat(status.jobs()).hasSize(1);
    assertThat(Condition.holds(status.conditions(), "Finished")).isTrue();
  }

  @Test
  void deletingCancelsTheJobAndKeepsTheLog() {
    RunHandle build = tenant.build(space.build(), space.gated());
    RunStatus running = build.awaitPhase(Phase.RUNNING);

    build.deleteAndWait();

    assertThat(Sandbox.squeue(running.jobId(), "%T")).isEqualTo("CANCELLED");
    assertThat(Path.of(running.logPath())).isNotEmptyFile();
  }

  @Test
  void theTimeToLiveDeletesTheResourceAndKeepsTheWheel() {
    RunHandle build = tenant.build(space.build());
    String wheel = build.awaitSuccess().result().wheel();

    build.edit("ttlSecondsAfterFinished: 1");

    Sandbox.eventually("deleted").until(() -> build.resource().get() == null);
    assertThat(Path.of(wheel)).isNotEmptyFile();
  }

  @Test
  void aBuildWaitsForItsClusterToExist() {
    String cluster = Sandbox.unique("later");
    RunHandle build = tenant.build(space.build(), "clusterName: " + cluster);

    assertThat(build.awaitReason("ClusterNotFound").message()).contains(cluster);
    tenant.cluster(cluster, "");

    build.awaitSuccess();
  }

  @Test
  void beyondMaxJobsRunsWaitTheirTurnInOrder() {
    String cluster = Sandbox.unique("narrow");
    tenant.cluster(cluster, "limits: {maxJobs: 1}");
    RunHandle first = tenant.job("clusterName: " + cluster, "command: [sleep, '600']");
    first.awaitPhase(Phase.RUNNING);
    List<RunHandle> waiting =
        Stream.of("a", "b", "c")
            .map(
                name ->
                    tenant.namedJob(
                        cluster + name,
                        "clusterName: " + cluster,
                        "script: echo " + name + " >> " + space.ledgerFile()))
            .toList();

    waiting.forEach(
        job -> assertThat(job.awaitReason("JobLimit").message()).contains("limits.maxJobs of 1"));
    first.edit("cancel: true");

    waiting.forEach(RunHandle::awaitSuccess);
    assertThat(space.ledger()).containsExactly("a", "b", "c");
  }
}
