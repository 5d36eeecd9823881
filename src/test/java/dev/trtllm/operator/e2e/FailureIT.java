package dev.trtllm.operator.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.RunStatus;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Each way for a build to fail ends with its own reason, the lines that explain it, and a hint. */
class FailureIT {
  private final Tenant tenant = Tenant.shared();
  private final Workspace space = Workspace.create();

  @Test
  void aCompileErrorIsQuotedAndNotRetried() {
    space.breakSource();

    RunStatus status = tenant.build(space.build()).awaitFailure("CompileError");

    assertThat(status.failure().excerpt()).contains("broken.cpp:1:", "undeclared");
    assertThat(status.failure().hint()).contains("container.image");
    assertThat(status.progress().summary()).matches("Compiling \\d+%");
    assertThat(status.jobs())
        .singleElement()
        .satisfies(job -> assertThat(job.exitCode()).isEqualTo(1));
    assertThat(Sandbox.squeue(status.jobId(), "%T")).isEqualTo("FAILED");
  }

  @Test
  void exitZeroWithAnOldWheelLyingAroundIsNoSuccess() {
    Sandbox.write(
        space.source().resolve("build/tensorrt_llm-1.3.0-cp311-cp311-linux_x86_64.whl"), "old");

    RunStatus status =
        tenant
            .build(space.build(), "env: [{name: MINIATURE_NO_WHEEL, value: '1'}]")
            .awaitFailure("WheelMissing");

    assertThat(status.message()).contains("exited with 0, but wrote no wheel");
    assertThat(status.result()).isNull();
  }

  @Test
  void aWheelThatDoesNotOpenIsNoSuccess() {
    Sandbox.write(
        space.source().resolve("scripts/build_wheel.py"),
        "import sys\nopen(sys.argv[-1] + '/tensorrt_llm-1-py3-none-any.whl', 'w').write('PK')\n");

    assertThat(tenant.build(space.build()).awaitFailure("WheelMissing").message())
        .contains("does not open");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          slurm: {partition: nowhere}             | InvalidPartition | Partitions here: batch,
          slurm: {account: nobody}                | InvalidAccount   | Accounts here: research
          slurm: {qos: platinum}                  | SubmitRejected   | QoS here: few-cpus, needs-gpu, normal
          slurm: {gres: "tpu:1"}                  | SubmitRejected   | GPU types here: a100_3g.20gb, h100
          slurm: {extraArgs: [--frobnicate]}      | SubmitRejected   | unrecognized option '--frobnicate'
          """)
  void slurmsRejectionIsExplained(String spec, String reason, String words) {
    RunStatus status = tenant.build(space.build(), spec).awaitFailure(reason);

    assertThat(status.message()).contains(words);
    assertThat(status.jobId()).isNull();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          source: {path: SPACE/nothing}                                         | SourceNotFound          | SPACE/nothing
          source: {path: SPACE}                                                 | SourceNotFound          | SPACE/scripts/build_wheel.py
          container: {runtime: Enroot, image: SPACE/none.sqsh}                  | ImageNotFound           | SPACE/none.sqsh
          container: {runtime: Enroot, image: SPACE/ledger}                     | ImageCorrupt            | is empty
          container: {runtime: Apptainer, image: SPACE/half.sqsh}               | ImageCorrupt            | is truncated
          container: {runtime: Enroot, image: IMAGE, mounts: ['SPACE/no:/data']} | MountNotFound           | SPACE/no
          container: {image: IMAGE}                                             | InvalidSpec             | the runtime is None
          build: {cudaArchitectures: [75]}                                      | UnsupportedArchitecture | 80 (A100) or later
          build: {cudaArchitectures: [native]}                                  | InvalidSpec             | without a GPU
          build: {extraArgs: [--trt_root, /usr/local/tensorrt]}                 | InvalidSpec             | has no --trt_root
          build: {extraArgs: [--dist, /tmp]}                                    | InvalidSpec             | would set --dist_dir
          slurm: {extraArgs: [--test]}                                          | InvalidSpec             | --test-only would keep
          """)
  void whatCannotWorkFailsBeforeAnythingIsSubmitted(String spec, String reason, String words)
      throws IOException {
    Files.write(
        space.root().resolve("half.sqsh"),
        Arrays.copyOf(Files.readAllBytes(Path.of(Sandbox.IMAGE)), 200));
    UnaryOperator<String> fill =
        text -> text.replace("SPACE", space.root().toString()).replace("IMAGE", Sandbox.IMAGE);

    RunStatus status = tenant.build(space.build(), fill.apply(spec)).awaitFailure(reason);

    assertThat(status.message()).contains(fill.apply(words));
    assertThat(status.jobs()).isEmpty();
  }

