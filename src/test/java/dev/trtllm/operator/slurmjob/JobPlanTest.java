package dev.trtllm.operator.slurmjob;

import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.Phase;
import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.attempt.Indices;
import dev.trtllm.operator.run.Scenario;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Which steps a SlurmJob takes, and what sbatch is asked for. */
class JobPlanTest {
  private static final String AFTER = "after: [{kind: TrtllmBuild, name: one}]";

  @ParameterizedTest(name = "{0}")
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          {command: [a]}                                                        | Run
          {script: a}                                                           | Run
          {command: [a], container: {image: /i.sqsh}}                           | Run
          {command: [a], container: {image: "example.org/a:1"}}                 | Import Run
          {command: [a], container: {image: "example.org/a:1", runtime: Docker}} | Run
          """)
  void aJobTakesTheseSteps(String spec, String steps) {
    Scenario job = Scenario.job(spec).reconcile();
    while (!job.status().hasFinished()) {
      job.completes(Map.of("stamp", "1"));
    }

    assertThat(job.status().jobs()).extracting(JobStatus::step).containsExactly(steps.split(" "));
    assertThat(job.status().phase()).isEqualTo(Phase.SUCCEEDED);
  }

  @ParameterizedTest(name = "{0}")
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          {script: "#SBATCH -p own\\na"}                          | --partition=own
          {script: "#SBATCH -p own\\na", slurm: {partition: mine}} | --partition=mine
          {command: [a]}                                          | --partition=default --job-name=one --open-mode=append
          {script: "#SBATCH -a 1-9:4%2\\na"}                      | --array=1,5,9%2
          {command: [a], array: {indices: 0-3, maxRunning: 2}}    | --array=0-3%2
          {script: "#SBATCH -o %x-%u.log\\na", workingDir: /d}    | --output=/d/one-alice.log
          {script: "#SBATCH -D sub -o o -e none\\na", workingDir: /d} | --output=/d/sub/o --error=/dev/null
          {command: [a], slurm: {gpuType: h100}}                  | --gres=gpu:h100:1
          """)
  void sbatchGets(String spec, String options) {
    Scenario job =
        Scenario.job(spec).cluster("defaults: {slurm: {partition: default}}").reconcile();

    assertThat(job.request().options())
        .contains(options.split(" "))
        .noneMatch(option -> option.matches("--(time|mem|cpus).*"));
  }

  @ParameterizedTest(name = "{0}")
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          {}                                                            | InvalidSpec
          {script: a, command: [a]}                                     | InvalidSpec
          {script: "#SBATCH --wait\\na"}                                | InvalidSpec
          {script: "#SBATCH -M other\\na"}                              | InvalidSpec
          {script: "#SBATCH --cluster site,other\\na"}                  | InvalidSpec
          {scriptPath: /absent}                                         | ScriptNotFound
          {command: [a], container: {}}                                 | InvalidSpec
          {command: [a], array: {maxRunning: 1}}                        | InvalidSpec
          {command: [a], array: {indices: 0-100000}}                    | InvalidSpec
          {command: [a], container: {image: /i}, workingDir: "/a b"}    | InvalidSpec
          """)
  void aJobThatCannotWorkFailsBeforeItIsSubmitted(String spec, String reason) {
    assertThat(Scenario.job(spec).reconcile().status())
        .extracting(RunStatus::reason, RunStatus::jobs)
        .containsExactly(reason, List.of());
  }

  @Test
  void aRetryOfSomeTasksTellsThemOfTheWholeArray() {
    Scenario job =
        Scenario.job("{script: a, array: {indices: '2-8:2'}, retryLimit: 1}").reconcile();
    Indices lost = Indices.parse("4").orElseThrow();

    job.tasksEnd(lost, lost).reconcile();

    assertThat(job.request().options()).contains("--array=4");
    assertThat(job.request().files().get("step.sh"))
        .contains("TASK_COUNT=4", "TASK_MIN=2", "TASK_MAX=8", "TASK_STEP=2");
  }

  @Test
  void anAttemptOfFormat1KeepsItsDirectoryThoughItIsSubmittedOnlyNow() {
    Scenario job = Scenario.job("{command: [a], container: {image: /i.sqsh}}").reconcile();
    String directory = job.lastJob().directory();
    assertThat(job.request().workingDir()).isEqualTo(directory + "/work");
    assertThat(job.request().files().get("attempt")).contains("format=2");

    job.withoutInput("workingDir").reconcile();

    assertThat(job.request().workingDir()).isEqualTo(directory);
    assertThat(job.request().files().get("attempt")).contains("format=1");
    assertThat(job.request().files().get("step.sh")).doesNotContain(directory + "/work");
  }

  @Test
  void theStatusShowsWhatTheScriptAsksFor() {
    Scenario job =
        Scenario.job("script: \"#SBATCH -c 4 --mem-per-cpu=2G -N 2 --gpus-per-node=8 -t 30\\na\"")
            .reconcile();

    assertThat(job.lastJob().request())
        .isEqualTo(new JobStatus.Request(4, "8G", 16, "30", null, null));
  }

  @Test
  void aJobAfterABuildGetsItsWheelAndImage() {
    Scenario build = build();
    Scenario job = Scenario.job("{command: [a], container: {}}", AFTER).beside(build).reconcile();

    assertThat(job.status().image().reference()).isEqualTo("/w/images/i.sqsh");
    assertThat(job.request().files().get("task.sh"))
        .contains(
            "TRTLLM_WHEEL=" + build.status().result().wheel(), "TRTLLM_IMAGE=/w/images/i.sqsh");
  }

  @ParameterizedTest(name = "{0}")
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          {script: pip install $TRTLLM_WHEEL}                              | wheel | WheelMissing
          {command: [bash, -c], args: [ls $TRTLLM_WHEEL]}                  | wheel | WheelMissing
          {command: [a], container: {image: /own.sqsh}}                    | wheel | WheelMissing
          {command: [a], container: {}}                                    | image | ImageNotFound
          {script: srun --container-image=$TRTLLM_IMAGE a}                 | image | ImageNotFound
          {script: pip install $TRTLLM_WHEEL}                              | image | Submitting
          {script: echo built}                                             | wheel | Submitting
          {script: ls $TRTLLM_WHEEL, env: [{name: TRTLLM_WHEEL, value: a}]} | wheel | Submitting
          """)
  void aFileOfTheBuildThatThisClusterLacksIsKnownBeforeTheQueue(
      String spec, String missing, String reason) {
    Scenario build = build();
    RunStatus.Result result = build.status().result();
    String file = missing.equals("wheel") ? result.wheel() : result.image();

    Scenario job =
        Scenario.job(spec, AFTER, "clusterName: other")
            .beside(build)
            .files(result.wheel(), "---\n" + file)
            .reconcile();

    assertThat(job.status().reason()).isEqualTo(reason);
    assertThat(job.status().message()).contains("SlurmCluster other cannot read " + file);
    assertThat(job.status().jobs())
        .allSatisfy(submitted -> assertThat(submitted.inputs()).doesNotContainValue(file));
  }

  private static Scenario build() {
    Scenario build =
        Scenario.build("{source: {path: /src}, container: {image: /w/images/i.sqsh}}").reconcile();
    return build.completes(
        Map.of("wheel", build.lastJob().directory() + "/dist/a.whl", "sha256", "0".repeat(64)));
  }
}
