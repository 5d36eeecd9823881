package dev.trtllm.operator.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.api.Phase;
import dev.trtllm.operator.slurm.Slurm;
import dev.trtllm.operator.tracker.ClusterClient;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What a site's refusals do to a run and to its neighbours, by a clock that the test turns. */
class RefusalsTest {
  private static final String FAILED = "\nsbatch: error: Batch job submission failed: ";

  private final World world = new World(1);
  private final ModelFiles files = new ModelFiles(world, true);
  private final ModelSlurm slurm = new ModelSlurm(world, files);
  private final RefusingSlurm site = new RefusingSlurm(slurm);
  private final List<ModelRun> runs = new ArrayList<>();
  private final ModelOperator operator =
      new ModelOperator(
          world,
          new ClusterClient("model", true, site, files),
          runs,
          (run, status) -> run.status = status);

  @BeforeEach
  void nothingElseGoesWrong() {
    world.faulty = false;
  }

  @ParameterizedTest
  @CsvSource({
    "'', exit status 1",
    "Not today, Not today",
    "portal timeout, portal timeout",
    "You have too many jobs, too many jobs",
    "sbatch: error: Batch job submission failed: Words of a later Slurm, Words of a later Slurm"
  })
  void fiveRunsThatAreRefusedStallWithTheWordsAndDelayNobody(String said, String shown) {
    site.sbatch = batch -> batch.script().contains("/bad") ? said : null;
    List<ModelRun> bad = IntStream.range(0, 5).mapToObj(i -> start("bad" + i)).toList();

    for (int i = 0; i < 8; i++) {
      ModelRun good = start("good" + i);
      pass(1);
      assertThat(slurm.live()).anyMatch(job -> good.owns(job) && !job.held);
      slurm.live().forEach(job -> job.state = "CANCELLED");
      cancel(good);
      pass(4);
    }
    pass(20);
    assertThat(bad)
        .extracting(run -> run.status)
        .allSatisfy(
            status -> {
              assertThat(status.reason()).isEqualTo("SubmitRefused");
              assertThat(status.needsPerson()).isTrue();
              assertThat(status.message()).contains(shown);
              assertThat(status.jobs()).hasSize(1);
            });

    bad.subList(1, 5).forEach(this::cancel);
    site.sbatch = batch -> null;
    pass(130);
    assertThat(bad.get(0).status.reason()).isEqualTo("Priority");
    assertThat(slurm.live()).hasSize(1);
  }

  @Test
  void runsThatSlurmItselfPutsOffDelayNobodyThatItWouldTake() {
    site.sbatch =
        batch ->
            batch.script().contains("/bad") ? FAILED + "Resource temporarily unavailable" : null;
    IntStream.range(0, 5).forEach(i -> start("bad" + i));
    pass(45);

    ModelRun good = start("good");
    pass(1);

    assertThat(slurm.live()).anyMatch(good::owns);
  }

  @Test
  void manyRunsThatAreRefusedCostFewCalls() {
    site.sbatch = batch -> "Not today";
    List<ModelRun> bad = IntStream.range(0, 60).mapToObj(i -> start("bad" + i)).toList();
    pass(60);
    assertThat(bad).allMatch(run -> run.status.needsPerson());
    int calls = site.submissions + site.tests;

    pass(300);

    assertThat(site.submissions + site.tests - calls).isBetween(1, 5 * 12 + 15);
  }

  @ParameterizedTest
  @CsvSource({
    "At most 1 queued jobs, Unspecified error, SubmitDeferred",
    "Too many jobs, Access/permission denied, SubmitDeferred",
    "Ihr Kontingent ist voll, Job violates accounting/QOS policy, SubmitRefused"
  })
  void aPluginsLimitOnJobsIsWaitedOutAtFullSize(String words, String error, String reason) {
    site.sbatch =
        batch -> slurm.live().isEmpty() ? null : "sbatch: error: " + words + FAILED + error;
    ModelRun first = start("first");
    pass(1);
    ModelRun second = start("second");
    pass(300);
    assertThat(second.status.reason()).isEqualTo(reason);
    assertThat(second.status.message()).contains(words);

    cancel(first);
    pass(35);

    assertThat(second.status.reason()).isEqualTo("Priority");
    assertThat(second.status.jobs()).singleElement().isNotNull();
    assertThat(second.status.jobs().get(0).request())
        .isEqualTo(first.status.jobs().get(0).request());
  }

