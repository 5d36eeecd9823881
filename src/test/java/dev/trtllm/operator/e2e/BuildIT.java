package dev.trtllm.operator.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.api.Condition;
import dev.trtllm.operator.api.Phase;
import dev.trtllm.operator.api.RunStatus;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Builds that succeed, and what their status says on the way. */
@Tag("both-slurms")
class BuildIT {
  private final Tenant tenant = Tenant.shared();
  private final Workspace space = Workspace.create();

  @ParameterizedTest
  @ValueSource(strings = {"Enroot", "Apptainer", "None"})
  void aBuildEndsWithAVerifiedWheel(String runtime) {
    boolean contained = !runtime.equals("None");
    Path script = space.source().resolve("scripts/build_wheel.py");
    Sandbox.write(
        script,
        "import os\nprint('in the image:', os.path.exists('/etc/sandbox-image'))\n"
            + Sandbox.read(script));
    RunHandle build =
        tenant.build(
            space.build(),
            "container: {runtime: %s, image: %s}"
                .formatted(runtime, contained ? Sandbox.IMAGE : "null"));

    RunStatus status = build.awaitSuccess();

    RunStatus.Result result = status.result();
    assertThat(result.wheel())
        .startsWith(status.jobs().get(0).directory() + "/dist/tensorrt_llm-")
        .endsWith(".whl");
    assertThat(Program.output("sha256sum", result.wheel())).startsWith(result.sha256());
    assertThat(new File(result.wheel())).hasSize(result.sizeBytes());
    assertThat(result.commit())
        .isEqualTo(Program.output("git", "-C", space.source().toString(), "rev-parse", "HEAD"));
    assertThat(result.dirty()).isTrue();
    assertThat(result.image()).isEqualTo(contained ? Sandbox.IMAGE : null);
    assertThat(build.log()).contains("in the image: " + (contained ? "True" : "False"));
    assertThat(status.duration()).isNotEmpty();
    assertThat(status.completionTime()).isAfterOrEqualTo(status.startTime());
    assertThat(space.ledger()).hasSize(1);
    Sandbox.eventually("Events")
        .untilAsserted(
            () -> assertThat(build.events()).containsSubsequence("Submitted", "Succeeded"));
  }

  @Test
  void aSourceAloneGetsTheBuiltInDefaults() {
    RunHandle build = tenant.build(space.build(), space.gated(), "slurm: null");

    String id = build.awaitJobId();

    assertThat(Sandbox.squeue(id, "%j %l %b"))
        .matches("trtllm-compile\\." + Sandbox.USER + " 2:00:00 gres.gpu:4");
    space.openGate();
    assertThat(build.awaitSuccess().result().cudaArchitectures()).containsExactly("100-real");
    assertThat(space.ledger())
        .singleElement()
        .asString()
        .contains("-a 100-real", "--use_ccache", "--configure_cmake", "-j 16 ");
  }

  @Test
  void theResourceWinsOverTheClusterAndKeepsWhatItStartedWith() {
    String cluster = Sandbox.unique("defaults");
    ClusterHandle handle =
        tenant.cluster(
            cluster,
            """
            defaults:
              slurm: {partition: urgent, timeLimit: 3h, memory: 100G, gpuType: h100, gpusPerNode: 2, jobName: inherited}
              build: {nvtx: true, fast: true, extraArgs: [-D, FROM_CLUSTER=1]}
              env: [{name: MINIATURE_NO_WHEEL, value: "1"}]
            """);
    RunHandle build =
        tenant.build(
            space.build(),
            space.gated(),
            """
            clusterName: %s
            slurm: {timeLimit: 1h30m, memoryPerCpu: 3Gi, cpusPerTask: 6, gpusPerNode: 1}
            build: {fast: false, cudaArchitectures: [90, "100-real;103"], extraArgs: [-G, Ninja]}
            env: [{name: MINIATURE_NO_WHEEL, value: "0"}]
            """
                .formatted(cluster));

    String id = build.awaitJobId();
    handle.edit("defaults: {build: {skipWheel: true}}");

    assertThat(Sandbox.squeue(id, "%j %P %l %m %b"))
        .matches("inherited urgent 1:30:00 3G gres.gpu:1");
    build.until(
        "counting Ninja's steps",
        status ->
            status.progress() != null && status.progress().summary().matches("Compiling [45]\\d%"));
    space.openGate();
    assertThat(build.awaitSuccess().result().wheel()).isNotNull();
    // 18 GiB afford three compilers, though there are six CPUs.
    assertThat(space.ledger())
        .singleElement()
        .asString()
        .contains("-D FROM_CLUSTER=1 -G Ninja -a '90;100-real;103' --nvtx", "-j 3 ")
        .doesNotContain("--fast_build");
  }

  @Test
  void aSecretReachesTheBuildButNoScriptOrStatus() {
    String secret = Sandbox.unique("token");
    String value = "s3cr3t $(touch pwned) 'x'";
    Path script = space.source().resolve("scripts/build_wheel.py");
    Sandbox.write(
        script,
        "import os, sys\nprint('token is', os.environ['TOKEN'], os.environ['PLAIN'])\nsys.exit(3)\n"
            + Sandbox.read(script));
    RunHandle build =
        tenant.build(
            space.build(),
            "container: {runtime: Enroot, image: " + Sandbox.IMAGE + "}",
            "env: [{name: TOKEN, valueFrom: {secretKeyRef: {name: %s, key: token}}}, {name: PLAIN, value: '`id` $HOME \"q\"'}]"
                .formatted(secret));

    assertThat(Condition.holds(build.awaitReason("SecretNotFound").conditions(), "Stalled"))
        .isTrue();
    tenant.secret(secret, Map.of("token", value));
    RunStatus status = build.awaitFailure("NonZeroExit");

    assertThat(build.log()).contains("token is " + value + " `id` $HOME \"q\"");
    assertThat(status.failure().excerpt()).contains("token is *** `id`");
    assertThat(
            Yaml.json(status)
                + Tenant.sharedOperator().log()
                + Program.output("scontrol", "show", "job", status.jobId()))
        .doesNotContain("s3cr3t");
    Sandbox.eventually("no file but the build's own log has the secret")
        .untilAsserted(
            () ->
                assertThat(Program.output("grep", "-rl", "s3cr3t", build.directory()))
                    .isEqualTo(status.logPath()));
  }

  @Test
  void twoBuildsOfOneCheckoutTakeTurnsEvenThroughALink() throws IOException {
    Path alias = Files.createSymbolicLink(space.root().resolve("alias"), space.source());
    RunHandle first = tenant.build(space.build(), space.gated());
    first.awaitPhase(Phase.RUNNING);
    RunHandle second =
        tenant.build(
            space.build(), "source: {path: " + alias + "/}", "build: {cudaArchitectures: [90]}");

    assertThat(second.awaitReason("SourceBusy").jobs()).isEmpty();
    space.openGate();

    assertThat(second.awaitSuccess().startTime())
        .isAfterOrEqualTo(first.awaitSuccess().completionTime());
    assertThat(second.log()).containsPattern("GPU architectures: 90a?(-real)?\n");
  }

  @Test
  void skipWheelSucceedsWithoutOne() {
    RunStatus status =
        tenant
            .build(space.build(), "build: {skipWheel: true, ccache: false, compileJobs: 2}")
            .awaitSuccess();

    assertThat(status.result().wheel()).isNull();
    assertThat(space.ledger())
        .singleElement()
        .asString()
        .contains("--skip_building_wheel", "-j 2 ")
        .doesNotContain("--use_ccache");
  }
}
