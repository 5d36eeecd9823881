package dev.trtllm.operator.run;

import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.api.Api;
import dev.trtllm.operator.api.Condition;
import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.Phase;
import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.attempt.DesiredAttempt;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What both kinds of run share: cancel, hold, retry, restore, time to live, and rollbacks. */
class LifecycleTest {
  private static final String DELETED = "metadata: {deletionTimestamp: '2026-01-01T00:00:00Z'}";
  private static final String ABANDONED = "metadata: {annotations: {" + Api.ABANDON + ": 'true'}}";

  @ParameterizedTest(name = "{1} while {0}")
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          new      | {}                     | Pending   | Submitting     | RUN
          new      | spec: {hold: true}     | Pending   | Held           |
          new      | spec: {cancel: true}   | Cancelled | Cancelled      |
          new      | deleted                | Cancelled | Cancelled      |
          new      | abandoned              | Failed    | Abandoned      |
          planned  | spec: {hold: true}     | Pending   | Held           | HOLD
          planned  | spec: {cancel: true}   | Pending   | Cancelling     | CANCEL
          pending  | {}                     | Pending   | Priority       | RUN
          pending  | spec: {hold: true}     | Pending   | Priority       | HOLD
          pending  | deleted                | Pending   | Cancelling     | CANCEL
          running  | {}                     | Running   |                | RUN
          running  | spec: {cancel: true}   | Running   | Cancelling     | CANCEL
          running  | spec: {cancel: true, hold: true} | Running | Cancelling | CANCEL
          running  | abandoned              | Failed    | Abandoned      |
          finished | spec: {cancel: true}   | Succeeded |                |
          finished | abandoned              | Succeeded |                |
          """)
  void anEditLeadsTo(
      String state, String edit, String phase, String reason, DesiredAttempt.Goal goal) {
    Scenario run =
        in(state)
            .edit(Map.of("deleted", DELETED, "abandoned", ABANDONED).getOrDefault(edit, edit))
            .reconcile();

    assertThat(run.status().phase()).hasToString(phase);
    assertThat(run.status().reason()).isEqualTo(reason);
    assertThat(Optional.ofNullable(run.decision().desired()).map(DesiredAttempt::goal))
        .isEqualTo(Optional.ofNullable(goal));
  }

  @ParameterizedTest(name = "{0} with {1}")
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          COMPLETED     | {}                            | Succeeded |
          COMPLETED     | {cancel: true}                | Succeeded |
          CANCELLED     | {cancel: true}                | Cancelled | Cancelled
          FAILED        | {cancel: true}                | Cancelled | Cancelled
          CANCELLED     | {retryLimit: 1}               | Cancelled | CancelledInSlurm
          FAILED        | {retryLimit: 1}               | Failed    | NonZeroExit
          TIMEOUT       | {retryLimit: 1}               | Failed    | TimeLimit
          OUT_OF_MEMORY | {retryLimit: 1}               | Failed    | OutOfMemory
          UNKNOWN       | {retryLimit: 1}               | Failed    | OutcomeUnknown
          NODE_FAIL     | {}                            | Failed    | NodeFailure
          NODE_FAIL     | {retryLimit: 1}               | Pending   | Submitting
          BOOT_FAIL     | {retryLimit: 1}               | Pending   | Submitting
          PREEMPTED     | {retryLimit: 1}               | Pending   | Submitting
          PREEMPTED     | {retryLimit: 1, hold: true}   | Pending   | Held
          PREEMPTED     | {retryLimit: 1, cancel: true} | Cancelled | Cancelled
          """)
  void theEndOfAJobLeadsTo(String state, String spec, String phase, String reason) {
    RunStatus status = in("running").edit("spec: " + spec).ends(state, Map.of(), "").status();

    assertThat(status.phase()).hasToString(phase);
    assertThat(status.reason()).isEqualTo(reason);
    assertThat(Condition.holds(status.conditions(), RunStatus.SUCCEEDED))
        .isEqualTo(phase.equals("Succeeded"));
    assertThat(Condition.holds(status.conditions(), RunStatus.FINISHED))
        .isEqualTo(!phase.equals("Pending"));
    assertThat(status.completionTime() == null).isEqualTo(phase.equals("Pending"));
  }

  @Test
  void retriesAvoidFailedNodesAndStopAtTheLimit() {
    Scenario run =
        job("{retryLimit: 2, slurm: {exclude: old}}").reconcile().ends("NODE_FAIL", Map.of(), "");

    assertThat(run.lastJob().directory()).endsWith("/run-2");
    assertThat(run.request().options()).contains("--exclude=old,node1");
    assertThat(run.pending("BadConstraints").decision().desired().amendments())
        .containsEntry("ExcNodeList", "old");
    assertThat(run.ends("PREEMPTED", Map.of(), "").lastJob().attempt()).isEqualTo(3);
    assertThat(run.ends("PREEMPTED", Map.of(), "").status().failure().hint())
        .contains("3 attempts");
  }

  @Test
  void anAbandonedRunKeepsAnOutcomeThatIsKnownButStartsNothingMore() {
    assertThat(in("running").edit(ABANDONED).completes(Map.of()).status().phase())
        .isEqualTo(Phase.SUCCEEDED);
    assertThat(
            in("running")
                .edit(ABANDONED)
                .edit("spec: {retryLimit: 1}")
                .ends("NODE_FAIL", Map.of(), "")
                .status())
        .extracting(RunStatus::reason, status -> status.jobs().size())
        .containsExactly("Abandoned", 1);
  }

  @Test
  void aJobThatHasAnIdIsNeverOfferedForSubmissionAgain() {
    Scenario run = in("pending");

    assertThat(run.reconcile().request()).isNull();
    assertThat(run.decision().desired().knownId()).isEqualTo(run.status().jobId()).isNotNull();
  }

  @Test
  void anEditIsPassedToSlurm() {
    assertThat(
            in("pending")
                .edit("spec: {slurm: {timeLimit: 90m, partition: long}}")
                .reconcile()
                .decision()
                .desired()
                .amendments())
        .isEqualTo(Map.of("TimeLimit", "01:30:00", "Partition", "long"));
    assertThat(
            job("slurm: {timeLimit: 90m}")
                .reconcile()
                .pending("Priority")
                .decision()
                .desired()
                .amendments())
        .isEmpty();
  }

  @Test
  void aClusterThatCannotBeAskedChangesNoPhaseAndStartsNothing() {
    assertThat(in("running").clusterDown(true).reconcile().status())
        .extracting(RunStatus::phase, RunStatus::reason)
        .containsExactly(Phase.RUNNING, "ClusterNotReady");
    assertThat(in("new").clusterDown(true).reconcile().status().jobs()).isEmpty();
  }

  @Test
  void aMissingSecretIsPolledFor() {
    Scenario run =
        job("env: [{name: A, valueFrom: {secretKeyRef: {name: s, key: k}}}]").reconcile();
    assertThat(run.status().needsPerson()).isTrue();
    assertThat(run.status().jobs()).isEmpty();
    assertThat(run.decision().recheck()).isEqualTo(Duration.ofSeconds(5));

    assertThat(run.secret("s", Map.of("k", "v")).reconcile().request().secrets())
        .containsEntry("A", "v");
    assertThat(run.decision().recheck()).isEqualTo(Duration.ofMinutes(2));
  }

  @Test
  void aRestoredRunAdoptsItsLastAttemptEvenToCancelIt() {
    Scenario run = job("retryLimit: 1").reconcile().ends("NODE_FAIL", Map.of(), "");
    JobStatus before = run.lastJob();
    run.files("/w/runs/", run.request().files().get("attempt")).restored();

    assertThat(run.edit("spec: {cancel: true}").reconcile().lastJob())
        .extracting(JobStatus::directory, JobStatus::inputs)
        .containsExactly(before.directory(), before.inputs());
    assertThat(run.decision().desired().goal()).isEqualTo(DesiredAttempt.Goal.CANCEL);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aRestoredRunWhoseFilesWereRemovedIsNotSubmitted(boolean withEarlyStatus) {
    Scenario run = job("{}").reconcile().files("/w/runs/", "removed=yes");
    if (withEarlyStatus) {
      run.edit("metadata: {uid: uid-2}");
    } else {
      run.restored();
    }

    assertThat(run.reconcile().status().reason()).isEqualTo("OutcomeUnknown");
    assertThat(run.status().message()).contains("have been removed", "kubectl trtllm rerun");
    assertThat(run.decision().desired()).isNull();
  }

  @Test
  void theTimeToLiveCountsFromTheEnd() {
    Scenario run =
        job("ttlSecondsAfterFinished: 60").reconcile().running().later(Duration.ofHours(1));
    assertThat(run.reconcile().decision().expired()).isFalse();

    run.completes(Map.of()).later(Duration.ofSeconds(59)).reconcile();

    assertThat(run.decision())
        .extracting(Decision::expired, Decision::recheck)
        .containsExactly(false, Duration.ofSeconds(1));
    assertThat(run.status().duration()).isEqualTo("1h");
    assertThat(run.later(Duration.ofSeconds(1)).reconcile().decision().expired()).isTrue();
    assertThat(in("finished").later(Duration.ofDays(999)).reconcile().decision().expired())
        .isFalse();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          container: {runtime: Podman}          | Podman in spec.container.runtime
          container: {pullPolicy: Daily}        | Daily in spec.container.pullPolicy
          container: {cpuArchitecture: riscv64} | riscv64 in spec.container.cpuArchitecture
          after: [{kind: Sweep, name: a}]       | Sweep in spec.after.kind
          after: [{name: a, when: Halfway}]     | Halfway in spec.after.when
          """)
  void aValueOfALaterReleaseStallsTheRunRatherThanPassForTheDefault(String spec, String words) {
    Scenario run = job(spec).reconcile();

    assertThat(run.status().needsPerson()).isTrue();
    assertThat(run.status().message()).contains(words, "Upgrade");
    assertThat(run.decision().desired()).isNull();
    assertThat(run.edit(DELETED).reconcile().status().phase()).isEqualTo(Phase.CANCELLED);
  }

  @ParameterizedTest
  @ValueSource(strings = {"planned", "running"})
  void aStepOfALaterReleaseIsNeitherSubmittedNorJudgedButCanBeCancelled(String state) {
    Scenario run = in(state).withStep("SmokeTest");
    RunStatus before = run.status();

    assertThat(run.reconcile().decision().desired()).isNull();
    assertThat(run.status())
        .extracting(RunStatus::phase, RunStatus::jobs, RunStatus::reason, RunStatus::needsPerson)
        .containsExactly(before.phase(), before.jobs(), "UnknownValue", true);

    assertThat(run.edit(DELETED).reconcile().decision().desired().goal())
        .isEqualTo(DesiredAttempt.Goal.CANCEL);
    assertThat(run.completes(Map.of()).status().phase()).isEqualTo(Phase.CANCELLED);
  }

  private static Scenario job(String spec) {
    return Scenario.job("command: [a]", spec);
  }

  private static Scenario in(String state) {
    return switch (state) {
      case "new" -> job("");
      case "planned" -> job("").reconcile();
      case "pending" -> in("planned").pending("Priority");
      case "running" -> in("pending").running();
      default -> in("running").completes(Map.of());
    };
  }
}
