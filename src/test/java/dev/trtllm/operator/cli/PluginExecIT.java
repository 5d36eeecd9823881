package dev.trtllm.operator.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.api.Phase;
import dev.trtllm.operator.cli.core.Exit;
import dev.trtllm.operator.e2e.LoginNode;
import dev.trtllm.operator.e2e.Program;
import dev.trtllm.operator.e2e.RunHandle;
import dev.trtllm.operator.e2e.Sandbox;
import dev.trtllm.operator.e2e.Tenant;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code exec}, beside jobs that wait until the test is over. */
@Tag("both-slurms")
class PluginExecIT {
  /** Leaves a file that only its own container has. */
  private static final String IN_CONTAINER =
      "command: [bash, -c, 'echo mine >/tmp/own; echo ready; sleep 600']";

  private static final String GIVEN =
      "env: [{name: GIVEN, value: a b}, {name: command, value: other}, {name: program, value:"
          + " other}]";

  private final Tenant tenant = Tenant.shared();
  private final Caller caller = Caller.in(tenant);
  private final List<RunHandle> jobs = new ArrayList<>();

  @AfterEach
  void cancel() {
    jobs.forEach(job -> job.edit("cancel: true"));
  }

  @Test
  void aCommandRunsOnTheChosenNodeWithItsStreamsAndItsExitCode() {
    RunHandle job =
        ready(
            "{script: 'echo ready; sleep 600', args: [x.sh],  slurm: {nodes: 2, cpusPerTask: 2,"
                + " extraArgs: [--gpus=2]}}",
            GIVEN);
    String name = job.name();
    String work = job.status().jobs().get(0).directory() + "/work";

    Caller.Result first =
        caller.run(
            "exec",
            name,
            "--",
            "bash",
            "-c",
            "echo $SLURMD_NODENAME $SLURM_JOB_ID $PWD $GIVEN $SLURM_GPUS_ON_NODE; printf '[%s]'"
                + " \"$@\"; echo oops >&2; cat; exit 42",
            "-",
            "it's $HOME",
            ":",
            "!\n");

    assertThat(first.out())
        .isEqualTo("node1 %s %s a b 1\n[it's $HOME][:][!\n]".formatted(job.status().jobId(), work));
    assertThat(first.err().lines().filter(line -> !line.endsWith("Exited with exit code 42")))
        .containsExactly("oops");
    assertThat(first.exit()).isEqualTo(42);
    String lines = "a line\n".repeat(50_000);
    assertThat(
            caller
                .piping(lines)
                .run(
                    "exec",
                    name,
                    "-i",
                    "--node",
                    "node2",
                    "--",
                    "sh",
                    "-c",
                    "echo $SLURMD_NODENAME $PWD; cat")
                .succeeded()
                .out())
        .isEqualTo("node2 " + work + "\n" + lines);
    assertThat(caller.run("exec", name, "--node", "node3", "--", "true").refusal(Exit.USAGE))
        .contains("node1, node2");
    assertThat(caller.run("__complete", "exec", "-n", tenant.namespace(), name, "--node", "").out())
        .isEqualTo("node1\nnode2\n:4\n");
    assertThat(caller.run("__complete", "download", "-n", tenant.namespace(), name, "").out())
        .isEqualTo(":4\n");

    String config =
        caller.sshConfig(
            "",
            Path.of(Sandbox.variable("SANDBOX_SSH_KEY")),
            Path.of(Sandbox.variable("SANDBOX_KNOWN_HOSTS")));
    try (Caller.Started own =
        caller.start(
            "exec",
            name,
            "--ssh-user",
            Sandbox.USER,
            "--ssh-config",
            config,
            "--",
            "sh",
            "-c",
            "echo began; sleep 600")) {
      own.awaitOut("began");
      assertThat(steps(job)).contains("trtllm-exec");
    }
    Sandbox.eventually("the interrupted command ends")
        .until(() -> !steps(job).contains("trtllm-exec"));
    assertThat(job.status().phase()).isEqualTo(Phase.RUNNING);
  }

  @Test
  void oneTaskOfAnArrayIsChosenThroughANoisyTcshWithOneSession() {
    try (LoginNode node =
        new LoginNode()
            .loginShell("tcsh")
            .with("MaxSessions 1")
            .file(".tcshrc", "echo welcome\n")
            .file(".profile", "echo motd; cat\n")
            .start()) {
      String cluster = Sandbox.unique("tcsh");
      tenant.secret(cluster, node.credentials());
      tenant.cluster(cluster, node.spec(cluster));
      execInArray(cluster);
    }
  }

  private void execInArray(String cluster) {
    RunHandle job =
        start(
            "clusterName: " + cluster,
            "{script: 'touch ready; sleep 600', array: {indices: 4-5, maxRunning: 1}}");
    Path ready = Path.of(job.awaitPhase(Phase.RUNNING).jobs().get(0).directory(), "work/ready");
    Sandbox.eventually("the first task").until(() -> Files.exists(ready));

    assertThat(
            caller
                .run("exec", job.name(), "--index", "4", "--", "printenv", "SLURM_ARRAY_TASK_ID")
                .succeeded()
                .out())
        .isEqualTo("4\n");
    assertThat(caller.run("exec", job.name(), "--index", "5", "--", "true").refusal(Exit.NOT_FOUND))
        .contains("_5 is PENDING");
    assertThat(caller.run("exec", job.name(), "--", "true").refusal(Exit.USAGE))
        .contains("(4-5) with --index");
    job.edit("cancel: true");
    job.awaitPhase(Phase.CANCELLED);
    assertThat(caller.run("exec", job.name(), "--index", "4", "--", "true").refusal(Exit.NOT_FOUND))
        .contains("it is Cancelled");
  }

  @ParameterizedTest
  @ValueSource(strings = {"Enroot", "Apptainer", "Docker"})
  void aShellJoinsTheJobsOwnContainer(String runtime) {
    String image = runtime.equals("Docker") ? "localhost/node2-only:1" : Sandbox.IMAGE;
    RunHandle job =
        ready(
            IN_CONTAINER,
            GIVEN,
            "{container: {runtime: %s, image: '%s'}, slurm: {nodeList: node2}}"
                .formatted(runtime, image));
    String look = "test -e /etc/sandbox-image && echo \"$(cat /tmp/own) $GIVEN ${PWD##*/}\"";

    assertThat(caller.run("exec", job.name(), "--", "bash", "-c", look).succeeded().out())
        .isEqualTo("mine a b work\n");
    Caller.Result shell =
        caller
            .onTerminal("test -t 0 && " + look + " && stty size; exit 7\n")
            .run("exec", job.name(), "-it");
    assertThat(shell.out()).contains("mine a b work\r", "24 80\r");
    assertThat(shell.exit()).isEqualTo(7);
    assertThat(caller.run("exec", job.name(), "--no-container", "--", "bash", "-c", look).exit())
        .isOne();
  }

  private RunHandle start(String... spec) {
    RunHandle job = tenant.job(spec);
    jobs.add(job);
    return job;
  }

  private RunHandle ready(String... spec) {
    RunHandle job = start(spec);
    job.until("ready", status -> job.log().contains("ready"));
    return job;
  }

  private static String steps(RunHandle job) {
    return Program.output("squeue", "--steps", "--jobs=" + job.status().jobId(), "--format=%j");
  }
}
