package dev.trtllm.operator.site;

import dev.trtllm.operator.remote.WorkDirException;
import dev.trtllm.operator.slurm.ClusterInventory;
import dev.trtllm.operator.slurm.SlurmConfig;
import dev.trtllm.operator.ssh.Connection;
import dev.trtllm.operator.ssh.LoginException;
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
 * Keeps one site checked and watched, and knows how that is going. Used by the watching thread
 * only.
 */
final class SiteMonitor {
  private static final Logger LOG = LoggerFactory.getLogger(SiteMonitor.class);
  private static final Duration PROBE_INTERVAL = Duration.ofHours(1);

  /** Below the idle time-outs that sites set, which are a minute or more. */
  private static final Duration KEEP_ALIVE = Duration.ofSeconds(20);

  private final JobTracker tracker;
  private final SiteListener listener;
  private final SiteLogin login;
  private final Backoff slurmPause = new Backoff(Duration.ofSeconds(1), Duration.ofSeconds(30));
  private final Backoff probePause = new Backoff(Duration.ofSeconds(2), Duration.ofMinutes(1));

  private @Nullable SlurmConfig config;
  private ClusterInventory inventory = ClusterInventory.UNKNOWN;
  private Instant probeDue = Instant.MIN;
  private Instant keepAliveDue = Instant.MIN;
  private int losses;
  private volatile boolean demanded;

  private @Nullable SiteProblem slurmTrouble;
  private @Nullable SiteProblem diskTrouble;

  SiteMonitor(JobTracker tracker, SiteLogin login, SiteListener listener) {
    this.tracker = tracker;
    this.login = login;
    this.listener = listener;
  }

  Health health() {
    SiteProblem loginTrouble = login.trouble();
    SiteConnection link = login.link();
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
        login.credentialExpiry(),
        login.secondFactor(),
        Boolean.TRUE.equals(login.secondFactor()) && login.end().isBefore(Instant.MAX)
            ? login.end()
            : null);
  }

  /** Has the next step replace a connection that was dropped for being idle. For any thread. */
  void demandConnection() {
    demanded = true;
  }

  /** Whether another login could help. */
  boolean wantsLogin() {
    SiteConnection link = login.link();
    return link == null || !link.isAlive() || login.trouble() != null || losses > 1;
  }

  /** Takes a connection that a person has opened. */
  void adopt(Connection connection, SiteSettings settings) {
    login.adopt(connection, settings);
    inventory = ClusterInventory.UNKNOWN;
    slurmTrouble = null;
    slurmPause.reset();
    losses = 0;
  }

  /** Does what is due, and says when to call again. */
  Instant step(SiteSettings settings) {
    Instant due = round(settings);
    SiteProblem trouble = login.trouble();
    listener.loginRequired(trouble != null && trouble.needsLogin());
    if (health().watching()) {
      listener.watched();
    }
    return due;
  }

  private Instant round(SiteSettings settings) {
    Instant loginDue = logIn(settings);
    SiteConnection current = login.link();
    if (current == null || !current.isAlive()) {
      return loginDue;
    }
    if (!slurmPause.allows(Instant.now())) {
      return earliest(loginDue, slurmPause.until());
    }
    boolean interactive = current.connection().isInteractive();
    try {
      if (interactive) {
        keepAlive(current);
      }
      if (current.forWatching().isEmpty() || !Instant.now().isBefore(probeDue)) {
        probe(current);
      }
      Optional<ClusterClient> cluster = current.forWatching();
      if (cluster.isEmpty()) {
        return retry(loginDue, interactive);
      }
      Instant due = tracker.watch(cluster.get(), settings.limits());
      slurmTrouble = null;
      slurmPause.reset();
      losses = 0;
      if (current.serves(settings)) {
        login.pause().reset();
      }
      return earliest(
          earliest(due, interactive ? keepAliveDue : Instant.MAX), earliest(loginDue, probeDue));
    } catch (LoginException e) {
      losses = 2;
      if (current.isAlive()) {
        slurmTrouble = new SiteProblem(e.kind().reason(), e.getMessage(), e.kind().needsPerson());
        slurmPause.fail(Instant.now());
      }
      return retry(loginDue, true);
    } catch (ShellException e) {
      lost(e, interactive);
      return retry(loginDue, interactive);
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
      return earliest(loginDue, slurmPause.until());
    }
  }

  /** An interactive connection outlives its shells, so it is not a login that is waited for. */
  private Instant retry(Instant loginDue, boolean interactive) {
    return interactive ? earliest(loginDue, slurmPause.until()) : login.pause().until();
  }

  private Instant logIn(SiteSettings settings) {
    SiteConnection old = login.link();
    // The site may have dropped an idle connection, and then nothing needs another yet.
    boolean idle = !demanded && health().isReady() && tracker.isIdle(settings.limits());
    demanded = false;
    Instant due = login.maintain(settings, idle ? probeDue : Instant.MIN);
    if (!Objects.equals(login.link(), old)) {
      slurmPause.reset();
      if (old == null || !old.serves(settings)) {
        inventory = ClusterInventory.UNKNOWN;
      }
    }
    return due;
  }

  private void keepAlive(SiteConnection current) throws IOException {
    current.connection().startShell();
    if (!Instant.now().isBefore(keepAliveDue)) {
      current.keepAlive();
      keepAliveDue = Instant.now().plus(KEEP_ALIVE);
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
      if (current.connection().isInteractive()) {
        slurmTrouble = probe.trouble();
        slurmPause.fail(now);
        login.restartShells(current, current.settings());
      } else {
        login.drop(current, probe.trouble());
      }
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
  private void lost(ShellException e, boolean interactive) {
    LOG.info("Lost the {}: {}", interactive ? "shell" : "connection", e.getMessage());
    if (++losses > 1) {
      slurmTrouble =
          new SiteProblem(
              "LoginNodeUnresponsive",
              "The login node takes logins but then fails: %s. The operator keeps trying."
                  .formatted(e.getMessage()),
              false);
      (interactive ? slurmPause : login.pause()).fail(Instant.now());
    }
  }

  private static Instant earliest(Instant one, Instant other) {
    return one.isBefore(other) ? one : other;
  }
}
