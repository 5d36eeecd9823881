package dev.trtllm.operator.cli.core;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.trtllm.operator.api.SlurmCluster;
import dev.trtllm.operator.ssh.Command;
import dev.trtllm.operator.ssh.InProcessServer;
import dev.trtllm.operator.ssh.Login;
import dev.trtllm.operator.ssh.ShellException;
import dev.trtllm.operator.text.Script;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import picocli.CommandLine;

/** The caller's own OpenSSH, on a cluster that is known to have a second factor. */
@Timeout(value = 3, unit = TimeUnit.MINUTES)
class OwnLoginIT {
  @TempDir Path home;

  @Test
  void aLostConnectionIsNotDialledAgain() throws Exception {
    try (InProcessServer site = new InProcessServer(home)) {
      OwnLogin dial = dial(site.login());
      dial.open().close();
      try (Logins.Line line = dial.open()) {
        assertThat(site.server.getActiveSessions()).hasSize(1);
        site.server.getActiveSessions().get(0).close(true).await();
        assertThatThrownBy(() -> line.shell().run(new Command(new Script(":"))))
            .isInstanceOf(ShellException.class);
      }

      assertThatThrownBy(dial::open).hasMessageContaining("Run the command again");
    }
  }

  private OwnLogin dial(Login login) throws IOException {
    Path key = Files.writeString(home.resolve("key"), login.credentials().privateKey());
    Files.setPosixFilePermissions(key, PosixFilePermissions.fromString("rw-------"));
    Path known = Files.writeString(home.resolve("known"), login.credentials().knownHosts() + "\n");
    Path config =
        Files.writeString(
            home.resolve("config"),
            "IdentityAgent none\nIdentityFile %s\nUserKnownHostsFile %s\n".formatted(key, known));
    SlurmCluster cluster =
        new KubernetesSerialization()
            .unmarshal(
                "spec: {workDir: /work, ssh: {host: 127.0.0.1, port: %d, user: alice, secretName: ssh}}\nstatus: {secondFactor: true}"
                    .formatted(login.port()),
                SlurmCluster.class);
    PrintStream screen = new PrintStream(OutputStream.nullOutputStream());
    return new OwnLogin(
        cluster,
        CommandLine.populateCommand(new LoginFlags(), "--ssh-config", config.toString()),
        new Terminal(
            InputStream.nullInputStream(),
            screen,
            screen,
            Set.of(Terminal.Channel.values()),
            Map.of("HOME", home.toString())));
  }
}
