package dev.trtllm.operator.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.cli.core.Exit;
import dev.trtllm.operator.e2e.LoginNode;
import dev.trtllm.operator.e2e.Sandbox;
import dev.trtllm.operator.e2e.Tenant;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The plugin on a site with two login nodes. */
class PluginFailoverIT {
  private final Tenant tenant = Tenant.shared();
  private final Caller caller = Caller.in(tenant);
  private final String name = Sandbox.unique("site");
  private final LoginNode main = new LoginNode();
  private final LoginNode fallback = new LoginNode().beside(main, "127.0.0.2");
  private final String knownHosts = "[127.0.0.?]:" + main.port() + " " + LoginNode.hostKey();

  @BeforeEach
  void createTheCluster() {
    main.start();
    fallback.start();
    tenant.secret(
        name,
        Map.of(
            "ssh-privatekey", main.credentials().get("ssh-privatekey"), "known_hosts", knownHosts));
    tenant
        .cluster(
            name,
            "ssh: {host: 127.0.0.1, port: %d, secretName: %s, fallbackHosts: [127.0.0.2]}"
                .formatted(main.port(), name))
        .awaitReady();
  }

  @AfterEach
  void removeTheCluster() {
    tenant.cluster(name).resource().delete();
    main.close();
    fallback.close();
  }

  @Test
  void aFallbackHostServesWhenTheMainHostsKeyHasChanged() {
    main.close();
    main.with("HostKey " + main.newKey("reinstalled")).start();
    String script = caller.script("hello.sh", "echo hello");

    String job = caller.run("run", script, "--cluster", name).name();
    tenant.findJob(job).awaitSuccess();

    assertThat(caller.run("logs", job).succeeded().out()).isEqualTo("hello\n");
    assertThat(
            caller
                .run("logs", job, "--ssh-config", sshConfig(), "--ssh-user", Sandbox.USER)
                .succeeded()
                .out())
        .isEqualTo("hello\n");
    assertThat(caller.run("run", script, "--cluster", name, "--dry-run").succeeded().out())
        .contains("Slurm accepts it");
    fallback.close();
    assertThat(caller.run("logs", job).refusal(Exit.DENIED))
        .contains("127.0.0.1 presented", "has another");
  }

  @Test
  void aRejectedKeyIsNotOfferedToTheOtherHost() {
    Sandbox.write(main.path("authorized_keys"), "");

    assertThat(
            caller
                .run("run", caller.script("x.sh", "true"), "--cluster", name, "--dry-run")
                .refusal(Exit.DENIED))
        .contains("rejected the key");
    assertThat(fallback.logged("Connection from")).isZero();
  }

  @Test
  void connectingAgainKeepsTheFallbackHostsKey() {
    tenant.cluster(name).edit("ssh: {fallbackHosts: [127.0.0.2, 127.0.0.33]}");
    // The first moves the keys to the plugin's own Secret, and the second rewrites that.
    for (int i = 0; i < 2; i++) {
      assertThat(
              caller
                  .run(
                      "connect",
                      "127.0.0.1",
                      "--cluster",
                      name,
                      "--ssh-config",
                      sshConfig(),
                      "--yes")
                  .succeeded()
                  .err())
          .contains("fallback host 127.0.0.33 cannot be used")
          .doesNotContain("fallback host 127.0.0.2");
    }
    main.close();

    assertThat(
            caller
                .run("run", caller.script("hello.sh", "echo hello"), "--cluster", name, "--follow")
                .succeeded()
                .out())
        .isEqualTo("hello\n");
  }

  private String sshConfig() {
    return caller.sshConfig(
        "HostName %h\nPort " + main.port() + "\n",
        Path.of(Sandbox.variable("SANDBOX_SSH_KEY")),
        Sandbox.write(caller.home().resolve("known_hosts"), knownHosts + "\n"));
  }
}
