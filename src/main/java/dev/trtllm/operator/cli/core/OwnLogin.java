package dev.trtllm.operator.cli.core;

import static java.util.Objects.requireNonNull;

import dev.trtllm.operator.api.SlurmCluster;
import dev.trtllm.operator.api.SlurmClusterSpec;
import dev.trtllm.operator.ssh.LoginException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Logs in as the caller, with their own ssh. On a site with a second factor, this takes their
 * shared connection, or else opens one that lasts as long as the command.
 */
final class OwnLogin implements Logins.Dial {
  private final SlurmCluster cluster;
  private final LoginFlags flags;
  private final Terminal terminal;
  private @Nullable Path socket;

  OwnLogin(SlurmCluster cluster, LoginFlags flags, Terminal terminal) {
    OpenSshLogin.requireValid(cluster.getSpec());
    this.cluster = cluster;
    this.flags = flags;
    this.terminal = terminal;
  }

  @Override
  public Logins.Line open() throws LoginException, InterruptedException {
    SlurmClusterSpec spec = cluster.getSpec();
    if (!Logins.hasSecondFactor(cluster)) {
      return OpenSshLogin.open(spec, flags, terminal.canAsk(), List.of());
    }
    Optional<SharedConnection> shared =
        SharedConnection.find(spec.ssh(), flags.user, flags.config(), terminal);
    if (shared.isPresent()) {
      return shared.get().open("");
    }
    if (socket != null && !isOpen(socket)) {
      // BatchMode does not reach the ssh for a jump host, which would ask or push again.
      throw needsPerson(null);
    }
    boolean mayAsk = terminal.canAsk() && socket == null;
    if (mayAsk) {
      socket = newSocket();
    }
    try {
      // The time limit is for a plugin that is killed before it can end the connection.
      return OpenSshLogin.open(
          spec,
          flags,
          mayAsk,
          socket == null
              ? List.of()
              : List.of(
                  "-S", socket.toString(), "-o", "ControlMaster=auto", "-o", "ControlPersist=1h"));
    } catch (LoginException e) {
      if (mayAsk || e.kind() != LoginException.Kind.KEY_REJECTED) {
        throw e;
      }
      throw needsPerson(e);
    }
  }

  private LoginException needsPerson(@Nullable Throwable cause) {
    return new LoginException(
        LoginException.Kind.SECOND_FACTOR_REQUIRED,
        "%s asks for a second factor. Run the command again on a terminal, or first open a shared connection with ssh's ControlPersist."
            .formatted(cluster.getSpec().ssh().host()),
        cause);
  }

  private static boolean isOpen(Path socket) throws InterruptedException {
    try {
      return control(socket, "check").status() == 0;
    } catch (IOException e) {
      return false;
    }
  }

  private static OpenSsh.Answer control(Path socket, String order)
      throws IOException, InterruptedException {
    return OpenSsh.ask(
        List.of("ssh", "-F", "none", "-S", socket.toString(), "-O", order, "unused"));
  }

  private static Path newSocket() {
    try {
      Path path = Files.createTempDirectory("trtllm").resolve("ssh");
      Runtime.getRuntime().addShutdownHook(new Thread(() -> hangUp(path)));
      return path;
    } catch (IOException e) {
      throw new Problem(
          Exit.FAILED, "Cannot create a temporary directory: " + Problem.why(e) + ".");
    }
  }

  private static void hangUp(Path socket) {
    try {
      control(socket, "exit");
      Files.deleteIfExists(socket);
      Files.deleteIfExists(requireNonNull(socket.getParent()));
    } catch (IOException | InterruptedException | Problem e) {
      // The plugin is exiting, and ControlPersist ends the connection in time.
    }
  }
}
