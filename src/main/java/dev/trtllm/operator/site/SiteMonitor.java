package dev.trtllm.operator.site;

import dev.trtllm.operator.remote.WorkDirException;
import dev.trtllm.operator.slurm.ClusterInventory;
import dev.trtllm.operator.slurm.SlurmConfig;
import dev.trtllm.operator.ssh.ShellException;
import dev.trtllm.operator.tracker.Backoff;
import dev.trtllm.operator.tracker.ClusterClient;
import dev.trtllm.operator.tracker.JobTracker;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps one site logged in, checked and watched, and knows how that is going. Used by the watching
 * thread only, but for {@link #link}.
 */
final class SiteMonitor {
  private static final Logger LOG = LoggerFactory.getLogger(SiteMonitor.class);
  private static final Duration PROBE_INTERVAL = Duration.ofHours(1);

  /** The shell must outwait the time-out that it puts on Slurm's commands. */
  private static final Duration SHELL_MARGIN = Duration.ofSeconds(10);

  private final JobTracker tracker;
  private final SiteListener listener;
  private final Duration slurmTimeout;
  private final LoginFailover failover;
  private final Backoff loginPause = new Backoff(Duration.ofSeconds(1), Duration.ofMinutes(2));
  private final Backoff slurmPause = new Backoff(Duration.ofSeconds(1), Duration.ofSeconds(30));
  private final Backoff probePause = new Backoff(Duration.ofSeconds(2), Duration.ofMinutes(1));

  private volatile @Nullable SiteConnection link;
  private SiteSettings.@Nullable Access tried;
  private @Nullable SlurmConfig config;
  private ClusterInventory inventory = ClusterInventory.UNKNOWN;
  private Instant probeDue = Instant.MIN;
  private @Nullable Instant credentialExpiry;
  private int losses;
  private @Nullable SiteProblem loginTrouble;
  private @Nullable SiteProblem slurmTrouble;
  private @Nullable SiteProblem diskTrouble;

  SiteMonitor(
      JobTracker tracker, RejectedLogins rejections, SiteListener listener, Duration slurmTimeout) {
    this.tracker = tracker;
    this.listener = listener;
    this.slurmTimeout = slurmTimeout;
    this.failover = new LoginFailover(rejections, listener, slurmTimeout.plus(SHELL_MARGIN));
  }

  @Nullable SiteConnection link() {
    return link;
  }

  Health health() {
    SiteProblem trouble =
        Stream.of(loginTrouble, slurmTrouble, diskTrouble)
            .filter(Objects::nonNull)
            .findFirst()
            .orElse(null);
    boolean connected = loginTrouble == null || (link != null && link.isAlive());
    return new Health(
        config != null || trouble != null,
        trouble,
        config != null && connected && slurmTrouble == null,
        config,
        inventory,
        credentialExpiry);
  }

  /** Does what is due, and says when to call again. */
  Instant step(SiteSettings settings) {
    Instant due = round(settings);
    if (health().watching()) {
      listener.watched();
    }
    return due;
  }

  private Instant round(SiteSettings settings) {
    Instant loginDue = logIn(settings);
    SiteConnection current = link;
    if (current == null || !current.isAlive()) {
      return loginDue;
    }
    if (!slurmPause.allows(Instant.now())) {
      return earliest(loginDue, slurmPause.until());
    }
    try {
      if (current.forWatching().isEmpty() || !Instant.now().isBefore(probeDue)) {
        probe(current);
      }
      Optional<ClusterClient> cluster = current.forWatching();
      if (cluster.isEmpty()) {
        return loginPause.until();
      }
      Instant due = tracker.watch(cluster.get(), settings.limits());
      slurmTrouble = null;
      slurmPause.reset();
      losses = 0;
      if (current.serves(settings)) {
        loginPause.reset();
      }
      return earliest(due, earliest(loginDue, probeDue));
    } catch (ShellException e) {
      lost(e);
      return loginPause.until();
    } catch (IOException e) {
      slurmTrouble =
          e instanceof WorkDirException
              ? new SiteProblem(
                  "WorkDirUnavailable",
                  "The login node cannot read workDir: %s. Its storage may be down."
                      .formatted(e.getMessage()),
                  false)
              : new SiteProblem(
                  "SlurmUnavailable",
                  "Slurm does not answer: " + e.getMessage() + ". The operator keeps asking.",
                  false);
      if (e instanceof WorkDirException) {
        // A site's clean-up may have removed it, and the probe makes it anew.
        probeDue = Instant.MIN;
      }
      slurmPause.fail(Instant.now());
      return slurmPause.until();
    }
  }

  void close() {
    SiteConnection current = link;
    if (current != null) {
      current.close();
    }
  }

  /** A working connection stays until its successor works, so that a bad edit loses no job. */
  private Instant logIn(SiteSettings settings) {
    SiteConnection old = link;
    if (old != null && old.isAlive() && old.serves(settings)) {
      adopt(settings.access());
      loginTrouble = null;
      return Instant.MAX;
    }
    Instant now = Instant.now();
    if (!settings.access().equals(tried)) {
      adopt(settings.access());
      loginPause.reset();
    } else if (health().isReady() && tracker.isIdle(settings.limits()) && now.isBefore(probeDue)) {
      // The site dropped an idle connection, and nothing needs another yet.
      return probeDue;
    }
    if (loginPause.allows(now)) {
      try {
        link = successor(old, settings);
        loginTrouble = null;
        slurmPause.reset();
        if (old != null) {
          old.close();
        }
        if (old == null || !old.serves(settings)) {
          inventory = ClusterInventory.UNKNOWN;
        }
        return Instant.MAX;
      } catch (LoginFailover.Refused e) {
        loginTrouble = e.trouble();
        loginPause.fail(Instant.now());
      }
    }
    return loginPause.until();
  }

  private SiteConnection successor(@Nullable SiteConnection old, SiteSettings settings)
      throws LoginFailover.Refused {
    SiteConnection next =
        new SiteConnection(failover.logIn(settings.access()), settings, listener, slurmTimeout);
    Optional<SiteProblem> lack =
        old != null && old.isAlive() ? next.lacksSlurm() : Optional.empty();
    if (lack.isPresent()) {
      next.close();
      throw new LoginFailover.Refused(lack.get());
    }
    return next;
  }

  private void adopt(SiteSettings.Access access) {
    if (!access.equals(tried)) {
      tried = access;
      credentialExpiry = access.route().credentialExpiry().orElse(null);
    }
  }

  private void probe(SiteConnection current) throws IOException {
    boolean fullCheck =
        inventory.equals(ClusterInventory.UNKNOWN)
            || (diskTrouble == null && !Instant.now().isBefore(probeDue));
    SiteConnection.Findings probe = current.probe();
    Instant now = Instant.now();
    if (probe.config() == null) {
      // Only a new shell can show that the profile has been fixed.
      loginTrouble = probe.trouble();
      loginPause.fail(now);
      current.close();
      return;
    }
    if (fullCheck) {
      inventory = current.inventory();
      tracker.sweep();
    }
    config = probe.config();
    diskTrouble = probe.trouble();
    if (diskTrouble == null) {
      probePause.reset();
      probeDue = now.plus(PROBE_INTERVAL);
    } else {
      probePause.fail(now);
      probeDue = probePause.until();
    }
  }

  /** One lost connection is ordinary. A second in a row is worth telling, and waiting over. */
  private void lost(ShellException e) {
    LOG.info("Lost the connection: {}", e.getMessage());
    if (++losses > 1) {
      slurmTrouble =
          new SiteProblem(
              "LoginNodeUnresponsive",
              "The login node takes logins but then fails: %s. The operator keeps trying."
                  .formatted(e.getMessage()),
              false);
      loginPause.fail(Instant.now());
    }
  }

  private static Instant earliest(Instant one, Instant other) {
    return one.isBefore(other) ? one : other;
  }
}
