package dev.trtllm.operator.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.RunStatus;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

/** From a diff in a Secret to a wheel, with and without a compile. */
class PatchIT {
  private static final String REPOSITORY = Sandbox.variable("SANDBOX_GIT_DIR");

  private final Tenant tenant = Tenant.shared();
  private final String cluster = Sandbox.unique("patch");
  private final Workspace space = Workspace.empty();

  @Test
  void aPatchReachesTheWheelAndNothingElse() {
    tenant.cluster(
        cluster,
        "defaults: {container: {image: %s}, slurm: {gpusPerNode: 0, cpusPerTask: 1}, build: {reuseBinaries: true}}"
            .formatted(Sandbox.variable("SANDBOX_IMAGE")));
    shell(
        "git clone -q --no-checkout %s laptop && cd laptop && GIT_LFS_SKIP_SMUDGE=1 git checkout -q"
            .formatted(REPOSITORY));

    RunHandle first =
        build("echo 'UNPUBLISHED = 1' >tensorrt_llm/mine.py; rm tensorrt_llm/configs/default.yaml");
    RunStatus status = first.awaitSuccess();
    assertThat(status.result().dirty()).isTrue();
    assertThat(shell("gzip -d <patch.gz | sha256sum")).startsWith(status.result().patchSha256());
    assertThat(shell("python3 -m zipfile -l " + status.result().wheel()))
        .contains("tensorrt_llm/mine.py")
        .doesNotContain("default.yaml");
    assertThat(shell("cat %s/runs/*/*/*/slurm.log".formatted(tenant.workDir(cluster))) + status)
        .doesNotContain("UNPUBLISHED");
    assertThat(shell("git -C %s/checkouts/* status --porcelain".formatted(tenant.workDir(cluster))))
        .isEmpty();

    RunStatus python = build("echo 'UNPUBLISHED = 3' >>tensorrt_llm/mine.py").awaitSuccess();
    assertThat(python.jobs()).extracting(JobStatus::step).containsExactly("Repack");
    assertThat(python.result().binariesFrom()).isEqualTo(first.name());

    RunStatus cpp =
        build("echo 'int added() { return 1; }' >>cpp/tensorrt_llm/common/mathUtils.cpp")
            .awaitSuccess();
    assertThat(cpp.jobs()).extracting(JobStatus::step).containsExactly("Compile");
    assertThat(cpp.result().compileReason()).contains("cpp/tensorrt_llm/common/mathUtils.cpp");
    assertThat(Sandbox.read(Path.of(cpp.logPath())))
        .contains("wrote 2 of the")
        .containsOnlyOnce("Building CXX object");

    RunStatus misfit =
        build("echo 'UNPUBLISHED = 2' >>tensorrt_llm/mine.py", "$(git write-tree)")
            .awaitFailure("InvalidPatch");
    assertThat(misfit.message()).contains("does not apply", "tensorrt_llm/mine.py");
    assertThat(misfit.failure().hint()).contains("source.git.revision");
  }

  private RunHandle build(String edit) {
    return build(edit, "HEAD");
  }

  /** Makes one more edit, and builds the difference from {@code base} on the server's commit. */
  private RunHandle build(String edit, String base) {
    String secret = Sandbox.unique("patch");
    shell(
        "cd laptop; base=%s; %s; git add -A; git diff --binary $base | gzip >../patch.gz"
            .formatted(base, edit));
    shell(
        "kubectl -n %s create secret generic %s --from-file=patch.gz"
            .formatted(tenant.namespace(), secret));
    return tenant.build(
        "clusterName: " + cluster,
        "source: {git: {url: 'file://%s', revision: '%s', patch: {secretName: %s}}}"
            .formatted(REPOSITORY, shell("git -C laptop rev-parse HEAD"), secret));
  }

  private String shell(String script) {
    return Program.output("env", "-C", space.root().toString(), "bash", "-ec", script);
  }
}
