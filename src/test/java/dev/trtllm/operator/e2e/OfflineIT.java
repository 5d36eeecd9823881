package dev.trtllm.operator.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.RunStatus;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;
import java.util.zip.ZipFile;
import org.junit.jupiter.api.Test;

/** Builds that download, in the partition whose jobs have no network. */
class OfflineIT {
  private static final String GIT =
      "source: {path: null, git: {url: 'file://%s', revision: main}}"
          .formatted(Sandbox.variable("SANDBOX_GIT_DIR"));

  private final Tenant tenant = Tenant.shared();
  private final String cluster = Sandbox.unique("offline");
  private final Workspace space = Workspace.create();
  private final Path scratch = space.root().resolve("scratch");

  @Test
  void withoutTheFieldTheHintNamesIt() {
    tenant.cluster(cluster, "");

    RunStatus status = build("retryLimit: 0").awaitFailure("NetworkUnavailable");

    assertThat(status.failure().hint()).contains("offline to true");
  }

  @Test
  void aRevisionIsConfiguredOnceAndCompiledInScratchAgainAfterARequeue() throws IOException {
    tenant.cluster(cluster, "{offline: true, scratchDir: " + scratch + "}");
    String enroot = "container: {runtime: Enroot, image: " + Sandbox.IMAGE + "}";
    RunHandle build = build(GIT, space.gated(), enroot);
    String id = build.until("halfway", status -> build.log().contains("Waiting for")).jobId();

    // Slurm keeps it back for some seconds. Started sooner, it can be refused as "already killed".
    Program.output("scontrol", "requeue", id);
    build.until("started again", status -> build.log().contains("restart 1 of this job"));
    space.openGate();

    assertSucceedsAndLeavesNothing(build, "Fetch", "Prepare", "Compile");
    assertThat(build.log())
        .contains("--build_root " + scratch)
        .containsSubsequence("unpacking", "unpacking")
        .doesNotContain("Configuring done");

    // No Prepare comes before a wheel that is reused, so nothing has brought its requirements.
    RunHandle reused = build(GIT, space.gated(), enroot, "{build: {reuse: true}, install: {}}");
    assertThat(reused.awaitSuccess().jobs())
        .extracting(JobStatus::step)
        .endsWith("Reuse", "Requirements", "Install");
  }

  @Test
  void twoBuildsOfAnOldCheckoutThatIsEditedInTheQueueEachGetTheirOwnWheel() throws IOException {
    Path script = space.source().resolve("scripts/build_wheel.py");
    Sandbox.write(
        script,
        Sandbox.read(script)
            .replace("\"--configure-only\"", "\"--gone\", dest=\"configure_only\"")
            .replace("\"--build_root\"", "\"--also-gone\", dest=\"build_root\""));
    tenant.cluster(cluster, "{offline: true, scratchDir: " + scratch + "/$SLURM_JOB_ID}");
    RunHandle waiting =
        build(
            "container: {runtime: Apptainer, image: " + Sandbox.IMAGE + "}",
            "build: {cudaArchitectures: [90]}",
            "slurm: {extraArgs: [--begin=now+1hour]}");
    RunHandle other =
        build(
            "build: {cudaArchitectures: [100]}",
            "{slurm: {partition: batch}, install: {test: []}}");
    RunHandle user = useAfter(other, "{}");
    String id =
        waiting
            .until(
                "prepared",
                status -> status.jobs().size() == 2 && status.jobs().get(1).id() != null)
            .jobId();

    Sandbox.write(
        space.source().resolve("cpp/tensorrt_llm/common/added.cpp"), "int added() { return 1; }\n");
    Program.output("scontrol", "update", "JobId=" + id, "StartTime=now");

    assertThat(other.awaitSuccess().lastJob().orElseThrow().outputs())
        .containsEntry("cudaTargets", "100f");
    assertSucceedsAndLeavesNothing(waiting, "Prepare", "Compile");
    assertThat(waiting.status().jobs().get(1).outputs()).containsEntry("cudaTargets", "90a");
    assertThat(waiting.log()).contains("configured again", "added.cpp");
    user.awaitSuccess();
  }

  @Test
  void dockerGetsItsImageFromPrepareToo() throws IOException {
    String registry = Sandbox.variable("SANDBOX_REGISTRY");
    tenant.secret(
        cluster,
        Registries.pullSecret(
            registry, Registries.USER, Sandbox.variable("SANDBOX_REGISTRY_PASSWORD")));
    tenant.cluster(cluster, "offline: true");

    RunHandle build =
        build(
            "container: {runtime: Docker, image: '%s/miniature/devel:1.3.0', pullSecretName: %s}"
                .formatted(registry, cluster),
            "install: {slurm: {gpusPerNode: 0}}");
    RunHandle job = useAfter(build, "container: {runtime: Docker}");

    assertSucceedsAndLeavesNothing(build, "Prepare", "Compile");
    job.awaitSuccess();
  }

  @Test
  void aFoldedArchitectureFailsInPrepare() {
    tenant.cluster(cluster, "offline: true");

    RunStatus status =
        build("build: {cudaArchitectures: [107]}").awaitFailure("UnsupportedArchitecture");

    assertThat(status.jobs()).extracting(JobStatus::step).containsExactly("Prepare");
  }

  private RunHandle useAfter(RunHandle build, String more) {
    return tenant.job(
        "{clusterName: %s, after: [{kind: TrtllmBuild, name: %s}], slurm: {partition: offline}}"
            .formatted(cluster, build.name()),
        Yaml.json(Map.of("script", "#!/bin/bash\n" + InstallIT.USE)),
        more);
  }

  private RunHandle build(String... more) {
    String spec =
        """
        clusterName: %s
        slurm: {partition: offline}
        env: [{name: MINIATURE_LIGHT, value: "0"}]
        """
            .formatted(cluster);
    return tenant.build(
        Stream.concat(Stream.of(space.build(), spec), Stream.of(more)).toArray(String[]::new));
  }

  private void assertSucceedsAndLeavesNothing(RunHandle build, String... steps) throws IOException {
    RunStatus status = build.awaitSuccess();
    assertThat(status.jobs()).extracting(JobStatus::step).containsExactly(steps);
    try (ZipFile wheel = new ZipFile(status.result().wheel())) {
      assertThat(wheel.getEntry("tensorrt_llm/bindings/libtensorrt_llm.pyi")).isNotNull();
    }
    assertThat(Path.of(status.lastJob().orElseThrow().inputs().get("preparedScratch")))
        .doesNotExist();
    Sandbox.eventually("the archive to go")
        .untilAsserted(
            () -> assertThat(tenant.workDir(cluster).resolve("prepared")).isEmptyDirectory());
  }
}
