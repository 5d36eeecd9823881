package dev.trtllm.operator.site;

import static java.util.Objects.requireNonNull;

import dev.trtllm.operator.remote.RemoteWorkDir;
import dev.trtllm.operator.remote.ServedFiles;
import dev.trtllm.operator.remote.WorkDir;
import dev.trtllm.operator.slurm.ClusterInventory;
import dev.trtllm.operator.slurm.SlurmCommands;
import dev.trtllm.operator.slurm.SlurmConfig;
import dev.trtllm.operator.ssh.Command;
import dev.trtllm.operator.ssh.Connection;
import dev.trtllm.operator.ssh.Shell;
import dev.trtllm.operator.ssh.ShellException;
import dev.trtllm.operator.text.Printable;
import dev.trtllm.operator.text.Script;
import dev.trtllm.operator.tracker.ClusterClient;
import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.time.InstantSource;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One connection, and what it was found to lead to. */
final class SiteConnection implements Closeable {
  private static final Script NOTHING = new Script(":");

  private final Connection connection;
  private final SiteSettings settings;
  private final SiteListener listener;
  private final Duration slurmTimeout;
  private final WorkDir watchedFiles;
  private final WorkDir submittedFiles;
  private final ServedFiles servedFiles;
  private volatile @Nullable SlurmConfig config;

  /** What a probe found. Without a config, nothing can be asked over this link. */
  record Findings(@Nullable SlurmConfig config, @Nullable SiteProblem trouble) {}

  SiteConnection(
      Connection connection, SiteSettings settings, SiteListener listener, Duration slurmTimeout) {
    this.connection = connection;
    this.settings = settings;
    this.listener = listener;
    this.slurmTimeout = slurmTimeout;
    this.watchedFiles = files(connection.firstShell(), settings, slurmTimeout);
    this.submittedFiles = files(connection.secondShell(), settings, slurmTimeout);
    this.servedFiles = new ServedFiles(connection);
  }

  private static WorkDir files(Shell shell, SiteSettings settings, Duration timeout) {
    return new RemoteWorkDir(
        shell, settings.workDir(), settings.markers(), timeout, InstantSource.system());
  }

  boolean serves(SiteSettings wanted) {
    return settings.access().equals(wanted.access());
  }

  SiteSettings settings() {
    return settings;
  }

  Connection connection() {
    return connection;
  }

  /**
   * Traffic on a session, which unlike SSH's keep-alives also counts against sshd's ChannelTimeout.
   */
  void keepAlive() throws ShellException {
    connection.firstShell().run(new Command(NOTHING));
  }

  boolean isAlive() {
    return connection.isAlive();
  }

  /** Empty until this very connection has said which cluster it leads to. */
  Optional<ClusterClient> forWatching() {
    return cluster(connection.firstShell(), watchedFiles);
  }

  Optional<ClusterClient> forSubmitting() {
    return cluster(connection.secondShell(), submittedFiles);
  }

  /** Logs can be read while Slurm is down, and its name is then empty. */
  SiteFiles forFiles() {
    String name = Optional.ofNullable(config).map(SlurmConfig::clusterName).orElse("");
    return new SiteFiles(
        servedFiles, connection.thirdShell(), slurm(connection.thirdShell(), name), name);
  }

  /** Empty also where the connection was lost before it could tell. */
  Optional<SiteProblem> lacksSlurm() {
    try {
      return lacksSlurm(Probe.run(connection.firstShell(), settings));
    } catch (ShellException e) {
      return Optional.empty();
    }
  }

  Findings probe() throws IOException {
    Probe found = Probe.run(connection.firstShell(), settings);
    Optional<SiteProblem> lack = lacksSlurm(found);
    if (lack.isPresent()) {
      return new Findings(null, lack.get());
    }
    SlurmConfig answer = slurm(connection.firstShell(), "").config();
    config =
        new SlurmConfig(
            answer.clusterName(),
            answer.version(),
            answer.accounting() && found.hasSacct(),
            answer.maxArraySize());
    String unwritable = found.unwritable();
    return new Findings(
        config,
        unwritable == null
            ? null
            : new SiteProblem(
                "WorkDirNotWritable",
                "%s cannot write to %s: %s. Fix that on the cluster, or delete this SlurmCluster and create it with another workDir."
                    .formatted(connection.login().user(), settings.workDir(), unwritable),
                true));
  }

  ClusterInventory inventory() throws ShellException {
    SlurmConfig known = requireNonNull(config);
    return slurm(connection.firstShell(), known.clusterName())
        .inventory(connection.login().user(), known.accounting());
  }

  @Override
  public void close() {
    connection.close();
  }

  private Optional<SiteProblem> lacksSlurm(Probe found) {
    if (found.missing() == null) {
      return Optional.empty();
    }
    String said = connection.greeting();
    return Optional.of(
        new SiteProblem(
            "SlurmNotFound",
            "%s is not on the PATH of %s (%s). Put what makes it so in spec.setup, such as `module load slurm`.%s"
                .formatted(
                    found.missing(),
                    connection.login(),
                    Printable.clip(found.path(), 300),
                    said.isEmpty() ? "" : " The shell said: " + said),
            true));
  }

  private Optional<ClusterClient> cluster(Shell shell, WorkDir files) {
    return Optional.ofNullable(config)
        .filter(known -> isAlive())
        .map(
            known ->
                new ClusterClient(
                    known.clusterName(),
                    known.accounting(),
                    slurm(shell, known.clusterName()),
                    files));
  }

  private SlurmCommands slurm(Shell shell, String cluster) {
    return new SlurmCommands(shell, slurmTimeout, listener, cluster);
  }
}
