package dev.trtllm.operator.site;

import dev.trtllm.operator.ssh.Connection;
import dev.trtllm.operator.tracker.Backoff;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Keeps one site logged in, and knows why it is not. Used by the watching thread only, but for
 * {@link #link} and {@link #close}.
 */
final class SiteLogin {
  private final LoginFailover failover;
  private final SiteListener listener;
  private final Duration slurmTimeout;
  private final Runnable onLoss;
  private final Backoff pause = new Backoff(Duration.ofSeconds(1), Duration.ofMinutes(2));

  private volatile @Nullable SiteConnection link;
  private SiteSettings.@Nullable Access tried;
  private @Nullable SiteProblem trouble;
  private @Nullable Instant credentialExpiry;
  private @Nullable Boolean secondFactor;
  private Instant end = Instant.MAX;

  SiteLogin(LoginFailover failover, SiteListener listener, Duration slurmTimeout, Runnable onLoss) {
    this.failover = failover;
    this.listener = listener;
    this.slurmTimeout = slurmTimeout;
    this.onLoss = onLoss;
  }

  @Nullable SiteConnection link() {
    return link;
  }

  @Nullable SiteProblem trouble() {
    return trouble;
  }

  @Nullable Instant credentialExpiry() {
    return credentialExpiry;
  }

  @Nullable Boolean secondFactor() {
    return secondFactor;
  }

  /** When the present connection will have lasted as long as it may. */
  Instant end() {
    return end;
  }

  /** The wait before the next login. */
  Backoff pause() {
    return pause;
  }

  /**
   * Logs in if that is needed and can be done without a person, and says when to call again. A
   * working connection stays until its successor works, so that a bad edit loses no job.
   *
   * @param neededAt until when a lost connection need not be replaced
   */
  Instant maintain(SiteSettings settings, Instant neededAt) {
    SiteConnection old = link;
    boolean expired = endIfExpired(old, settings);
    if (old != null
        && old.connection().isInteractive()
        && old.connection().follows(settings.access().route())) {
      if (old.isAlive()) {
        // New keys or another set-up are not worth a person's time.
        if (!old.serves(settings)) {
          restartShells(old, settings);
        }
      } else if (old.serves(settings) && !needsPerson()) {
        // Its jump host may still be connected.
        old.close();
        trouble =
            SiteProblem.loginRequired(
                (expired
                        ? "The login as %s has lasted for ssh.maxLoginDuration, and was ended."
                        : "The connection to %s was lost.")
                    .formatted(old.connection().login()));
      }
    }
    Instant due = logIn(settings, neededAt);
    endIfExpired(link, settings);
    return due.isBefore(end) ? due : end;
  }

  /** Takes a connection that a person has opened. */
  void adopt(Connection connection, SiteSettings settings) {
    note(settings.access());
    use(new SiteConnection(connection, settings, listener, slurmTimeout));
  }

  /** New shells on the same connection, of which nothing is known yet. */
  void restartShells(SiteConnection current, SiteSettings settings) {
    current.connection().restartShells(settings.access().setup());
    link = new SiteConnection(current.connection(), settings, listener, slurmTimeout);
  }

  /** Ends a connection that leads to nothing of use. */
  void drop(SiteConnection current, @Nullable SiteProblem why) {
    trouble = why;
    pause.fail(Instant.now());
    current.close();
  }

  void close() {
    SiteConnection current = link;
    if (current != null) {
      current.close();
    }
  }

  private boolean needsPerson() {
    return trouble != null && trouble.needsLogin();
  }

  private boolean endIfExpired(@Nullable SiteConnection current, SiteSettings settings) {
    Duration longest = settings.maxLoginDuration();
    end = Instant.MAX;
    if (current == null || !current.isAlive() || longest == null) {
      return false;
    }
    Instant limit = current.connection().opened().plus(longest);
    if (Instant.now().isBefore(limit)) {
      end = limit;
      return false;
    }
    current.close();
    onLoss.run();
    return true;
  }

  private Instant logIn(SiteSettings settings, Instant neededAt) {
    SiteConnection old = link;
    if (old != null && old.isAlive() && old.serves(settings)) {
      note(settings.access());
      trouble = null;
      return Instant.MAX;
    }
    Instant now = Instant.now();
    if (!settings.access().equals(tried)) {
      note(settings.access());
      pause.reset();
    } else if (needsPerson()) {
      // Each further attempt would only be a line in the site's log.
      return Instant.MAX;
    } else if (now.isBefore(neededAt)) {
      return neededAt;
    }
    if (pause.allows(now)) {
      try {
        use(successor(old, settings));
        return Instant.MAX;
      } catch (LoginFailover.Refused e) {
        trouble = e.trouble();
        if (needsPerson()) {
          secondFactor = true;
        }
        pause.fail(Instant.now());
      }
    }
    return pause.until();
  }

  private void use(SiteConnection next) {
    SiteConnection old = link;
    link = next;
    trouble = null;
    secondFactor = next.connection().isInteractive();
    if (next.connection().isInteractive()) {
      next.connection().onLoss(onLoss);
    }
    if (old != null) {
      old.close();
    }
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

  private void note(SiteSettings.Access access) {
    if (!access.equals(tried)) {
      tried = access;
      credentialExpiry = access.route().credentialExpiry().orElse(null);
    }
  }
}
