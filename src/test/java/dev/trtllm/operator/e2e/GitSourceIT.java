package dev.trtllm.operator.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.Phase;
import dev.trtllm.operator.api.RunStatus;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** From a revision in a real git server, with a submodule and an LFS file, to a wheel. */
class GitSourceIT {
  private static final String URL = Sandbox.variable("SANDBOX_GIT_URL");
  private static final String REPOSITORY = Sandbox.variable("SANDBOX_GIT_DIR");

  private final Tenant tenant = Tenant.shared();
  private final String cluster = Sandbox.unique("git");
  private final Workspace space = Workspace.empty();

  @BeforeEach
  void createClusterAndToken() {
    tenant.cluster(
        cluster,
        "scratchDir: "
            + space.root()
            + "/scratch/$SLURMD_NODENAME\n"
            + "defaults: {container: {runtime: None}, slurm: {gpusPerNode: 0}}");
    tenant.secret(cluster, Map.of("token", Sandbox.variable("SANDBOX_GIT_TOKEN") + "\n"));
  }

  @Test
  void aSecondRevisionComesFromTheCacheAndAnIdenticalBuildIsReused() {
    RunStatus first = build(URL, "v1.0.0").awaitSuccess();
    assertThat(first.jobs()).extracting(JobStatus::step).containsExactly("Fetch", "Compile");
    assertThat(first.result().commit()).isEqualTo(commit("v1.0.0"));
    assertThat(first.result().ccacheHitPercent()).isZero();
    assertThat(Sandbox.squeue(first.jobs().get(0).id(), "%P %l %b"))
        .isEqualTo("cpu_datamover 2:00:00 N/A");
    assertThat(Sandbox.read(Path.of(first.logPath()))).contains(space.root() + "/scratch/node");

    long mirrored = mirrorBytes();
    RunHandle second = build(URL, "v1.1.0", "build: {reuse: true}");
    RunStatus.Result result = second.awaitSuccess().result();
    assertThat(result.commit()).isEqualTo(commit("v1.1.0"));
    assertThat(mirrorBytes() - mirrored)
        .as("what the second fetch brought")
        .isBetween(1L, mirrored / 20);
    assertThat(result.reusedFrom()).isNull();
    assertThat(result.ccacheHitPercent()).isGreaterThanOrEqualTo(90);

    RunStatus same = build(URL, "main", "build: {reuse: true}").awaitSuccess();
    assertThat(same.jobs()).extracting(JobStatus::step).containsExactly("Fetch", "Reuse");
    assertThat(same.result().reusedFrom()).isEqualTo(tenant.namespace() + "/" + second.name());
    assertThat(Program.output("sha256sum", same.result().wheel())).startsWith(result.sha256());

    Sandbox.write(Path.of(result.wheel()), "damaged");
    RunStatus again = build(URL, "main", "build: {reuse: true}").awaitSuccess();
    assertThat(again.jobs())
        .extracting(JobStatus::step)
        .containsExactly("Fetch", "Reuse", "Compile");

    String label = "slurm_cluster=\"" + cluster + "\"";
    assertThat(Tenant.sharedOperator().metric("trtllm_builds_reused_total", label)).isEqualTo(1);
    assertThat(
            Tenant.sharedOperator()
                .metric("trtllm_build_ccache_calls_total", label, "result=\"hit\""))
        .isGreaterThan(40);
    assertThat(Program.output("find", space.root() + "/scratch", "-mindepth", "2")).isEmpty();
    Sandbox.eventually("the token to leave the cluster")
        .until(
            () ->
                Program.run(
                            "grep",
                            "-rq",
                            Sandbox.variable("SANDBOX_GIT_TOKEN"),
                            tenant.workDir(cluster).toString())
                        .status()
                    == 1);
  }

  @Test
  void aPullRequestAndAShortCommitBuildSideBySideOverFileAndSsh() {
    String key = Sandbox.unique("key");
    tenant.secret(key, Tenant.sandboxCredentials());
    String ssh =
        "ssh://%s@127.0.0.1:%s%s"
            .formatted(Sandbox.USER, Sandbox.variable("SANDBOX_SSH_PORT"), REPOSITORY);
    List<RunHandle> builds =
        List.of(
            build("file://" + REPOSITORY, "pull/1/head", space.gated()),
            build(
                ssh,
                commit("v1.0.0").substring(0, 9),
                space.gated(),
                // The Secret's key and host keys must win over this command, which has neither.
                "env: [{name: GIT_SSH_COMMAND, value: 'ssh -F none -o BatchMode=yes -o"
                    + " UserKnownHostsFile=/dev/null'}]",
                "source: {git: {secretName: " + key + "}}"));

    builds.forEach(
        build ->
            build.until(
                "halfway",
                status ->
                    status.progress() != null
                        && status.progress().summary().matches("Compiling 5\\d%")));
    space.openGate();

    assertThat(builds)
        .extracting(build -> build.awaitSuccess().result().commit())
        .containsExactly(commit("refs/pull/1/head"), commit("v1.0.0"));
  }

