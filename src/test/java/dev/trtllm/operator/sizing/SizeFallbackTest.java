package dev.trtllm.operator.sizing;

import static dev.trtllm.operator.sizing.SizingTest.build;
import static dev.trtllm.operator.sizing.SizingTest.size;
import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.api.Phase;
import dev.trtllm.operator.attempt.DesiredAttempt;
import dev.trtllm.operator.run.Scenario;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What follows when Slurm refuses a size that the operator chose, or the time runs out. */
class SizeFallbackTest {
  private static final String POLICY =
      "QOSMaxCpuPerJobLimit Job violates accounting/QOS policy (job submit limit, user's size"
          + " and/or time limits)";

  @Test
  void eachRefusalHalvesTheJobUntilItIsWhatTheFirstReleaseAskedFor() {
    Scenario build = build("{slurm: {partition: hidden}, retryLimit: 0}").reconcile();

    assertThat(size(build.rejected(POLICY)))
        .contains("cpus-per-task=4", "mem=24G", "time=02:00:00");
    assertThat(build.status().message()).contains("smaller request", "QOSMaxCpuPerJobLimit");
    assertThat(size(build.rejected("no thanks"))).contains("cpus-per-task=2", "mem=12G");
    assertThat(size(build.rejected(POLICY)))
        .containsExactlyInAnyOrder("gres=gpu:4", "time=02:00:00");
    assertThat(build.rejected(POLICY).status().reason()).isEqualTo("SubmitRejected");
    assertThat(build.status().jobs()).hasSize(4);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"QOSMaxCpuPerJobLimit", "AssocMaxMemPerNode", "BadConstraints", "MaxMemPerLimit"})
  void aJobThatWouldPendForEverIsCancelledAndThenReplaced(String reason) {
    Scenario build = build("slurm: {partition: hidden}").reconcile().pending(reason);
    assertThat(build.decision().desired().goal()).isEqualTo(DesiredAttempt.Goal.CANCEL);
    assertThat(build.status().reason()).isEqualTo("Resizing");

    build.ends("CANCELLED", Map.of(), "");

    assertThat(build.decision().desired().goal()).isEqualTo(DesiredAttempt.Goal.RUN);
    assertThat(size(build)).contains("cpus-per-task=4");
    assertThat(build.status().jobs().get(0).outcome()).isEqualTo("SubmitRejected");
  }

  @Test
  void aHiddenLimitOnTimeCostsNoCpus() {
    Scenario build = build("slurm: {partition: hidden}").reconcile().pending("PartitionTimeLimit");

    assertThat(size(build.ends("CANCELLED", Map.of(), "")))
        .contains("cpus-per-task=8", "time=02:00:00");
    assertThat(build.pending("PartitionTimeLimit").status().needsPerson()).isTrue();
  }

  @Test
  void aJobMovedToAnotherPartitionIsSizedForThatOne() {
    Scenario build = build("").reconcile().edit("spec: {slurm: {partition: gpu4}}");

    build.pending("BadConstraints").ends("CANCELLED", Map.of(), "");

    assertThat(size(build)).contains("cpus-per-task=10", "mem=60G");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          {}                                             | Priority
          {}                                             | QOSMaxCpuPerUserLimit
          {}                                             | QOSMaxGRESPerJob
          {cpusPerTask: 500, memory: 1G, timeLimit: 1h}  | BadConstraints
          {timeLimit: 9h}                                | PartitionTimeLimit
          """)
  void noOtherPendingJobIsTouched(String slurm, String reason) {
    Scenario build = build("slurm: " + slurm).reconcile().pending(reason);

    assertThat(build.decision().desired().goal()).isEqualTo(DesiredAttempt.Goal.RUN);
    assertThat(build.status().reason()).isEqualTo(reason);
  }

  @Test
  void aRefusalOfSomethingElseFailsAtOnce() {
    assertThat(
            build("")
                .reconcile()
                .rejected("Invalid account or account/partition combination specified")
                .status()
                .reason())
        .isEqualTo("InvalidAccount");
  }

  @Test
  void aCancelWinsOverAResize() {
    Scenario build = build("").reconcile().pending("BadConstraints").edit("spec: {cancel: true}");

    assertThat(build.ends("CANCELLED", Map.of(), "").status().phase()).isEqualTo(Phase.CANCELLED);
  }

  @Test
  void aCompileThatRanOutOfOurTimeGoesOnWithMoreWithinRetryLimit() {
    Scenario build = build("slurm: {partition: cpu}").reconcile();

    assertThat(size(timeOut(build, 40))).contains("time=06:00:00", "cpus-per-task=10");
    assertThat(build.lastJob().note()).contains("TimeLimit", "from the cache");
    assertThat(size(timeOut(build, 70))).contains("time=12:00:00");
    assertThat(timeOut(build, 90).status().reason()).isEqualTo("TimeLimit");
  }

  @Test
  void theNextAttemptStaysWithinThePartitionsLimit() {
    assertThat(size(timeOut(build("slurm: {partition: short}").reconcile(), 40)))
        .contains("time=00:10:00");
  }

  @Test
  void aTimeLimitOfTheUsersIsFinalEvenIfItCameByAnEdit() {
    Scenario own = build("slurm: {timeLimit: 1h}").reconcile();
    Scenario edited = build("").reconcile().running().edit("spec: {slurm: {timeLimit: 1h}}");

    assertThat(timeOut(own, 40).status().reason()).isEqualTo("TimeLimit");
    assertThat(timeOut(edited, 40).status().reason()).isEqualTo("TimeLimit");
  }

  @Test
  void aCompileThatGetsNoFurtherIsNotRunAgain() {
    Scenario neverCompiled =
        build("").reconcile().ends("TIMEOUT", Map.of(), "-- Installing requirements");
    Scenario silent = build("").reconcile().silent().later(Duration.ofHours(1));
    Scenario fetched =
        build("source: {path: null, git: {url: 'https://example.org/a.git'}}")
            .reconcile()
            .completes(Map.of("commit", "a".repeat(40), "source", "/w/checkouts/a"));

    assertThat(neverCompiled.status().reason()).isEqualTo("TimeLimit");
    assertThat(timeOut(silent, 40).status().reason()).isEqualTo("TimeLimit");
    assertThat(timeOut(fetched, 40).status().phase()).isEqualTo(Phase.PENDING);
    assertThat(timeOut(fetched, 40).status().reason()).isEqualTo("TimeLimit");
  }

  private static Scenario timeOut(Scenario build, int percent) {
    return build.ends(
        "TIMEOUT",
        Map.of(),
        "CMake Build command:\n[ %d%%] Building CXX object a.o".formatted(percent));
  }
}
