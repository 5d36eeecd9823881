package dev.trtllm.operator.cli;

import static dev.trtllm.operator.e2e.LoginNode.CODES;
import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.Phase;
import dev.trtllm.operator.cli.core.Exit;
import dev.trtllm.operator.e2e.ClusterHandle;
import dev.trtllm.operator.e2e.LoginNode;
import dev.trtllm.operator.e2e.OperatorProcess;
import dev.trtllm.operator.e2e.Program;
import dev.trtllm.operator.e2e.RunHandle;
import dev.trtllm.operator.e2e.Sandbox;
import dev.trtllm.operator.e2e.Tenant;
import java.io.IOException;
import java.io.PipedInputStream;
import java.io.PipedOutputStream;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** A site with a second factor: OpenSSH and PAM with pam_oath. */
class PluginLoginIT {
  private static final Path KEY = Path.of(Sandbox.variable("SANDBOX_SSH_KEY"));
  private static final String ACCEPTED = "Accepted keyboard-interactive";
  private static final String PROMPTED = "Postponed keyboard-interactive for";

  private final LoginNode node = new LoginNode().askingForCodes().start();

  @AfterEach
  void stop() {
    node.file("gate", "").close();
  }

  @Test
  void oneCodeServesEveryRunAndAfterARestartNobodyIsPromptedUntilTheyAsk() {
    Tenant tenant = Tenant.create("login", node.spec("slurm-ssh"));
    tenant.secret("slurm-ssh", node.credentials());
    ClusterHandle cluster = tenant.cluster("default");
    Caller caller = Caller.in(tenant);
    String gated =
        "script: |\n  #!/bin/bash\n  until [[ -e %s ]]; do sleep 0.2; done; echo ran >>%s; exit "
            .formatted(node.path("gate"), node.path("ledger"));
    RunHandle good = tenant.job(gated + 0);
    RunHandle bad = tenant.job(gated + 3);

    try (OperatorProcess operator = OperatorProcess.start(tenant)) {
      assertThat(cluster.awaitReason("SecondFactorRequired").message())
          .contains("`kubectl trtllm login -n " + tenant.namespace() + "`");
      good.awaitReason("ClusterNotReady");
      bad.awaitReason("ClusterNotReady");
      assertThat(operator.metric("trtllm_slurm_login_required")).isOne();
      assertThat(operator.metric("trtllm_slurm_logins_total")).isZero();

      Caller.Result login = caller.piping(CODES.get(0) + "\r\n").run("login").succeeded();

      assertThat(login.err()).contains("One-time password");
      assertThat(login.out()).isEqualTo("default is Ready. 2 runs were waiting.\n");
      good.awaitPhase(Phase.RUNNING);
      bad.awaitPhase(Phase.RUNNING);
      assertThat(operator.metric("trtllm_slurm_login_required")).isZero();
      assertThat(caller.run("login").succeeded().out()).contains("needed no answer");
      assertThat(node.logged(ACCEPTED)).isOne();
      assertThat(
              operator.log()
                  + tenant.kubectl("get", "trtllmcluster,events,secrets", "-o", "yaml").output())
          .contains("SecondFactorRequired")
          .doesNotContain(CODES.get(0), "default-login");
    }

    try (OperatorProcess operator = OperatorProcess.start(tenant)) {
      cluster.awaitReason("SecondFactorRequired");
      assertThat(good.awaitReason("ClusterNotReady").phase()).isEqualTo(Phase.RUNNING);
      node.file("gate", "");
      Sandbox.eventually("the jobs' end")
          .until(() -> Sandbox.read(node.path("ledger")).lines().count() == 2);
      assertThat(node.logged(PROMPTED)).isOne();

      assertThat(
              caller.piping(CODES.get(0) + "\n" + CODES.get(1)).run("login").refusal(Exit.DENIED))
          .contains("did not accept the answer");
      caller.piping(CODES.get(1)).run("login").succeeded();

      good.awaitSuccess();
      assertThat(bad.awaitFailure("NonZeroExit").jobs())
          .singleElement()
          .extracting(JobStatus::exitCode)
          .isEqualTo(3);
      assertThat(Sandbox.read(node.path("ledger"))).hasLineCount(2);
      assertThat(node.logged(ACCEPTED)).isEqualTo(2);
    }
  }

