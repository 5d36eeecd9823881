package dev.trtllm.operator.run;

import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.api.Phase;
import dev.trtllm.operator.attempt.DesiredAttempt.Goal;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A run that cannot go on says what to do, and goes on when that is done. */
class RemediesTest {
  private static final String NO_NODE = "Requested node configuration is not available";
  private static final String IMAGE = "container: {image: 'example.org/a:1'}";
  private static final String GIT = "source: {path: null, git: {url: 'https://example.org/a.git'}}";

  @ParameterizedTest
  @ValueSource(
      strings = {
        "PartitionTimeLimit",
        "QOSMaxWallDurationPerJobLimit",
        "QOSNotAllowed",
        "AccountNotAllowed",
        "ReservationInvalid",
        "BadConstraints",
        "PartitionNodeLimit",
        "QOSMinGRES"
      })
  void anEditReachesAJobThatWouldNeverStart(String reason) {
    Scenario run = job("").reconcile().pending(reason);
    assertThat(run.status().needsPerson()).isTrue();
    assertThat(run.status().message()).contains("Edit slurm.timeLimit or slurm.partition");

    run.edit("spec: {slurm: {timeLimit: 5m, partition: other}}").reconcile();

    assertThat(run.decision().desired().amendments()).containsOnlyKeys("TimeLimit", "Partition");
    assertThat(run.running().status().needsPerson()).isFalse();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "Fetch   | transfer | " + GIT,
        "Import  | transfer | {container: {runtime: Enroot, image: 'example.org/a:1'}}",
        "Compile | compile  | {}"
      })
  void correctingTheClustersBlockReplacesAJobThatCannotStart(
      String step, String block, String spec) {
    Scenario build =
        build(spec).cluster(block + ": {timeLimit: 9h}").reconcile().pending("PartitionTimeLimit");
    assertThat(build.lastJob().step()).isEqualTo(step);
    assertThat(build.status().message()).contains("SlurmCluster's " + block + " block");
    assertThat(build.status().message().contains("slurm.timeLimit"))
        .isEqualTo(step.equals("Compile"));

    build.cluster(block + ": {timeLimit: 1h}").reconcile();
    assertThat(build.decision().desired().goal()).isEqualTo(Goal.CANCEL);
    assertThat(build.status().reason()).isEqualTo("Resubmitting");
    build.restarted().reconcile().ends("CANCELLED", Map.of(), "");

    assertThat(build.lastJob().attempt()).isEqualTo(2);
    assertThat(build.request().options()).contains("--time=01:00:00");
    assertThat(build.pending("Priority").decision().desired().goal()).isEqualTo(Goal.RUN);
  }

  @Test
  void aJobThatOnlyWaitsKeepsTheSettingsThatItsRunStartedWith() {
    Scenario build = build(GIT).cluster("transfer: {timeLimit: 9h}").reconcile();

    build.cluster("transfer: {timeLimit: 1h}").pending("Priority");

    assertThat(build.decision().desired().goal()).isEqualTo(Goal.RUN);
    assertThat(build.status().inherited().transfer().timeLimit()).isEqualTo("9h");
  }

  @ParameterizedTest
  @CsvSource({"Priority, true", "AccountNotAllowed, false", "JobHeldAdmin, false", "Held, false"})
  void anImportThatIsStuckKeepsNobodyWaitingButACheckoutStaysLocked(String reason, boolean locks) {
    String hold = "spec: {hold: " + reason.equals("Held") + "}";

    assertThat(job(IMAGE).reconcile().edit(hold).pending(reason).decision().lock() != null)
        .isEqualTo(locks);
    assertThat(build("").reconcile().edit(hold).pending(reason).decision().lock()).isNotNull();
  }

  @Test
  void aJobThatSlurmTookOnlyBecauseItWasHeldFailsInSlurmsWords() {
    Scenario run = job("retryLimit: 3").reconcile().unacceptable(NO_NODE).pending("BadConstraints");
    assertThat(run.decision().desired().goal()).isEqualTo(Goal.CANCEL);

    run.restarted().reconcile().cancelledWhilePending();

    assertThat(run.status().reason()).isEqualTo("SubmitRejected");
    assertThat(run.status().message()).contains(NO_NODE, "cpusPerTask");
    assertThat(run.status().jobs()).hasSize(1);
  }

  @Test
  void aSmallerSizeAnEditAndFewerExclusionsComeBeforeThatFailure() {
    Scenario sized = build("").reconcile();
    Scenario edited = job("").reconcile().edit("spec: {slurm: {partition: large}}");
    Scenario retried = job("retryLimit: 1").reconcile().ends("NODE_FAIL", Map.of(), "");

    assertThat(sized.unacceptable(NO_NODE).pending("BadConstraints").status().reason())
        .isEqualTo("Resizing");
    for (Scenario run : new Scenario[] {edited, retried}) {
      assertThat(run.unacceptable(NO_NODE).pending("BadConstraints").decision().desired().goal())
          .isEqualTo(Goal.RUN);
      assertThat(run.decision().desired().amendments()).isNotEmpty();
    }
  }

  @Test
  void aRefusedEditShowsUntilItsOwnFieldIsEditedAgain() {
    Scenario run = job("").reconcile().pending("Priority");
    run.edit("spec: {slurm: {partition: nowhere}}").amendmentsAnswered("Invalid partition; sorry");
    run.pending("Priority").restarted();

    run.edit("spec: {slurm: {timeLimit: 9h}}").amendmentsAnswered("Access denied");
    assertThat(run.pending("Priority").status().message())
        .contains(
            "Partition=nowhere: Invalid partition; sorry", "TimeLimit=09:00:00: Access denied");
    run.restarted().edit("spec: {slurm: {timeLimit: 5m}}").amendmentsAnswered(null);
    assertThat(run.pending("Priority").status().message())
        .contains("Partition=nowhere: Invalid partition; sorry")
        .doesNotContain("TimeLimit");
    run.edit("spec: {slurm: {partition: batch}}").amendmentsAnswered(null);
    assertThat(run.pending("Priority").status().message()).doesNotContain("refused");
    assertThat(run.lastJob().refusal()).isNull();
  }

  @Test
  void aDeadlineThatCannotBeMetIsNamed() {
    assertThat(job("").reconcile().ends("DEADLINE", Map.of(), "").status().message())
        .contains("later --deadline", "lower slurm.timeLimit")
        .doesNotContain("Raise");
  }

  @Test
  void aRestoredRunSaysSoAndHowToRunAgain() {
    Scenario run = job("").reconcile();
    String record = run.request().files().get("attempt");
    assertThat(run.completes(Map.of()).status().message()).doesNotContain("restored");

    run.files("/w/runs/", record).restored().reconcile().reconcile().reconcile();

    assertThat(run.status().phase()).isEqualTo(Phase.SUCCEEDED);
    assertThat(run.status().message())
        .containsOnlyOnce("was restored")
        .contains("kubectl trtllm rerun one", "trtllm-operator.dev/run-id");
  }

  @Test
  void aScriptThatIsPutBackIsSubmitted() {
    String script = "size=5\n---\ntrue\n";
    Scenario run = Scenario.job("scriptPath: /s.sh").files("/s.sh", script).reconcile();
    assertThat(run.files("/s.sh", "").reconcile().status().reason()).isEqualTo("CannotSubmit");

    assertThat(run.files("/s.sh", script).reconcile().request()).isNotNull();
    assertThat(run.status().needsPerson()).isFalse();
  }

  @Test
  void aStepOfALaterReleaseGoesOnUnderAReleaseThatKnowsIt() {
    Scenario run = job("").reconcile().running().withStep("Later").reconcile();
    assertThat(run.status().reason()).isEqualTo("UnknownValue");

    assertThat(run.withStep("Run").reconcile().status().needsPerson()).isFalse();
    assertThat(run.completes(Map.of()).status().phase()).isEqualTo(Phase.SUCCEEDED);
  }

  private static Scenario job(String spec) {
    return Scenario.job("command: [a]", spec);
  }

  private static Scenario build(String spec) {
    return Scenario.build(
        "{source: {path: /src}, container: {runtime: None}, retryLimit: 0}", spec);
  }
}
