package dev.trtllm.operator.run;

import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.api.Api;
import dev.trtllm.operator.api.Condition;
import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.attempt.Observation;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What a status says while a run lives. */
class StatusTest {
  @Test
  void aRunHasNoJobUntilItHasItsLock() {
    Scenario build = build().lockBusy(true).reconcile();

    assertThat(build.status())
        .extracting(RunStatus::reason, RunStatus::jobs, RunStatus::inherited)
        .containsExactly("SourceBusy", List.of(), null);
    assertThat(build.decision())
        .extracting(Decision::lock, Decision::desired)
        .containsExactly("site:/src", null);
    assertThat(build.lockBusy(false).reconcile().request()).isNotNull();
  }

  @Test
  void aRunKeepsTheSettingsThatItStartedWith() {
    Scenario build = build().cluster("defaults: {slurm: {account: then}}").reconcile();

    build.cluster("defaults: {slurm: {account: now}}").ends("PREEMPTED", Map.of(), "");

    assertThat(build.request().options()).contains("--account=then");
  }

  @Test
  void progressFollowsTheLogAndStartsAgainAfterARequeue() {
    Scenario build = build().reconcile();
    assertThat(build.pending("Priority").status().progress()).isNull();
    assertThat(build.running().status().progress().summary()).isEqualTo("Starting");
    assertThat(build.running("CMake Configure command").status().progress().summary())
        .isEqualTo("Configuring");
    assertThat(build.silent().running("CMake Build command\n[ 40%] Building").status().progress())
        .satisfies(progress -> assertThat(progress.silentSince()).isNotNull())
        .extracting(RunStatus.Progress::summary)
        .isEqualTo("Compiling 40%");
    assertThat(build.pending("BeginTime").status().progress()).isNull();

    RunStatus failed =
        build.ends("FAILED", Map.of(), "CMake Build command\n[ 60%] Building").status();

    assertThat(failed.progress())
        .extracting(RunStatus.Progress::summary, RunStatus.Progress::silentSince)
        .containsExactly("Compiling 60%", null);
    assertThat(failed.failure().excerpt()).contains("60%");
  }

  @Test
  void succeededIsUnknownUntilTheEnd() {
    Scenario build = build().reconcile();

    assertThat(succeeded(build.running())).isEqualTo("Unknown");
    assertThat(succeeded(build.ends("FAILED", Map.of(), ""))).isEqualTo("False");
  }

  @ParameterizedTest
  @CsvSource({
    "JOB_LIMIT, JobLimit, false",
    "SUBMIT_DEFERRED, SubmitDeferred, false",
    "SUBMIT_UNCONFIRMED, SubmitUnconfirmed, false",
    "SUBMIT_REFUSED, SubmitRefused, true",
    "RELEASE_REFUSED, ReleaseRefused, true",
    "CANNOT_WRITE, WorkDirNotWritable, true",
    "CANNOT_READ, FileUnreadable, true",
    "OTHER_CLUSTER, OtherCluster, true",
    "AWAITING_EVIDENCE, AwaitingResult, false"
  })
  void anObstacleShowsWithItsWords(Observation.Obstacle.Kind kind, String reason, boolean stalled) {
    RunStatus status = build().reconcile().blocked(kind, "the site's words").status();

    assertThat(status)
        .extracting(RunStatus::reason, RunStatus::needsPerson)
        .containsExactly(reason, stalled);
    assertThat(status.message()).contains("the site's words");
  }

  @ParameterizedTest
  @CsvSource({"JOB_LIMIT, Cancelling", "CANNOT_WRITE, WorkDirNotWritable"})
  void aCancelHidesOnlyWhatKeptTheJobFromBeingSubmitted(
      Observation.Obstacle.Kind kind, String reason) {
    assertThat(build().reconcile().edit("spec: {cancel: true}").blocked(kind, "").status().reason())
        .isEqualTo(reason);
  }

  @ParameterizedTest
  @CsvSource({
    "JOB_LIMIT, SecretNotFound",
    "SUBMIT_DEFERRED, SecretNotFound",
    "SUBMIT_UNCONFIRMED, SecretNotFound",
    "SUBMIT_REFUSED, SecretNotFound",
    "CANNOT_WRITE, SecretNotFound",
    "OTHER_CLUSTER, OtherCluster"
  })
  void whatStopsARunNowHidesWhatKeptItsLastTryFromSlurm(
      Observation.Obstacle.Kind kind, String reason) {
    Scenario build =
        build()
            .edit("spec: {env: [{name: T, valueFrom: {secretKeyRef: {name: s, key: k}}}]}")
            .secret("s", Map.of("k", "v"));
    String earlier = build.reconcile().blocked(kind, "").status().reason();

    assertThat(build.secret("s", Map.of()).reconcile().status())
        .extracting(RunStatus::reason, RunStatus::needsPerson)
        .containsExactly(reason, true);
    assertThat(build.secret("s", Map.of("k", "v")).reconcile().status().reason())
        .isEqualTo(earlier);
  }

  @Test
  void aClusterThatIsDownNeedsAPersonOnlyForACancel() {
    Scenario build = build().reconcile().running().clusterDown(true);
    assertThat(build.reconcile().status().needsPerson()).isFalse();

    assertThat(build.edit("spec: {cancel: true}").reconcile().status().needsPerson()).isTrue();
    assertThat(build.status().message()).contains(Api.ABANDON);
  }

  @Test
  void aRetryIsSubmittedWithTheEditsSoFarAndIsNotAmendedForThem() {
    Scenario build = build().edit("spec: {slurm: {timeLimit: 3h}}").reconcile();

    assertThat(build.ends("PREEMPTED", Map.of(), "").decision().desired().amendments()).isEmpty();
    assertThat(build.request().options()).contains("--time=03:00:00");
  }

  @ParameterizedTest
  @CsvSource({
    "0, 0s",
    "59, 59s",
    "60, 1m",
    "200, 3m20s",
    "601, 10m",
    "3599, 59m",
    "3600, 1h",
    "3725, 1h2m"
  })
  void aDurationIsShort(int seconds, String text) {
    assertThat(StatusDraft.shortly(Duration.ofSeconds(seconds))).isEqualTo(text);
  }

  private static String succeeded(Scenario run) {
    return Condition.find(run.status().conditions(), RunStatus.SUCCEEDED).orElseThrow().status();
  }

  private static Scenario build() {
    return Scenario.build("{source: {path: /src}, container: {runtime: None}}");
  }
}