  @Test
  void aPluginsLimitOnSizeShrinksABuild() {
    site.sbatch =
        batch ->
            batch.options().contains("--cpus-per-task=8")
                ? "sbatch: error: Too greedy" + FAILED + "Unspecified error"
                : null;
    ModelRun build = start("large");

    pass(5);

    assertThat(build.status.jobs()).extracting(job -> job.request().cpus()).containsExactly(8, 4);
    assertThat(build.status.jobId()).isNotNull();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "The scheduler is away",
        FAILED + "Socket timed out on send/recv operation",
        FAILED + "Unable to contact slurm controller (connect failure)"
      })
  void anOutageFailsNothing(String words) {
    site.sbatch =
        batch -> {
          site.down = true;
          return words;
        };
    ModelRun build = start("patient");
    pass(900);
    assertThat(build.status.phase()).isEqualTo(Phase.PENDING);

    site.down = false;
    site.sbatch = batch -> null;
    pass(130);

    assertThat(build.status.reason()).isEqualTo("Priority");
    assertThat(build.status.jobs()).hasSize(1);
    assertThat(slurm.everSubmitted).hasSize(1);
  }

  @Test
  void aHealthyJobIsNeverTested() {
    start("healthy");
    pass(120);

    assertThat(List.of(site.submissions, site.tests)).containsExactly(1, 0);
  }

  @ParameterizedTest
  @CsvSource({"false, Cancelled", "true, Abandoned"})
  void aRefusedCancelStallsUntilTheSiteAllowsItOrTheJobIsLeft(boolean abandon, String end) {
    ModelRun run = start("protected");
    pass(5);
    site.scancel = "Open a ticket";
    cancel(run);
    pass(10);
    assertThat(run.status.reason()).isEqualTo("CancelRefused");
    assertThat(run.status.needsPerson()).isTrue();
    assertThat(run.status.message()).contains("Open a ticket");

    run.abandoned = abandon;
    site.scancel = abandon ? site.scancel : null;
    operator.reconcile(run);
    pass(90);

    assertThat(run.status.reason()).isEqualTo(end);
  }

  @Test
  void aRefusedReleaseStallsUntilTheSiteAllowsIt() {
    site.release = "Access/permission denied";
    ModelRun run = start("held");
    pass(5);
    assertThat(run.status.reason()).isEqualTo("ReleaseRefused");

    site.release = null;
    pass(35);

    assertThat(run.status.reason()).isEqualTo("Priority");
  }

  @ParameterizedTest
  @CsvSource({
    "launch failed requeued held, LaunchFailedHeld, scontrol release 1",
    "JobHoldMaxRequeue, LaunchFailedHeld, scontrol release 1",
    "BurstBufferOperation, BurstBufferOperation, Ask the site",
    "AssocGrpBillingMinutes, AssocGrpBillingMinutes, Ask the site for more",
    "QOSGrpWallLimit, QOSGrpWallLimit, Ask the site for more"
  })
  void aJobThatTheSiteKeepsBackGoesOnWhenItLetsGo(String words, String reason, String advice) {
    ModelRun run = start("kept");
    pass(5);
    ModelJob job = slurm.live().get(0);
    job.siteReason = words;
    pass(600);
    assertThat(run.status.reason()).isEqualTo(reason);
    assertThat(run.status.needsPerson()).isTrue();
    assertThat(run.status.message()).contains(advice);

    slurm.start(job);
    pass(35);

    assertThat(run.status.phase()).isEqualTo(Phase.RUNNING);
    assertThat(run.status.needsPerson()).isFalse();
    assertThat(slurm.everSubmitted).containsExactly(job);
  }

  @Test
  void aJobThatFitsNoNodeIsTestedFromItsOwnDirectory() {
    List<Slurm.Batch> asked = new ArrayList<>();
    site.sbatch =
        batch -> {
          asked.add(batch);
          return null;
        };
    start("unfit");
    pass(5);
    ModelJob job = slurm.live().get(0);
    job.siteReason = "BadConstraints";
    pass(35);

    assertThat(site.tests).isEqualTo(1);
    assertThat(asked.get(1).workingDir()).isEqualTo(job.directory());
    assertThat(asked.get(1).options()).first().isEqualTo("--chdir=" + asked.get(0).workingDir());
  }

  private ModelRun start(String name) {
    ModelRun run = new ModelRun(name, ModelRun.Shape.IN_OWN_PLACE);
    runs.add(run);
    operator.reconcile(run);
    return run;
  }

  private void cancel(ModelRun run) {
    run.cancel = true;
    operator.reconcile(run);
  }

  /** The real threads go round again at once while there is work. */
  private void pass(int seconds) {
    for (int i = 0; i < seconds; i++) {
      for (int round = 0; round < 10; round++) {
        operator.watch();
        operator.submit();
        operator.reconcileWoken();
      }
      world.pass(1);
    }
  }
}
