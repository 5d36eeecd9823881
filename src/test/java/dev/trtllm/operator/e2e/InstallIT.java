package dev.trtllm.operator.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.RunStatus;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Builds with {@code install}, and the jobs after them. OfflineIT has those without internet. */
class InstallIT {
  /** The command loads the compiled library, and the module is the wheel's requirement. */
  static final String USE = "trtllm-bench && python3 -c 'import miniature_runtime'";

  private final Tenant tenant = Tenant.shared();
  private final String cluster = Sandbox.unique("install");
  private final Workspace space = Workspace.create();

  @Test
  void theCompileInstallsAndTestsAndAReusedWheelSharesItsFiles() throws IOException {
    tenant.cluster(cluster, "");
    String spec =
        """
        source: {git: {url: 'file://%s', revision: main}}
        container: {image: %s}
        slurm: {cpusPerTask: 1}
        build: {reuse: true}
        """
            .formatted(Sandbox.variable("SANDBOX_GIT_DIR"), Sandbox.IMAGE);
    RunHandle build = build(spec);
    RunHandle command =
        after(
            build,
            "container: {}",
            "command: [bash, -c, \"touch scripts/written && " + USE + "\"]");
    RunHandle script =
        after(
            build,
            "container: {}",
            Yaml.json(
                Map.of(
                    "script", "#!/bin/bash\n#SBATCH --ntasks=2\ncat /etc/sandbox-image\n" + USE)));

    RunStatus first = build.awaitSuccess();
    assertThat(first.jobs()).extracting(JobStatus::step).containsExactly("Fetch", "Compile");
    assertThat(first.message()).endsWith("It is installed, and its test passed.");
    RunHandle again = build(spec, "install: {test: [python3, -c, 'import tensorrt_llm.absent']}");
    command.awaitSuccess();
    script.awaitSuccess();
    assertThat(command.log()).contains("TensorRT-LLM 1.");
    assertThat(Path.of(first.result().installation(), "source/scripts/written")).exists();
    assertThat(script.log()).containsOnlyOnce("sandbox\nTensorRT-LLM 1.");

    RunStatus second = again.awaitFailure("SmokeTestFailed");
    assertThat(second.jobs()).extracting(JobStatus::step).endsWith("Reuse", "Install");
    assertThat(second.message()).contains("No module named 'tensorrt_llm.absent'");
    assertThat(second.lastJob().orElseThrow().request().gpus()).isOne();
    assertThat(Path.of(second.result().wheel())).exists();
    assertThat(again.log()).doesNotContain("Successfully installed");
    String library = "site-packages/tensorrt_llm/libs/libtensorrt_llm.so";
    assertThat(
            Files.isSameFile(
                Path.of(first.result().installation(), library),
                Path.of(second.result().installation(), library)))
        .isTrue();
    assertThat(tenant.workDir(cluster).resolve("installs/partial")).isEmptyDirectory();
  }

  @Test
  void withApptainerTheTestGetsAJobWithAGpuIfTheCompileHadNone() {
    tenant.cluster(cluster, "defaults: {container: {runtime: Apptainer}}");
    RunHandle build =
        build(
            space.build(),
            "container: {runtime: Apptainer, image: " + Sandbox.IMAGE + "}",
            "install: {test: [bash, -c, \"[[ $CUDA_VISIBLE_DEVICES && ! -e setup.py ]] && "
                + USE
                + "\"]}");
    RunHandle job =
        after(
            build,
            "{container: {}, env: [{name: PATH, value: /mine}, {name: PYTHONPATH, value: /mine}]}",
            "command: [trtllm-bench]");

    assertThat(build.awaitSuccess().jobs())
        .extracting(JobStatus::step)
        .containsExactly("Compile", "Install");
    job.awaitSuccess();
  }

  @Test
  void aRequirementThatDoesNotExistKeepsTheWheel() {
    tenant.cluster(cluster, "");
    Sandbox.write(space.source().resolve("requirements.txt"), "miniature-absent\n");

    RunStatus status = build(space.build()).awaitFailure("InstallFailed");

    assertThat(status.message()).contains("miniature-absent");
    assertThat(Path.of(status.result().wheel())).exists();
    assertThat(status.result().installation()).isNull();
    assertThat(tenant.workDir(cluster).resolve("installs/requirements"))
        .isDirectoryNotContaining(Files::isDirectory);
  }

  private RunHandle build(String... spec) {
    return tenant.build(
        Stream.concat(Stream.of("{install: {}, clusterName: " + cluster + "}"), Stream.of(spec))
            .toArray(String[]::new));
  }

  private RunHandle after(RunHandle build, String container, String program) {
    return tenant.job(
        "{clusterName: %s, after: [{kind: TrtllmBuild, name: %s}]}"
            .formatted(cluster, build.name()),
        container,
        program);
  }
}