  @Test
  void connectAsksOnceAndTheConnectionLastsUntilItsTimeIsUp() throws IOException {
    Tenant tenant = Tenant.shared();
    Caller caller = Caller.in(tenant);
    String name = Sandbox.unique("site");
    ClusterHandle cluster = tenant.cluster(name);
    Path known =
        Sandbox.write(
            caller.home().resolve("known_hosts"), "login.example.org " + LoginNode.hostKey());
    String config =
        caller.sshConfig(
            "Host site\n  Port %d\n  HostKeyAlias login.example.org\n  ControlPath %s/%s\n"
                .formatted(node.port(), Sandbox.DIRECTORY, name),
            KEY,
            known);
    try {
      caller
          .piping(CODES.get(0) + "\n")
          .run(
              "connect",
              "site",
              "--cluster",
              name,
              "--ssh-config",
              config,
              "--yes",
              "--work-dir",
              tenant.workDir(name).toString())
          .succeeded();
      assertThat(cluster.resource().get().getSpec().ssh().hostKeyAlias())
          .isEqualTo("login.example.org");

      cluster.edit("setup: PATH=/usr/bin:/bin");
      cluster.awaitReason("SlurmNotFound");
      cluster.edit("setup: echo No more; exit");
      assertThat(cluster.awaitReason("ShellUnavailable").message()).contains("bash did not start");
      cluster.edit("setup: export GREETING=hello");
      cluster.awaitReady();
      String job = Sandbox.unique("job");
      tenant
          .namedJob(job, "clusterName: " + name, "script: \"#!/bin/bash\\necho $GREETING\"")
          .awaitSuccess();
      assertThat(node.logged(ACCEPTED)).isOne();

      assertThat(caller.run("logs", job, "--ssh-config", config).refusal(Exit.DENIED))
          .contains("no terminal");
      Path two =
          Sandbox.write(
              caller.home().resolve("two.yaml"),
              "{apiVersion: trtllm-operator.dev/v1alpha1, kind: SlurmJob, metadata: {generateName: dry-}, spec: {clusterName: %s, script: \"#!/bin/bash\\necho $GREETING\"}}\n---\n"
                  .formatted(name)
                  .repeat(2));
      caller
          .onTerminal(CODES.get(1) + "\n")
          .run("run", "-f", two.toString(), "--dry-run", "--ssh-config", config)
          .succeeded();
      assertThat(
              caller
                  .onTerminal(CODES.get(2) + "\n")
                  .run("run", "-f", two.toString(), "--follow", "--ssh-config", config)
                  .succeeded()
                  .out())
          .containsPattern("(?s)hello.*hello");
      Process master = shareConnection(caller, config, CODES.get(3));
      try {
        assertThat(caller.run("logs", job, "--ssh-config", config).succeeded().out())
            .contains("hello");
        assertThat(caller.run("doctor", "--cluster", name, "--ssh-config", config).out())
            .contains("over your shared connection", "is writable");
        caller.run("capacity", "--cluster", name, "--ssh-config", config).succeeded();
      } finally {
        master.destroy();
      }
      assertThat(node.logged(PROMPTED)).isEqualTo(4);

      cluster.edit("ssh: {maxLoginDuration: '00:00:01'}");
      assertThat(cluster.awaitReason("SecondFactorRequired").message())
          .contains("maxLoginDuration");
      cluster.edit("ssh: {maxLoginDuration: 12h}");
      secondPersonWaitsForTheFirst(caller, name);
      caller.piping(CODES.get(4)).run("login", "--cluster", name).succeeded();
      assertThat(cluster.awaitReason("Connected").message()).contains("The login ends at");
      assertThat(node.logged("PAM: Authentication failure")).isZero();

      node.close();
      assertThat(cluster.awaitReason("SecondFactorRequired").message()).contains("was lost");
    } finally {
      cluster.resource().delete();
    }
  }

  private static void secondPersonWaitsForTheFirst(Caller caller, String name) throws IOException {
    try (PipedOutputStream keyboard = new PipedOutputStream();
        Caller.Started first =
            caller.start(new PipedInputStream(keyboard), "login", "--cluster", name)) {
      first.awaitErr("One-time password");
      assertThat(caller.piping(CODES.get(4)).run("login", "--cluster", name).refusal(Exit.FAILED))
          .contains("Someone else is logging in");
      keyboard.close();
      assertThat(first.result().refusal(Exit.USAGE)).contains("no answer was sent");
    }
  }

  private static Process shareConnection(Caller caller, String config, String code)
      throws IOException {
    Path askpass = Path.of(caller.script("askpass", "echo " + code));
    assertThat(askpass.toFile().setExecutable(true)).isTrue();
    ProcessBuilder ssh = new ProcessBuilder("ssh", "-F", config, "-M", "-N", "site");
    ssh.environment()
        .putAll(Map.of("SSH_ASKPASS", askpass.toString(), "SSH_ASKPASS_REQUIRE", "force"));
    Process master = ssh.start();
    Sandbox.eventually("the shared connection")
        .until(() -> Program.run("ssh", "-F", config, "-O", "check", "site").status() == 0);
    return master;
  }
}
