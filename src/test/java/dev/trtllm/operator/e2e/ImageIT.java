package dev.trtllm.operator.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.Phase;
import dev.trtllm.operator.api.RunStatus;
import java.io.File;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Finding, importing and pulling images from a real registry with a password. enroot is a stand-in.
 */
class ImageIT {
  private static final String REGISTRY = Sandbox.variable("SANDBOX_REGISTRY");
  private static final String DEVEL = REGISTRY + "/miniature/devel:1.3.0";

  private final Tenant tenant = Tenant.shared();
  private final String cluster = Sandbox.unique("images");
  private final Workspace space = Workspace.create();

  @BeforeEach
  void createClusterAndPullSecret() {
    pullSecret(cluster, Sandbox.variable("SANDBOX_REGISTRY_PASSWORD"));
    tenant.cluster(
        cluster,
        "defaults: {container: {pullSecretName: %s, imageMirror: '%s'}}"
            .formatted(cluster, REGISTRY));
  }

  @Test
  void aRevisionAloneFindsImportsAndCompiles() {
    String example =
        Sandbox.read(Path.of("examples/build-from-git.yaml"))
            .replace(
                "https://github.com/NVIDIA/TensorRT-LLM.git",
                "file://" + Sandbox.variable("SANDBOX_GIT_DIR"))
            .replace("v1.2.0", "v1.1.0")
            .replace("name: release", "name: " + cluster)
            .replace("spec:\n", "spec:\n  clusterName: " + cluster + "\n");
    assertThat(tenant.kubectlWith(example, "apply", "-f", "-").status()).isZero();

    RunStatus status = tenant.findBuild(cluster).awaitSuccess();

    assertThat(status.jobs())
        .extracting(JobStatus::step)
        .containsExactly("Fetch", "Import", "Compile");
    assertThat(status.image().reference())
        .startsWith(REGISTRY + "/miniature/tensorrt-llm:pytorch-");
    assertThat(status.image().reason())
        .contains("LLM_DOCKER_IMAGE", "for x86_64 nodes,", "container.imageMirror");
    assertThat(status.result().image())
        .startsWith(tenant.workDir(cluster) + "/images/")
        .endsWith(".sqsh");
  }

  @Test
  void apptainerPullsAndBuilds() {
    RunStatus status =
        tenant.build(spec("runtime: Apptainer, image: 'docker://" + DEVEL + "'")).awaitSuccess();

    assertThat(status.result().image()).endsWith(".sif");
  }

