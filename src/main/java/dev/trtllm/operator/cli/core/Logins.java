package dev.trtllm.operator.cli.core;

import dev.trtllm.operator.api.SlurmCluster;
import dev.trtllm.operator.site.SiteSettings;
import dev.trtllm.operator.slurm.SlurmCommands;
import dev.trtllm.operator.ssh.Command;
import dev.trtllm.operator.ssh.Connection;
import dev.trtllm.operator.ssh.Failover;
import dev.trtllm.operator.ssh.FramedShell;
import dev.trtllm.operator.ssh.LoginException;
import dev.trtllm.operator.ssh.RemoteProcess;
import dev.trtllm.operator.ssh.Route;
import dev.trtllm.operator.ssh.Shell;
import dev.trtllm.operator.ssh.StreamedScript;
import io.fabric8.kubernetes.client.KubernetesClientException;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Ways for the plugin to get a shell on a SlurmCluster's login node. */
public final class Logins {
  public static final Duration TIMEOUT = Duration.ofSeconds(60);

  private Logins() {}

  /**
   * A shell, and how to end its connection.
   *
   * @param account who is logged in where, for messages
   */
  public record Line(
      Shell shell, Runnable hangUp, String account, Starter starter, Streamer streamer)
      implements Closeable {
    Line(Connection connection) {
      this(
          connection.firstShell(),
          connection::close,
          connection.login().toString(),
          (script, pty) -> RemoteProcess.start(connection, script, pty),
          connection::streamFromShell);
    }

    @Override
    public void close() {
      hangUp.run();
    }
  }

  /** Starts a script on the same login in place of its shell, which is of no use afterwards. */
  public interface Starter {
    /** With a {@code pty}, the caller's own ssh takes over their terminal, and has no streams. */
    Process start(StreamedScript script, RemoteProcess.@Nullable Pty pty) throws IOException;
  }

  /** Gives a last command to the shell itself, as {@link FramedShell#stream} does. */
  public interface Streamer {
    InputStream stream(Command last) throws IOException;
  }

  /** Logs in, again for each call. */
  public interface Dial {
    Line open() throws LoginException, InterruptedException;

    /** Ends a connection that was kept so as not to ask a person again. */
    default void close() {}
  }

  /** With the key alone. */
  public static Connection open(SiteSettings.Access access) throws LoginException {
    return Failover.open(
        access.route().logins(),
        login -> Connection.open(login, access.route().jump(), access.setup(), TIMEOUT));
  }

  /** Asks the caller whatever the site asks. */
  public static Connection open(Route route, String setup, Terminal terminal)
      throws LoginException {
    Connection connection =
        Connection.authenticate(route, setup, TIMEOUT, new TerminalPrompter(terminal));
    try {
      connection.startShell();
      return connection;
    } catch (LoginException e) {
      connection.close();
      throw e;
    }
  }

  /** As the cluster's own account, with its set-up, on a site with or without a second factor. */
  public static Line asAccount(
      SlurmCluster cluster, SiteSettings.Access access, SshConfigFlag config, Terminal terminal)
      throws LoginException, InterruptedException {
    return new AccountLogin(cluster, access, config, terminal, true).open();
  }

  /** Each command has half the shell's time, so that a slow one does not end the connection. */
  public static SlurmCommands slurm(Shell shell) {
    return new SlurmCommands(shell, TIMEOUT.dividedBy(2), (command, ok) -> {}, "");
  }

  /** With the cluster's Secret if the caller may read it, else as the caller. */
  static Dial forReading(KubeApi kube, String clusterName, LoginFlags flags, Terminal terminal) {
    return dial(kube, clusterName, flags, terminal, false);
  }

  /** The same, for Slurm's commands, which may need the cluster's set-up. */
  public static Dial forRunning(
      KubeApi kube, String clusterName, LoginFlags flags, Terminal terminal) {
    return dial(kube, clusterName, flags, terminal, true);
  }

  private static Dial dial(
      KubeApi kube, String clusterName, LoginFlags flags, Terminal terminal, boolean needsSetup) {
    SlurmCluster cluster = kube.cluster(clusterName);
    if (!flags.insistsOnOwnLogin()) {
      try {
        return new AccountLogin(
            cluster, kube.settings(cluster).access(), flags.config(), terminal, needsSetup);
      } catch (KubernetesClientException e) {
        if (!ApiProblems.isForbidden(e)) {
          throw e;
        }
        terminal.tell(
            "You may not read the Secret of SlurmCluster %s, so your own ssh logs in.%s"
                .formatted(
                    clusterName,
                    needsSetup || cluster.servesFiles()
                        ? ""
                        : " If it had serveFiles, logs and wheels would need no login."));
      }
    }
    return new OwnLogin(cluster, flags, terminal);
  }

  static boolean hasSecondFactor(SlurmCluster cluster) {
    return cluster.getStatus() != null && Boolean.TRUE.equals(cluster.getStatus().secondFactor());
  }
}