  @Test
  void checkoutsThatNoRunNeedsArePruned() throws IOException {
    Path checkouts = tenant.workDir(cluster).resolve("checkouts");
    for (int age = 1; age <= 8; age++) {
      Path old = Files.createDirectories(checkouts.resolve("old-" + age));
      Files.setLastModifiedTime(
          old, java.nio.file.attribute.FileTime.from(Instant.now().minus(Duration.ofHours(age))));
    }
    Sandbox.write(checkouts.resolve(".pins/waiting-run"), "old-8\n");

    Path abandoned = Files.createDirectories(space.root().resolve("scratch/node1/trtllm-60000000"));
    Program.output("touch", "--date=8 days ago", abandoned.toString());
    tenant.cluster(cluster).edit("transfer: {nodeList: node1}");

    build(URL, "main", "slurm: {account: research, partition: nowhere}")
        .awaitFailure("InvalidPartition");

    assertThat(abandoned).as("the scratch directory of a job long gone").doesNotExist();
    assertThat(checkouts.toFile().list((dir, name) -> name.startsWith("old-")))
        .containsExactlyInAnyOrder("old-1", "old-2", "old-3", "old-4", "old-5", "old-8");
    Sandbox.eventually("its own pin to go")
        .untilAsserted(
            () ->
                assertThat(checkouts.resolve(".pins").toFile().list())
                    .containsExactly("waiting-run"));
  }

  @Test
  void aMissingRevisionOrRepositoryAndAWrongTokenAreToldApart() {
    String wrong = Sandbox.unique("wrong");
    tenant.secret(wrong, Map.of("username", "someone", "password", "not-the-token"));
    RunHandle noRevision = build(URL, "v9");
    RunHandle noRepository = build(URL.replace("miniature", "other"), "main");
    RunHandle wrongToken = build(URL, "main", "source: {git: {secretName: " + wrong + "}}");

    assertThat(noRevision.awaitFailure("SourceNotFound").message()).contains("has no revision v9");
    assertThat(noRepository.awaitFailure("SourceNotFound").message())
        .contains("other.git/' not found");
    assertThat(wrongToken.awaitFailure("GitAuthFailed").failure().hint())
        .contains("source.git.secretName");
  }

  @Test
  void aNetworkErrorIsRetriedLater() throws IOException {
    int closedPort;
    try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      closedPort = socket.getLocalPort();
    }
    RunHandle build = build("http://127.0.0.1:" + closedPort + "/miniature.git", "main");

    RunStatus waiting = build.awaitReason("RetryDelay");

    assertThat(waiting.jobs())
        .extracting(JobStatus::outcome)
        .containsExactly("NetworkUnavailable", null);
    assertThat(waiting.message()).contains("Attempt 2 follows NetworkUnavailable");
    build.edit("cancel: true");
    assertThat(build.awaitPhase(Phase.CANCELLED).jobs().get(1).state()).isEqualTo("WITHDRAWN");
  }

  private RunHandle build(String url, String revision, String... more) {
    String spec =
        "clusterName: %s\nsource: {git: {url: '%s', revision: '%s', secretName: %s}}"
            .formatted(cluster, url, revision, cluster);
    return tenant.build(
        Stream.concat(Stream.of(spec, "slurm: {cpusPerTask: 1}"), Stream.of(more))
            .toArray(String[]::new));
  }

  private long mirrorBytes() {
    return Program.output(
            "find",
            tenant.workDir(cluster) + "/git",
            "-type",
            "f",
            "-path",
            "*/objects/*",
            "-printf",
            "%s\n")
        .lines()
        .mapToLong(Long::parseLong)
        .sum();
  }

  private static String commit(String revision) {
    return Program.output("git", "-C", REPOSITORY, "rev-parse", revision + "^{commit}");
  }
}