  @Test
  void twentyRunsCauseOneImportAndCancellingTheImporterHarmsNoOther() {
    String gate = "env: [{name: SANDBOX_ENROOT_GATE, value: " + space.gate() + "}]";
    String job =
        "clusterName: %s\ncontainer: {image: 'https://%s'}\ncommand: [cat, /etc/sandbox-image]"
            .formatted(cluster, DEVEL);
    RunHandle importer = tenant.job(job, gate);
    importer.awaitPhase(Phase.RUNNING);
    List<RunHandle> others =
        IntStream.range(0, 19)
            .mapToObj(
                i ->
                    i == 0
                        ? tenant.build(spec("runtime: Enroot, image: '" + DEVEL + "'"))
                        : tenant.job(job))
            .toList();
    others.forEach(run -> run.awaitReason("ImageImporting"));
    assertThat(
            tenant
                .workDir(cluster)
                .resolve("images")
                .toFile()
                .list((dir, name) -> !name.startsWith(".")))
        .as("half a file never has the real name")
        .isNullOrEmpty();

    importer.edit("cancel: true");

    assertThat(
            others.stream()
                .flatMap(run -> run.awaitSuccess().jobs().stream())
                .filter(step -> step.step().equals("Import")))
        .hasSize(1);
    assertThat(importer.awaitPhase(Phase.CANCELLED).jobs()).hasSize(1);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          runtime: Enroot, image: 'DEVEL', pullSecretName: WRONG      | ImageAuthFailed
          runtime: Apptainer, image: 'DEVEL', pullSecretName: WRONG   | ImageAuthFailed
          runtime: Docker, image: 'DEVEL', pullSecretName: WRONG, pullPolicy: Always | ImageAuthFailed
          runtime: Enroot, image: 'DEVEL-none'                        | ImageNotFound
          runtime: Apptainer, image: 'DEVEL-none'                     | ImageNotFound
          runtime: Docker, image: 'DEVEL-none'                        | ImageNotFound
          runtime: Enroot, image: 'DEVEL', pullPolicy: Never          | ImageNotFound
          """)
  void aFailedImportOrPullSaysWhy(String container, String reason) {
    pullSecret(cluster + "-wrong", "wrong password");

    tenant
        .build(spec(container.replace("DEVEL", DEVEL).replace("WRONG", cluster + "-wrong")))
        .awaitFailure(reason);

    assertThat(tenant.workDir(cluster).resolve("images").toFile().list()).isNullOrEmpty();
  }

  @ParameterizedTest
  @CsvSource({"Enroot", "Apptainer"})
  void anImageForAnotherCpuFailsItsImport(String runtime) {
    RunStatus status =
        tenant
            .job(
                "clusterName: " + cluster,
                "container: {runtime: %s, image: '%s', cpuArchitecture: aarch64}"
                    .formatted(runtime, DEVEL),
                "command: ['true']")
            .awaitFailure("UnsupportedArchitecture");

    assertThat(status.jobs()).extracting(JobStatus::step).containsExactly("Import");
    assertThat(tenant.workDir(cluster).resolve("images")).isEmptyDirectory();
  }

  @Test
  void anImportedImageIsImportedAgainOnlyIfAlwaysAsks() {
    String job =
        "clusterName: %s\ncontainer: {image: '%s'}\ncommand: ['true']".formatted(cluster, DEVEL);
    String file = tenant.job(job).awaitSuccess().jobs().get(0).inputs().get("imageFile");
    Program.output("touch", "--date=yesterday", file);

    assertThat(tenant.job(job).awaitSuccess().jobs())
        .extracting(JobStatus::step)
        .containsExactly("Run");
    assertThat(tenant.job(job, "container: {pullPolicy: Always}").awaitSuccess().jobs())
        .extracting(JobStatus::step)
        .containsExactly("Import", "Run");
    assertThat(Instant.ofEpochMilli(new File(file).lastModified()))
        .isAfter(Instant.now().minus(Duration.ofHours(1)));
  }

  @Test
  void aTruncatedImportIsCorruptAndLeavesNoFile() {
    RunStatus status =
        tenant
            .build(
                Stream.concat(
                        Stream.of(spec("runtime: Enroot, image: '" + DEVEL + "'")),
                        Stream.of("env: [{name: SANDBOX_ENROOT_TRUNCATE, value: '1'}]"))
                    .toArray(String[]::new))
            .awaitFailure("ImageCorrupt");

    assertThat(status.message()).contains("is truncated");
    assertThat(tenant.workDir(cluster).resolve("images")).isEmptyDirectory();
  }

  @Test
  void dockerPullsAndBuildsWithTheJobsOwnLimitsAndGpus() {
    RunStatus status =
        tenant
            .build(
                space.build(),
                "clusterName: " + cluster,
                "container: {runtime: Docker, image: '" + DEVEL + "'}",
                "slurm: {cpusPerTask: 3, memory: 7G, gpusPerNode: 2}")
            .awaitSuccess();

    assertThat(
            Sandbox.read(Sandbox.DIRECTORY.resolve("log/docker.log"))
                .lines()
                .filter(
                    line ->
                        line.contains(" run ") && line.contains("trtllm-" + status.jobId() + "-")))
        .singleElement()
        .asString()
        .contains("--cpus 3", "--memory 7168m", "--user " + Sandbox.USER_ID + ":")
        .containsPattern("device=\\d\\W+\\d");
  }

  @Test
  void aDockerCommandHasAUserNameButNotThePullSecret() {
    RunHandle job =
        tenant.job(
            "clusterName: " + cluster,
            "container: {runtime: Docker, image: '" + DEVEL + "'}",
            "command: [env]");

    job.awaitSuccess();
    assertThat(job.log())
        .contains("\nUSER=" + Sandbox.USER + "\n")
        .doesNotContain(Sandbox.variable("SANDBOX_REGISTRY_PASSWORD"));
  }

  @Test
  void anImageThatIsNotOnTheNodeNamesTheNode() {
    RunStatus status =
        tenant
            .build(
                space.build(),
                "container: {runtime: Docker, image: 'localhost/node2-only:1', pullPolicy: Never}",
                "slurm: {nodeList: node1}")
            .awaitFailure("ImageNotFound");

    assertThat(status.message()).contains("localhost/node2-only:1 is not on node1");
  }

  @Test
  void dockerWithoutInternetSaysThatItCannotPull() {
    tenant.cluster(cluster + "-offline", "offline: true");

    RunStatus status =
        tenant
            .job(
                "clusterName: " + cluster + "-offline",
                "container: {runtime: Docker, image: 'registry.invalid/devel:1'}",
                "command: ['true']")
            .awaitFailure("ImageNotFound");

    assertThat(status.message()).contains("offline: true", "Enroot or Apptainer");
  }

  @Test
  void noContainerOutlivesACancelEvenIfItIgnoresSignals() {
    RunHandle job = tenant.job(Containers.STUBBORN);
    String id = Containers.awaitStart(job);

    job.edit("cancel: true");

    job.awaitPhase(Phase.CANCELLED);
    Containers.awaitNone(id);
  }

  private String[] spec(String container) {
    return new String[] {
      space.build(), "clusterName: " + cluster, "container: {" + container + "}"
    };
  }

  private void pullSecret(String name, String password) {
    tenant.secret(name, Registries.pullSecret("https://" + REGISTRY, Registries.USER, password));
  }
}
