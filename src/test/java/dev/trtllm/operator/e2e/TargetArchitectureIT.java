package dev.trtllm.operator.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.RunStatus;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A wheel is for the CPU and the GPUs that were asked for, or there is none. */
class TargetArchitectureIT {
  private static final String CPU = Program.output("uname", "-m");
  private static final String OTHER_CPU = CPU.equals("x86_64") ? "aarch64" : "x86_64";

  private final Tenant tenant = Tenant.shared();
  private final Workspace space = Workspace.create();

  @Test
  void anotherCpuThanThePartitionsFailsBeforeAnyJob() {
    RunStatus status =
        tenant
            .build(space.build(), "container: {cpuArchitecture: " + OTHER_CPU + "}")
            .awaitFailure("UnsupportedArchitecture");

    assertThat(status.message()).contains(CPU, OTHER_CPU);
    assertThat(status.jobs()).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "{container: {cpuArchitecture: OTHER}, slurm: {extraArgs: ['--partition=batch,short']}}",
        "build: {extraArgs: [--plat-name, linux_OTHER]}"
      })
  void anotherCpuThanTheNodesFailsBeforeTheCompile(String spec) {
    RunStatus status =
        tenant
            .build(space.build(), spec.replace("OTHER", OTHER_CPU))
            .awaitFailure("UnsupportedArchitecture");

    assertThat(status.message()).contains(CPU, OTHER_CPU, "node");
    assertThat(status.jobs()).hasSize(1);
    assertThat(space.ledger()).isEmpty();
  }

  @Test
  void aWheelTaggedForAnotherCpuIsNoSuccess() {
    Sandbox.write(
        space.source().resolve("setup.cfg"), "[bdist_wheel]\nplat_name = linux_" + OTHER_CPU);

    assertThat(tenant.build(space.build()).awaitFailure("UnsupportedArchitecture").message())
        .contains("linux_" + OTHER_CPU + ".whl", CPU);
  }

  @ParameterizedTest
  @ValueSource(strings = {"[]", "[-G, Ninja]"})
  void aFoldedArchitectureFailsBeforeAnythingIsCompiled(String extraArgs) {
    RunHandle build =
        tenant.build(
            space.build(), "build: {cudaArchitectures: [90, 107], extraArgs: " + extraArgs + "}");

    RunStatus status = build.awaitFailure("UnsupportedArchitecture");

    assertThat(status.message()).contains("107", "100f");
    assertThat(status.failure().hint()).contains("build.cudaArchitectures");
    assertThat(build.log()).containsOnlyOnce("Configuring done").doesNotContain("Building CXX");
  }

  @Test
  void aWheelWhoseArchitecturesWereNeverCheckedIsNotReusedForOneThatMayBeFolded() {
    String cluster = Sandbox.unique("index");
    tenant.cluster(cluster, "");
    String spec =
        """
        clusterName: %s
        source: {git: {url: 'file://%s', revision: main}}
        container: {runtime: None}
        slurm: {gpusPerNode: 0}
        build: {reuse: true, cudaArchitectures: [103]}
        """
            .formatted(cluster, Sandbox.variable("SANDBOX_GIT_DIR"));
    JobStatus first = tenant.build(spec).awaitSuccess().lastJob().orElseThrow();
    assertThat(tenant.build(spec).awaitSuccess().result().reusedFrom()).isNotNull();

    // As the first release wrote it.
    Path entry = Path.of(first.inputs().get("wheelIndex"));
    Sandbox.write(entry, Sandbox.read(entry).replaceAll("(?m)^cudaTargets=.*\n", ""));

    assertThat(tenant.build(spec).awaitSuccess().jobs())
        .extracting(JobStatus::step)
        .containsExactly("Fetch", "Compile");
  }
}
