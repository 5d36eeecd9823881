package dev.trtllm.operator.cli.core;

import dev.trtllm.operator.api.SlurmCluster;
import dev.trtllm.operator.site.SiteSettings;
import dev.trtllm.operator.slurm.SlurmCommands;
import dev.trtllm.operator.ssh.Connection;
import dev.trtllm.operator.ssh.Login;
import dev.trtllm.operator.ssh.LoginException;
import dev.trtllm.operator.ssh.Shell;
import io.fabric8.kubernetes.client.KubernetesClientException;
import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** Ways for the plugin to get a shell on a SlurmCluster's login node. */
public final class Logins {
  public static final Duration TIMEOUT = Duration.ofSeconds(60);

  private Logins() {}

  /** A shell, and the connection to close after it. */
  public record Line(Shell shell, Closeable connection) implements Closeable {
    @Override
    public void close() throws IOException {
      connection.close();
    }
  }

  /** Logs in, or throws a {@link Problem}. */
  public interface Dial {
    Line open() throws InterruptedException;
  }

  /** As the operator does: the next login node is tried only if this one is away. */
  public static Connection open(SiteSettings.Access access) {
    List<Problem> refusals = new ArrayList<>();
    for (Login login : access.route().logins()) {
      try {
        return Connection.open(login, access.route().jump(), access.setup(), TIMEOUT);
      } catch (LoginException e) {
        Problem refusal = Problem.of(e);
        if (refusal.exit() != Exit.UNREACHABLE) {
          throw refusal;
        }
        refusals.add(refusal);
      }
    }
    throw refusals.get(0);
  }

  /** Each command has half the shell's time, so that a slow one does not end the connection. */
  public static SlurmCommands slurm(Shell shell) {
    return new SlurmCommands(shell, TIMEOUT.dividedBy(2), (command, ok) -> {}, "");
  }

  /** With the cluster's Secret if the caller may read it, else as the caller. */
  public static Dial forReading(
      KubeApi kube, String clusterName, LoginFlags flags, Terminal terminal) {
    SlurmCluster cluster = kube.cluster(clusterName);
    if (!flags.insistsOnOwnLogin()) {
      try {
        SiteSettings.Access access = kube.settings(cluster).access();
        return () -> {
          Connection connection = open(access);
          return new Line(connection.firstShell(), connection);
        };
      } catch (KubernetesClientException e) {
        if (!ApiProblems.isForbidden(e)) {
          throw e;
        }
        terminal.tell(
            "You may not read the Secret of SlurmCluster "
                + clusterName
                + ", so your own ssh logs in.");
      }
    }
    return () ->
        OpenSshLogin.open(OpenSshLogin.command(cluster.getSpec(), flags, terminal.canAsk()));
  }
}