  @Test
  void anLfsPointerIsFoundBeforeTheQueue() {
    Sandbox.write(
        space
            .source()
            .resolve(
                "cpp/tensorrt_llm/kernels/internal_cutlass_kernels/x86_64-linux-gnu/kernels.tar.xz"),
        "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 66000000\n");

    RunStatus status = tenant.build(space.build()).awaitFailure("GitLfsMissing");

    assertThat(status.failure().hint()).contains("git lfs pull");
    assertThat(status.jobs()).isEmpty();
  }

  @Test
  void anImageThatVanishesWhileTheJobWaitsIsDiagnosedFromTheLog() throws IOException {
    Path image = Files.copy(Path.of(Sandbox.IMAGE), space.root().resolve("own.sqsh"));
    RunHandle build =
        tenant.build(
            space.build(),
            "container: {runtime: Enroot, image: %s}".formatted(image),
            "slurm: {partition: short, timeLimit: 1h}");
    build.awaitReason("PartitionTimeLimit");

    Files.delete(image);
    build.edit("slurm: {timeLimit: 5m}");

    assertThat(build.awaitFailure("ImageNotFound").failure().excerpt())
        .contains("No such file or directory: " + image);
  }

  @Test
  void aSiteWithoutPyxisIsTold() {
    String cluster = Sandbox.unique("bare");
    tenant.cluster(cluster, "setup: export SANDBOX_NO_PYXIS=1");

    RunStatus status =
        tenant
            .build(
                space.build(),
                "clusterName: " + cluster,
                "container: {runtime: Enroot, image: " + Sandbox.IMAGE + "}")
            .awaitFailure("PyxisMissing");

    assertThat(status.failure().excerpt()).contains("unrecognized option '--container-image");
    assertThat(status.failure().hint()).contains("container.runtime");
  }

  @Test
  void aBuildOverItsMemoryIsOutOfMemory() {
    RunStatus status =
        tenant
            .build(
                space.build(),
                "slurm: {memory: 200M}",
                "build: {ccache: false}",
                "env: [{name: MINIATURE_HUNGRY, value: '2'}]")
            .awaitFailure("OutOfMemory");

    assertThat(status.failure().excerpt()).containsIgnoringCase("exceeded");
    assertThat(status.failure().hint()).contains("slurm.memory");
    assertThat(status.jobs()).as("with one compiler there is nothing left to try").hasSize(1);
  }

  @Test
  void aCompilerKilledForMemoryIsRetriedWithFewer() {
    RunHandle build =
        tenant.build(
            space.build(),
            "slurm: {memory: 560M, cpusPerTask: 3}",
            "build: {ccache: false, compileJobs: 3}",
            "env: [{name: MINIATURE_HUNGRY, value: '3'}]");

    List<JobStatus> jobs = build.awaitSuccess().jobs();

    assertThat(jobs).extracting(JobStatus::outcome).containsExactly("OutOfMemory", "Succeeded");
    assertThat(jobs.get(1).note())
        .isEqualTo("Attempt 2 follows OutOfMemory, with -j 1 instead of 3.");
    assertThat(Sandbox.read(Path.of(jobs.get(0).logPath()))).containsIgnoringCase("exceeded");
    Sandbox.eventually("an Event")
        .untilAsserted(() -> assertThat(build.events()).contains("Retrying"));
  }

  @Test
  void aStaleBuildDirectoryIsRetriedClean() {
    Path script = space.source().resolve("scripts/build_wheel.py");
    // As a checkout that never reconfigures does, after a configure that failed.
    Sandbox.write(script, Sandbox.read(script).replace("args.configure_cmake or ", ""));
    Sandbox.write(space.source().resolve("cpp/build/CMakeFiles/cmake.check_cache"), "");

    List<JobStatus> jobs = tenant.build(space.build()).awaitSuccess().jobs();

    assertThat(jobs)
        .extracting(JobStatus::outcome)
        .containsExactly("StaleBuildDirectory", "Succeeded");
    assertThat(space.ledger().get(1)).contains("--clean");
  }

  @Test
  void anOptionOfAnEarlierBuildDoesNotLinger() {
    tenant.build(space.build(), "build: {extraArgs: [-D, LINGERS=1]}").awaitSuccess();
    assertThat(Sandbox.read(space.source().resolve("cpp/build/CMakeCache.txt")))
        .contains("LINGERS");

    tenant.build(space.build()).awaitSuccess();

    assertThat(Sandbox.read(space.source().resolve("cpp/build/CMakeCache.txt")))
        .doesNotContain("LINGERS");
  }
}
