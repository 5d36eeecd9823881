package dev.trtllm.operator.ssh;

import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.e2e.LoginNode;
import dev.trtllm.operator.e2e.Program;
import dev.trtllm.operator.e2e.Sandbox;
import dev.trtllm.operator.text.Script;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.time.Duration;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Downloads share the connection that runs depend on, and must never cost them anything. */
class SessionsIT {
  private static final Command PID = new Command(new Script("printf %s $$"));

  private final LoginNode node = new LoginNode();

  @AfterEach
  void stop() {
    node.close();
  }

  @Test
  void aStreamThatIsReadLateDoesNotOverfillTheNext() throws IOException {
    try (Connection connection = open();
        InputStream early =
            connection.stream("head -c 3000000 /dev/zero; touch ~/written").orElseThrow()) {
      Sandbox.eventually("the end of its command").until(() -> Files.exists(node.path("written")));
      connection.firstShell().run(PID);

      try (InputStream stalled = connection.stream("head -c 30000000 /dev/zero").orElseThrow()) {
        assertThat(node.logged("Close session"))
            .as("so that sshd cannot give its id away")
            .isZero();
        assertThat(early.transferTo(OutputStream.nullOutputStream())).isEqualTo(3_000_000);
        assertThat(stalled.transferTo(OutputStream.nullOutputStream())).isEqualTo(30_000_000);
      }

      assertThat(connection.isAlive()).isTrue();
    }
  }

  @Test
  void aThirdShellThatCannotStartLeavesTheOthers() throws IOException {
    try (Connection connection = open()) {
      String second = connection.secondShell().run(PID).stdout();
      node.file(".profile", "exit\n");

      assertThat(connection.thirdShell().run(PID).stdout()).isEqualTo(second);
      assertThat(connection.stream("echo never")).isEmpty();
      assertThat(connection.firstShell().run(PID).ok()).isTrue();
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {3, 4})
  void aWatchingShellThatMustBeReplacedGetsTheSessionOfADownload(int sessions) throws IOException {
    node.with("MaxSessions " + sessions);
    try (Connection connection = open()) {
      assertThat(connection.stream("cat /dev/zero").isPresent()).isEqualTo(sessions == 4);
      // A stopped shell keeps its session, as one on a hung disk does.
      String hung = connection.firstShell().run(PID).stdout();
      Program.output("sh", "-c", "kill -STOP " + hung);
      connection.restartShells("");

      assertThat(connection.firstShell().run(PID).stdout()).isNotEqualTo(hung);
    }
  }

  private Connection open() throws LoginException {
    node.start();
    Credentials credentials =
        new Credentials(
            "Secret ssh", node.credentials().get("ssh-privatekey"), null, null, node.knownHosts());
    return Connection.open(
        new Login(node.address(), node.port(), Sandbox.USER, credentials),
        null,
        "",
        Duration.ofMinutes(2));
  }
}
