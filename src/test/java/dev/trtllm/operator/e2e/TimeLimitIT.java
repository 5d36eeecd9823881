package dev.trtllm.operator.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.api.RunStatus;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Slurm checks time limits twice a minute, so all that needs a real one shares one wait. */
class TimeLimitIT {
  @Test
  void theTimeLimitFailsABuildCopiesStagedOutputsBackAndLeavesNoContainer() {
    Tenant tenant = Tenant.shared();
    Workspace space = Workspace.create();
    Path project = Sandbox.write(space.root().resolve("project/input"), "data").getParent();
    RunHandle build = tenant.build(space.build(), space.gated());
    RunHandle docker = tenant.job(Containers.STUBBORN);
    RunHandle staged =
        tenant.job(
            "workingDir: " + project,
            "stage: {outputs: ['*.out']}",
            "command: [bash, -c, 'cp input partial.out; echo started; sleep 600']");
    build.until(
        "halfway",
        status ->
            status.progress() != null && status.progress().summary().matches("Compiling 5\\d%"));
    String dockerId = Containers.awaitStart(docker);
    staged.until("started", status -> staged.log().contains("started"));
    assertThat(project.resolve("partial.out")).doesNotExist();

    for (RunHandle run : List.of(build, docker, staged)) {
      Program.output("scontrol", "update", "JobId=" + run.status().jobId(), "EndTime=now+2");
    }

    RunStatus status = build.awaitFailure("TimeLimit");
    assertThat(status.failure().hint()).contains("slurm.timeLimit", "-j 1");
    assertThat(status.failure().excerpt()).contains("DUE TO TIME LIMIT");
    assertThat(status.jobs()).hasSize(1);
    staged.awaitFailure("TimeLimit");
    assertThat(project.resolve("partial.out")).hasContent("data");
    docker.awaitFailure("TimeLimit");
    Containers.awaitNone(dockerId);
  }
}
