package dev.trtllm.operator.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** What a user sees with plain kubectl, and what Prometheus sees afterwards. */
class KubectlIT {
  private final Tenant tenant = Tenant.shared();

  @Test
  void getDescribeWaitAndMetricsTellOfASuccessAndAFailure() {
    String cluster = Sandbox.unique("counted");
    String label = "slurm_cluster=\"" + cluster + "\"";
    OperatorProcess operator = Tenant.sharedOperator();
    tenant.cluster(cluster, "").awaitReady();
    assertThat(operator.metric("trtllm_build_failures_total", label, "reason=\"CompileError\""))
        .isZero();
    Workspace broken = Workspace.create();
    broken.breakSource();
    RunHandle good = tenant.build(Workspace.create().build(), "clusterName: " + cluster);
    RunHandle bad = tenant.build(broken.build(), "clusterName: " + cluster);

    assertThat(
            tenant
                .kubectl(
                    "wait",
                    "--for=condition=Succeeded",
                    "--timeout=2m",
                    "trtllmbuild/" + good.name())
                .status())
        .isZero();
    assertThat(
            tenant
                .kubectl(
                    "wait", "--for=condition=Finished", "--timeout=2m", "trtllmbuild/" + bad.name())
                .status())
        .isZero();

    assertThat(
            tenant
                .kubectl("get", "trtllmbuilds", good.name(), bad.name())
                .output()
                .replaceAll(" +", " ")
                .lines())
        .satisfiesExactly(
            header -> assertThat(header).isEqualTo("NAME PHASE JOB PROGRESS REASON DURATION AGE"),
            row -> assertThat(row).matches(good.name() + " Succeeded \\d+ \\w+ \\w+"),
            row ->
                assertThat(row)
                    .matches(bad.name() + " Failed \\d+ Compiling \\d+% CompileError \\w+ \\w+"));
    Sandbox.eventually("the Events")
        .untilAsserted(
            () ->
                assertThat(tenant.kubectl("describe", "trtllmbuild", bad.name()).output())
                    .containsPattern("Normal +Submitted")
                    .containsPattern("Warning +CompileError"));

    assertThat(operator.metric("trtllm_builds", label, "phase=\"Succeeded\"")).isEqualTo(1);
    assertThat(operator.metric("trtllm_builds", label)).isEqualTo(2);
    assertThat(operator.metric("trtllm_builds_finished_total", label, "result=\"Failed\""))
        .isEqualTo(1);
    assertThat(operator.metric("trtllm_build_failures_total", label, "reason=\"CompileError\""))
        .isEqualTo(1);
    assertThat(operator.metric("trtllm_build_failures_total", label)).isEqualTo(1);
    assertThat(
            operator.metric(
                "trtllm_build_duration_seconds_bucket",
                label,
                "result=\"Succeeded\"",
                "le=\"43200.0\""))
        .isEqualTo(1);
    assertThat(operator.metric("trtllm_build_queue_seconds_count", label)).isEqualTo(2);
    assertThat(operator.metric("trtllm_slurm_up", label)).isEqualTo(1);
    assertThat(operator.metric("trtllm_slurm_commands_total", label, "command=\"sbatch\""))
        .isEqualTo(2);
    assertThat(operator.metric("trtllm_slurm_logins_total", label)).isEqualTo(1);
    assertThat(operator.get("/metrics").body()).doesNotContain(good.name());
    assertThat(Stream.of("/healthz", "/readyz"))
        .allSatisfy(probe -> assertThat(operator.get(probe).statusCode()).isEqualTo(200));

    good.deleteAndWait();
    Sandbox.eventually("the gauge to fall")
        .until(() -> operator.metric("trtllm_builds", label) == 1);
    assertThat(operator.metric("trtllm_builds_finished_total", label)).isEqualTo(2);
  }

  @Test
  void explainDescribesAField() {
    Sandbox.eventually("the schema to be published")
        .untilAsserted(
            () ->
                assertThat(tenant.kubectl("explain", "trtllmbuild.spec.build.compileJobs").output())
                    .contains("Compilers to run at once"));
  }
}
