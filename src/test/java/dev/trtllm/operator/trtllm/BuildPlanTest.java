package dev.trtllm.operator.trtllm;

import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.Phase;
import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.api.StepName;
import dev.trtllm.operator.run.Plan;
import dev.trtllm.operator.run.Scenario;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Which steps a build takes, and what each hands to the next. */
class BuildPlanTest {
  private static final String COMMIT = "c".repeat(40);
  private static final String GIT = "source: {git: {url: 'https://example.org/a.git'}}";
  private static final String INDEX =
      "wheel=/w/old.whl\nsha256=" + "0".repeat(64) + "\nbuiltBy=team/old";

  @ParameterizedTest(name = "{0} {1} {2}")
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          path | {runtime: None}                                    | {}                             | Compile
          path | {image: /i.sqsh}                                   | {}                             | Compile
          path | {image: "example.org/a:1"}                         | {}                             | Import Compile
          path | {image: "example.org/a:1", runtime: Apptainer}     | {}                             | Import Compile
          path | {image: "example.org/a:1", runtime: Docker}        | {}                             | Compile
          path | {image: "example.org/present:1"}                   | {}                             | Compile
          path | {image: "example.org/present:1", pullPolicy: Always} | {}                           | Import Compile
          git  | {runtime: None}                                    | {}                             | Fetch Compile
          git  | {image: "example.org/a:1"}                         | {}                             | Fetch Import Compile
          git  | {image: "example.org/a:1"}                         | {reuse: true}                  | Fetch Import Reuse
          git  | {runtime: None}                                    | {reuse: true}                  | Fetch Reuse
          git  | {runtime: None}                                    | {reuse: true, skipWheel: true} | Fetch Compile
          git  | {runtime: None}                       | {reuse: true, cudaArchitectures: [native]} | Fetch Compile
          git  | {image: "example.org/a:1", runtime: Docker}        | {reuse: true}                  | Fetch Compile
          """)
  void aBuildTakesTheseSteps(String source, String container, String options, String steps) {
    Scenario build =
        Scenario.build(
                source.equals("git") ? GIT : "source: {path: /src}",
                "container: " + container,
                "build: " + options)
            .files("/w/images/present", "stamp=1\nageSeconds=999")
            .files("/w/wheels/", INDEX)
            .reconcile();
    while (!build.status().hasFinished()) {
      finishStep(build);
    }

    assertThat(build.status().jobs()).extracting(JobStatus::step).containsExactly(steps.split(" "));
    assertThat(build.status().phase()).as(build.status().message()).isEqualTo(Phase.SUCCEEDED);
  }

  @ParameterizedTest(name = "{0} {1}")
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          {}                                                   | missing=/src         | SourceNotFound
          {}                                                   | lfsPointer=/src/a.xz | GitLfsMissing
          {}                                                   | readOnly=yes         | PermissionDenied
          {}                                                   | real=/a b            | InvalidSpec
          {build: {reuse: true}}                               |                      | InvalidSpec
          {slurm: {extraArgs: [--array=1-2]}}                  |                      | InvalidSpec
          {build: {cudaArchitectures: [70]}}                   |                      | UnsupportedArchitecture
          {container: {image: /i.sqsh}}                        |                      | InvalidSpec
          {container: {runtime: Docker, image: /i.sqsh}}       |                      | InvalidSpec
          {container: {runtime: Enroot, image: /src/i.sqsh}}   | corrupt=is empty     | ImageCorrupt
          {container: {runtime: Enroot, image: "a:1", pullPolicy: Never}} |           | ImageNotFound
          {container: {runtime: Enroot, image: /i, mounts: [/src/m]}} | missingMount=/src/m | MountNotFound
          """)
  void aBuildThatCannotWorkFailsBeforeAnyJob(String spec, String found, String reason) {
    RunStatus status =
        Scenario.build("{source: {path: /src}, container: {runtime: None}}", spec)
            .files("/src", Objects.toString(found, ""))
            .reconcile()
            .status();

    assertThat(status.reason()).isEqualTo(reason);
    assertThat(status.jobs()).isEmpty();
  }

  @Test
  void onlyACheckoutThatIsBuiltInPlaceIsLockedAndNeverIndexed() {
    Scenario inPlace =
        Scenario.build("{source: {path: /link/}, container: {runtime: None}}")
            .files("/link", "real=/src")
            .reconcile();
    Scenario fetched = finishStep(Scenario.build(GIT, "container: {runtime: None}").reconcile());

    assertThat(inPlace.decision().lock()).isEqualTo("site:/src");
    assertThat(inPlace.lastJob().inputs()).doesNotContainKeys("commit", "wheelIndex");
    assertThat(fetched.decision().lock()).isNull();
    assertThat(fetched.lastJob().inputs())
        .containsEntry("commit", COMMIT)
        .containsKey("wheelIndex");
  }

  @Test
  void anEarlierWheelThatProvesUnusableMeansACompile() {
    Scenario build = finishStep(reusing().reconcile()).completes(Map.of("unusable", "/w/old.whl"));

    assertThat(build.lastJob().step()).isEqualTo("Compile");
    assertThat(build.lastJob().inputs().keySet()).noneMatch(key -> key.startsWith("earlier."));
  }

  @Test
  void retriesAreCountedOverAllStepsButTheirChangesStayInOne() {
    Scenario build = Scenario.build(GIT, "{container: {runtime: None}, retryLimit: 1}").reconcile();

    finishStep(build.ends("NODE_FAIL", Map.of("commit", COMMIT), ""));

    assertThat(build.status().jobs().get(1).inputs())
        .containsEntry("commit", COMMIT)
        .containsEntry("avoidNodes", "node1");
    assertThat(build.lastJob().inputs())
        .containsEntry("sequence", "2")
        .doesNotContainKey("avoidNodes");
    assertThat(build.ends("NODE_FAIL", Map.of(), "").status().phase()).isEqualTo(Phase.FAILED);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          c++: fatal error: Killed signal terminated program cc1plus | compileJobs | 4
          make: *** No rule to make target 'a.cpp'                   | clean       | yes
          fatal: Could not resolve host: example.org                 | notBefore   | 2026-01-01T00:00:30Z
          """)
  void aCompileIsRetriedWithItsRemedy(String log, String input, String value) {
    Scenario build =
        Scenario.build("{source: {path: /src}, container: {runtime: None}}").reconcile();

    assertThat(build.ends("FAILED", Map.of("compileJobs", "8"), log).lastJob().inputs())
        .containsEntry(input, value);
  }

  @ParameterizedTest
  @CsvSource({"/elsewhere/a.whl, 64", "DIRECTORY/a.whl, 63", "'', 64"})
  void aCompletedJobIsNoSuccessWithoutItsOwnWheel(String wheel, int digits) {
    Scenario build =
        Scenario.build("{source: {path: /src}, container: {runtime: None}}").reconcile();

    build.completes(
        Map.of(
            "wheel",
            wheel.replace("DIRECTORY", build.lastJob().directory()),
            "sha256",
            "0".repeat(digits)));

    assertThat(build.status().reason()).isEqualTo("WheelMissing");
    assertThat(build.status().result()).isNull();
  }

  @Test
  void aStepAfterCompileAlsoFollowsAReusedWheelAndItsFailureKeepsTheResult() {
    Scenario build =
        finishStep(
            finishStep(reusing().replanned(plan -> new WithOneMoreStep(plan, true)).reconcile()));

    assertThat(build.status().jobs())
        .extracting(JobStatus::step)
        .containsExactly("Fetch", "Reuse", "Run");
    assertThat(build.lastJob().inputs().get("wheel")).contains("/reuse-1/");
    assertThat(build.ends("FAILED", Map.of(), "").status().phase()).isEqualTo(Phase.FAILED);
    assertThat(build.status().result().wheel()).contains("/reuse-1/");
  }

  @ParameterizedTest
  @CsvSource({"true, 3", "false, 2"})
  void aRunSucceedsOnceNoStepIsLeftThatNeedsAJob(boolean needed, int jobs) {
    Scenario build = reusing().replanned(plan -> new WithOneMoreStep(plan, needed)).reconcile();
    for (int job = 0; job < jobs; job++) {
      finishStep(build);
    }

    assertThat(build.status().phase()).isEqualTo(Phase.SUCCEEDED);
    assertThat(build.status().jobs()).hasSize(jobs);
    assertThat(build.status().result().wheel()).contains("/reuse-1/");
  }

  /** Runs the first step's job once more at the end. */
  private record WithOneMoreStep(Plan plan, boolean needed) implements Plan {
    @Override
    public void validate() {}

    @Override
    public Set<String> secretNames() {
      return Set.of();
    }

    @Override
    public List<Entry> steps() {
      Entry first = plan.steps().get(0);
      return Stream.concat(
              plan.steps().stream(),
              Stream.of(
                  new Entry(
                      StepName.RUN,
                      (inputs, facts, now) -> new Planned(inputs, needed),
                      first.step(),
                      first.sizer())))
          .toList();
    }
  }

  private static Scenario reusing() {
    return Scenario.build(GIT, "{container: {runtime: None}, build: {reuse: true}}")
        .files("/w/wheels/", INDEX);
  }

  /** Reports all that any step would. */
  private static Scenario finishStep(Scenario build) {
    return build.completes(
        Map.of(
            "commit",
            COMMIT,
            "source",
            "/w/checkouts/a",
            "stamp",
            "2",
            "wheel",
            build.lastJob().directory() + "/dist/a.whl",
            "sha256",
            "0".repeat(64)));
  }
}
