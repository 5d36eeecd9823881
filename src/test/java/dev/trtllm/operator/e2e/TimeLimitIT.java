package dev.trtllm.operator.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.RunStatus;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Slurm checks time limits twice a minute, so all that needs a real one shares one wait. */
class TimeLimitIT {
  @Test
  void theTimeLimitFailsABuildCopiesStagedOutputsBackAndLeavesNoContainer() {
    Tenant tenant = Tenant.shared();
    Workspace space = Workspace.create();
    Path project = Sandbox.write(space.root().resolve("project/input"), "data").getParent();
    RunHandle build = tenant.build(space.build(), space.gated());
    // Its time limit is the operator's, and its tree is a new copy each time, so only the cache
    // helps.
    String ownCache = Sandbox.unique("cache");
    tenant.cluster(ownCache, "");
    RunHandle untimed =
        tenant.build(
            space.build(),
            space.gated(),
            "{clusterName: %s, slurm: {timeLimit: null}}".formatted(ownCache),
            "source: {path: null, git: {url: 'file://%s'}}"
                .formatted(Sandbox.variable("SANDBOX_GIT_DIR")));
    RunHandle docker = tenant.job(Containers.STUBBORN);
    RunHandle staged =
        tenant.job(
            "workingDir: " + project,
            "stage: {outputs: ['*.out']}",
            "command: [bash, -c, 'cp input partial.out; echo started; sleep 600']");
    for (RunHandle run : List.of(build, untimed)) {
      run.until(
          "halfway",
          status ->
              status.progress() != null
                  && status.progress().summary().matches("Compiling [45]\\d%"));
    }
    String dockerId = Containers.awaitStart(docker);
    staged.until("started", status -> staged.log().contains("started"));
    assertThat(project.resolve("partial.out")).doesNotExist();

    for (RunHandle run : List.of(build, untimed, docker, staged)) {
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

    untimed.until("in its second attempt", later -> later.jobs().size() == 3);
    space.openGate();
    RunStatus resumed = untimed.awaitSuccess();
    assertThat(resumed.jobs())
        .extracting(JobStatus::outcome)
        .containsExactly("Succeeded", "TimeLimit", "Succeeded");
    assertThat(resumed.result().ccacheHitPercent()).isGreaterThan(40);
  }

  /** Slurm and srun each send one. Here a stand-in for cp sends both, to the task and to itself. */
  @ParameterizedTest
  @ValueSource(strings = {"kill $SLURM_TASK_PID; sleep 600", "true"})
  void noSigtermKeepsStagedOutputsFromBeingCopiedBack(String end) {
    Path root = Workspace.empty().root();
    Path project = Sandbox.write(root.resolve("project/input"), "data").getParent();
    Path cp =
        Sandbox.write(root.resolve("bin/cp"), "#!/bin/sh\nkill $PPID $$\nexec /bin/cp \"$@\"\n");
    assertThat(cp.toFile().setExecutable(true)).isTrue();

    Tenant.shared()
        .job(
            "workingDir: " + project,
            "stage: {outputs: ['*.out']}",
            "env: [{name: PATH, value: '%s:/usr/bin:/bin'}]".formatted(cp.getParent()),
            "command: [bash, -c, 'cat input >partial.out; %s']".formatted(end))
        .until("finished", RunStatus::hasFinished);

    assertThat(project.resolve("partial.out")).hasContent("data");
  }
}
