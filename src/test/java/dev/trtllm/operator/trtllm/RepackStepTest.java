package dev.trtllm.operator.trtllm;

import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.run.Scenario;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Which jobs a build with reuseBinaries takes, and how large they are. */
class RepackStepTest {
  private static final String COMMIT = "c".repeat(40);
  private static final Map<String, String> DONORS =
      Map.of(
          "none",
          "",
          "some",
          "any=yes\ngit=yes\n",
          "no git",
          "any=yes\n",
          "same C++",
          "any=yes\ngit=yes\n---\nbbbbbbb\n");

  @ParameterizedTest(name = "{0} {1} {2} {3}")
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          true  | some     | tensorrt_llm/a.py       | {}                                     | Repack
          true  | none     | tensorrt_llm/a.py       | {}                                     | Repack Compile
          false | some     | tensorrt_llm/a.py       | {}                                     | Fetch Repack
          false | none     | tensorrt_llm/a.py       | {}                                     | Fetch Compile
          true  | some     | cpp/a.cpp               | {}                                     | Compile
          true  | same C++ | cpp/a.cpp               | {}                                     | Repack
          true  | no git   | cpp/a.cpp               | {}                                     | Repack
          true  | none     | tensorrt_llm/version.py | {}                                     | Fetch Compile
          true  | some     | tensorrt_llm/a.py       | {source: {git: {revision: main}}}      | Fetch Repack
          true  | some     | tensorrt_llm/a.py       | {build: {reuseBinaries: false}}        | Fetch Compile
          false | some     | tensorrt_llm/a.py       | {build: {clean: true}}                 | Fetch Compile
          false | some     | tensorrt_llm/a.py       | {build: {skipWheel: true}}             | Fetch Compile
          false | some     | tensorrt_llm/a.py       | {build: {cudaArchitectures: [native]}} | Fetch Compile
          false | some     | tensorrt_llm/a.py       | {container: {runtime: Docker, image: "a:1"}} | Fetch Compile
          """)
  void aBuildTakesTheseSteps(
      boolean fetched, String donors, String file, String spec, String steps) {
    Scenario build = build(fetched, donors, file, spec).reconcile();
    while (!build.status().hasFinished()) {
      finish(build);
    }

    assertThat(build.status().jobs()).extracting(JobStatus::step).containsExactly(steps.split(" "));
    RunStatus.Result result = build.status().result();
    assertThat(result.binariesFrom()).isEqualTo(steps.endsWith("Repack") ? "old" : null);
    assertThat(result.compileReason() != null)
        .isEqualTo(steps.endsWith("Compile") && !spec.contains("reuseBinaries"));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "source: {git: {patch: {secretName: other}}}",
        "retryLimit: 0",
        "build: {compileJobs: 3}",
        "slurm: {memory: 9G}"
      })
  void theseShareBinaries(String spec) {
    assertThat(donorsOf(spec)).isEqualTo(donorsOf("{}"));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "build: {nvtx: true}",
        "build: {cudaArchitectures: [90]}",
        "env: [{name: A, value: b}]",
        "container: {runtime: Enroot, image: /i.sqsh}",
        "slurm: {partition: unknown}"
      })
  void theseDoNot(String spec) {
    assertThat(donorsOf(spec)).isNotEqualTo(donorsOf("{}"));
  }

  @Test
  void theJobIsSmallAndGoesToTheTransferNodesIfTheBuildsOwnCannotRunIt() {
    Scenario build =
        build(
                true,
                "some",
                "tensorrt_llm/a.py",
                "{install: {test: []}, slurm: {partition: gpu, gpusPerNode: 8, memory: 900G,"
                    + " timeLimit: 9h}}")
            .cluster("transfer: {partition: data}")
            .reconcile();
    assertThat(build.request().options())
        .contains("--partition=gpu", "--gres=none", "--cpus-per-task=2", "--mem=8G");
    assertThat(build.request().files()).containsKey("install.sh");

    build.ends("FAILED", Map.of("failure", "CommandNotFound"), "");

    assertThat(build.request().options()).contains("--partition=data", "--gres=none");
    assertThat(build.request().files()).doesNotContainKey("install.sh");
    assertThat(finish(build).lastJob().step()).isEqualTo("Install");
  }

  @Test
  void aCheckoutThatIsBuiltInPlaceIsRefused() {
    assertThat(
            Scenario.build("{source: {path: /src}, build: {reuseBinaries: true}}")
                .reconcile()
                .status()
                .message())
        .contains("build.reuseBinaries needs source.git");
  }

  private static String donorsOf(String spec) {
    return build(true, "some", "tensorrt_llm/a.py", spec)
        .secret("other", SourcePatchTest.secret("other"))
        .reconcile()
        .lastJob()
        .inputs()
        .get("donors");
  }

  private static Scenario build(boolean fetched, String donors, String file, String spec) {
    return Scenario.build(
            "source: {git: {url: 'https://example.org/a.git', revision: %s, patch: {secretName: mine}}}"
                .formatted(COMMIT),
            "{container: {runtime: None}, build: {reuseBinaries: true}}",
            spec)
        .secret(
            "mine",
            SourcePatchTest.secret(
                "diff --git a/%1$s b/%1$s\nindex aaaaaaa..bbbbbbb 100644\n".formatted(file)))
        .files("/w/checkouts/.pins", fetched ? "source=/w/checkouts/a" : "")
        .files("/w/donors/", DONORS.get(donors));
  }

  /** Reports all that any step would. A Repack makes the wheel unless it was told why it cannot. */
  private static Scenario finish(Scenario build) {
    JobStatus job = build.lastJob();
    Map<String, String> outputs =
        new HashMap<>(
            Map.of("commit", COMMIT, "source", "/w/checkouts/a", "changes", "/w/runs/changes"));
    if (job.step().equals("Repack") && job.inputs().containsKey("compileReason")) {
      outputs.put("compileReason", job.inputs().get("compileReason"));
    } else {
      outputs.putAll(Map.of("wheel", job.directory() + "/dist/a.whl", "sha256", "0".repeat(64)));
      outputs.put(job.step().equals("Repack") ? "binariesFrom" : "other", "team/old");
    }
    return build.completes(outputs);
  }
}
