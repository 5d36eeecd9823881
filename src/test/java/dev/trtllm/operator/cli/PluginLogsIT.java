package dev.trtllm.operator.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.cli.core.Exit;
import dev.trtllm.operator.e2e.ClusterHandle;
import dev.trtllm.operator.e2e.Sandbox;
import dev.trtllm.operator.e2e.Tenant;
import dev.trtllm.operator.e2e.Wire;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** {@code logs}. */
class PluginLogsIT {
  private final Tenant tenant = Tenant.shared();
  private final Caller caller = Caller.in(tenant);

  @Test
  void followingWaitsForThePendingJobAndLosesNothingWhenTheConnectionDrops() throws IOException {
    String cluster = Sandbox.unique("relayed");
    Path gate = caller.home().resolve("gate");
    try (Wire wire = new Wire()) {
      ClusterHandle handle = tenant.cluster(cluster, wire.sshFor(tenant));
      String name =
          caller
              .run(
                  "run",
                  caller.script(
                      "two.sh",
                      "echo before; until [[ -e " + gate + " ]]; do sleep 0.2; done; printf after"),
                  "--cluster",
                  cluster,
                  "--hold")
              .name();
      tenant.findJob(name).awaitReason("Held");

      try (Caller.Started logs = caller.start("logs", name, "-f");
          Caller.Started once = caller.start("logs", name)) {
        logs.awaitErr("job/" + name + ": ");
        once.awaitErr("job/" + name + ": ");
        caller.run("release", name).succeeded();
        logs.awaitOut("before");
        once.result().succeeded();
        wire.cut();
        logs.awaitErr("Reconnecting");
        Sandbox.write(gate, "");
        assertThat(logs.result().succeeded().out()).isEqualTo("before\nafter");
      }
      handle.resource().delete();
    }
  }

  @Test
  void aTaskOfAnArrayIsChosenByIndexAndStream() {
    String script =
        caller.script(
            "sweep.sh",
            "#SBATCH --output=out-%j.log --error=err-%A-%2a.log\n"
                + "seq 5; echo \"out $SLURM_ARRAY_TASK_ID\"; echo \"err $SLURM_ARRAY_TASK_ID\""
                + " >&2");
    String name = Sandbox.unique("sweep");
    assertThat(
            caller
                .run("run", script, "--name", name, "--array", "3,4", "--follow")
                .succeeded()
                .err())
        .contains("--index");

    assertThat(caller.run("logs", name, "--index", "3", "--tail", "2").succeeded().out())
        .isEqualTo("5\nout 3\n");
    assertThat(caller.run("logs", name, "--index", "4", "--stderr").succeeded().out())
        .isEqualTo("err 4\n");
    assertThat(caller.run("logs", name).refusal(Exit.USAGE)).contains("--index");
    assertThat(caller.run("logs", name, "--index", "9").refusal(Exit.NOT_FOUND))
        .contains("with tasks 3");
  }

  @Test
  void stepsAreFollowedInTurnAndCanBeChosen() {
    String name = Sandbox.unique("steps");
    String both =
        caller
            .run(
                "run",
                "--name",
                name,
                "--git",
                Sandbox.variable("SANDBOX_GIT_URL"),
                "--set",
                "source.git.secretName=" + token(),
                "--runtime",
                "none",
                "--gpus",
                "0",
                "--set",
                "build.skipWheel=true",
                "--follow")
            .succeeded()
            .out();

    List<String> logs =
        tenant.findBuild(name).status().jobs().stream()
            .map(job -> Sandbox.read(Path.of(job.logPath())))
            .toList();
    assertThat(logs).hasSize(2).doesNotContain("");
    assertThat(both).isEqualTo(String.join("", logs));
    assertThat(caller.run("logs", name).succeeded().out()).isEqualTo(logs.get(1));
    assertThat(
            caller.run("logs", name, "--step", "fetch", "--attempt", "1", "-f").succeeded().out())
        .isEqualTo(logs.get(0));
    assertThat(caller.run("logs", name, "--attempt", "2").refusal(Exit.NOT_FOUND))
        .contains("Fetch attempt 1, Compile attempt 1");
  }

  @Test
  void aTerminalGetsNoControlSequenceFromALogAndAPipeGetsEveryByte() throws IOException {
    String name =
        caller
            .run(
                "run",
                caller.script("noisy.sh", "printf '\\033]0;title\\007a\\033[2Jb\\n10%%\\r99%%\\n'"))
            .name();
    RunStatus status = tenant.findJob(name).awaitSuccess();

    assertThat(caller.onTerminal("").run("logs", name).succeeded().out()).isEqualTo("ab\n99%\n");
    assertThat(caller.run("logs", name).succeeded().out())
        .isEqualTo("\u001b]0;title\u0007a\u001b[2Jb\n10%\r99%\n");

    Files.delete(Path.of(status.logPath()));
    assertThat(caller.run("logs", name).refusal(Exit.NOT_FOUND)).contains(status.logPath());
  }

  @Test
  void someoneWhoMayNotReadTheSecretLogsInWithTheirOwnKey() {
    String name = caller.run("run", caller.script("hello.sh", "echo hello")).name();
    Caller reader = caller.asReader();
    Path key = Path.of(Sandbox.variable("SANDBOX_SSH_KEY"));
    tenant.findJob(name).awaitSuccess();

    Caller.Result result =
        reader
            .run(
                "logs",
                name,
                "--ssh-config",
                reader.sshConfig("", key, Path.of(Sandbox.variable("SANDBOX_KNOWN_HOSTS"))))
            .succeeded();

    assertThat(result.out()).isEqualTo("hello\n");
    assertThat(result.err()).contains("your own ssh");
    assertThat(
            reader
                .run(
                    "logs",
                    name,
                    "--ssh-config",
                    reader.sshConfig("", key, reader.home().resolve("no_hosts")))
                .refusal(Exit.DENIED))
        .contains("Host key verification failed");
    assertThat(reader.run("rerun", name).refusal(Exit.DENIED)).contains("cannot create");
    assertThat(reader.run("doctor").succeeded().out())
        .containsPattern("Secret +unchecked")
        .containsPattern("Ready +ok");
  }

  private String token() {
    String name = Sandbox.unique("token");
    tenant.secret(name, Map.of("token", Sandbox.variable("SANDBOX_GIT_TOKEN")));
    return name;
  }
}
