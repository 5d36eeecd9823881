package dev.trtllm.operator;

import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.remote.WorkDir;
import dev.trtllm.operator.run.Scenario;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Names that users have stored, as the first release made them. If one changes, a restored run is
 * run again, or an image or a wheel is made again. Never edit an expected value here.
 */
class StoredNamesTest {
  private static final String COMMIT = "0123456789abcdef0123456789abcdef01234567";

  /** Sets every fixed field, since the id is a digest of their names and values. */
  private static final String SHARED =
      """
      clusterName: default
      slurm:
        {jobName: n, partition: p, account: a, qos: q, timeLimit: 3h, gpusPerNode: 2, gpuType: h100,
         gres: "shard:1", cpusPerTask: 8, memory: 64G, constraint: c, nodeList: n1, exclude: n2,
         requeue: true, signal: USR1@60, mailUser: m@example.org, mailTypes: [END],
         extraArgs: [--comment=x]}
      env:
        - {name: A, value: b}
        - {name: C, valueFrom: {secretKeyRef: {name: s, key: k, optional: true}}}
      retryLimit: 1
      container:
        {image: "registry.example.org/team/devel:1.2", runtime: Enroot, mounts: ["/data:/data:ro"],
         pullPolicy: IfNotPresent, pullSecretName: pull, cpuArchitecture: x86_64}
      """;

  private static final String BUILD =
      """
      source: {git: {url: "https://example.org/TensorRT-LLM.git", revision: main, secretName: git}}
      container: {imageMirror: mirror.example.org}
      build:
        {cudaArchitectures: [90, 100-real], ccache: true, fast: true, clean: true, nvtx: true,
         noVenv: true, skipWheel: false, reuse: true, compileJobs: 4, extraArgs: [-G, Ninja]}
      """;

  @Test
  void theIdOfABuildWithEveryField() {
    assertThat(Scenario.build(SHARED, BUILD).reconcile().status().runId())
        .isEqualTo("4a49acf8a92e");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          {command: [a, b], args: [c], workingDir: /d, stage: {outputs: [o]}}             | 4a49acf823cb
          {script: x, array: {indices: 0-9, maxRunning: 2}, slurm: {memoryPerCpu: 1G}}    | 4a49acf8cba6
          {scriptPath: /s, slurm: {nodes: 2, tasksPerNode: 4}}                            | 4a49acf875ae
          {container: {runtime: Apptainer, pullPolicy: Always, cpuArchitecture: aarch64}} | 4a49acf845db
          {container: {runtime: Docker, pullPolicy: Never}}                               | 4a49acf8dac1
          {container: {runtime: None}, after: [{kind: TrtllmBuild, name: b}]}             | 4a49acf874c4
          {after: [{kind: SlurmJob, name: a, when: Succeeded}, {name: b, when: Failed}]}  | 4a49acf82f42
          {after: [{name: a, when: Finished}, {name: b, when: Started}, {name: c, when: SameIndex}]} | 4a49acf896a8
          """)
  void theIdOfAJob(String spec, String id) {
    assertThat(Scenario.job(SHARED, spec).reconcile().status().runId()).isEqualTo(id);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          {image: "registry.example.org/team/devel:1.2"}                           | devel-1.2-x86_64-677575a96ed1.sqsh
          {image: "ubuntu:24.04", runtime: Apptainer, cpuArchitecture: aarch64}    | ubuntu-24.04-aarch64-19a0a084b9b9.sif
          {image: "host:5000#a/b@sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"} | b-sha256-0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef-x86_64-3a748a4329aa.sqsh
          """)
  void theFileOfAnImage(String container, String file) {
    Scenario job = Scenario.job("command: [a]", "container: " + container).reconcile();

    assertThat(job.lastJob().inputs()).containsEntry("imageFile", "/w/images/" + file);
  }

  @Test
  void theKeyOfAReusableWheelAndTheAttemptsFile() {
    Scenario build =
        Scenario.build(SHARED, BUILD)
            .secret("git", Map.of("token", "t"))
            .files("/w/images/", "stamp=1700000000")
            .reconcile()
            .completes(Map.of("commit", COMMIT, "source", "/w/checkouts/c"));

    assertThat(build.lastJob().directory()).isEqualTo("/w/runs/team/one-4a49acf8a92e/compile-1");
    // Later releases may add inputs.
    assertThat(build.request().files().get("attempt").lines())
        .contains(
            "attempt=1",
            "cluster=site",
            "format=1",
            "input.commit=" + COMMIT,
            "input.cpuArchitecture=x86_64",
            "input.features=--configure_cmake",
            "input.gpus=2",
            "input.image=registry.example.org/team/devel:1.2",
            "input.imageFile=/w/images/devel-1.2-x86_64-677575a96ed1.sqsh",
            "input.imageReason=It is set as container.image.",
            "input.imageStamp=1700000000",
            "input.sequence=1",
            "input.source=/w/checkouts/c",
            "input.wheelIndex=/w/wheels/2325b21d5c2f1b47520d64d8c25b8599",
            "step=Compile");
  }

  @Test
  void theMarkersOfAnAttempt() {
    assertThat(WorkDir.marker("/w/runs/team/one-0123456789ab/compile-1", "start"))
        .isEqualTo("97cb12956aff844b.start");
    assertThat(WorkDir.marker("/w/runs/team/one-0123456789ab/compile-1", "end"))
        .isEqualTo("97cb12956aff844b.end");
  }
}
