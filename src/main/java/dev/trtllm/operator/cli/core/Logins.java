package dev.trtllm.operator.cli.core;

import dev.trtllm.operator.api.SlurmCluster;
import dev.trtllm.operator.site.SiteSettings;
import dev.trtllm.operator.slurm.SlurmCommands;
import dev.trtllm.operator.ssh.Connection;
import dev.trtllm.operator.ssh.Failover;
import dev.trtllm.operator.ssh.LoginException;
import dev.trtllm.operator.ssh.Shell;
import io.fabric8.kubernetes.client.KubernetesClientException;
import java.io.Closeable;
import java.time.Duration;

/** Ways for the plugin to get a shell on a SlurmCluster's login node. */
public final class Logins {
  public static final Duration TIMEOUT = Duration.ofSeconds(60);

  private Logins() {}

  /** A shell, and the connection to close after it. */
  public record Line(Shell shell, Closeable connection) {}

  /** Logs in, again for each call. */
  public interface Dial {
    Line open() throws LoginException, InterruptedException;
  }

  public static Connection open(SiteSettings.Access access) throws LoginException {
    return Failover.open(
        access.route().logins(),
        login -> Connection.open(login, access.route().jump(), access.setup(), TIMEOUT));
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
            "You may not read the Secret of SlurmCluster %s, so your own ssh logs in."
                .formatted(clusterName));
      }
    }
    return () -> OpenSshLogin.open(cluster.getSpec(), flags, terminal.canAsk());
  }
}
