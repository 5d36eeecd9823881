package dev.trtllm.operator.site;

import dev.trtllm.operator.ssh.Connection;
import dev.trtllm.operator.ssh.ShellException;
import dev.trtllm.operator.tracker.Backoff;
import dev.trtllm.operator.tracker.ClusterClient;
import dev.trtllm.operator.tracker.JobTracker;
import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One SlurmCluster at work: a thread that watches and cancels, and another that submits. */
public final class Site implements Closeable {
  private static final Logger LOG = LoggerFactory.getLogger(Site.class);
  private static final Duration AFTER_A_FAULT = Duration.ofSeconds(5);

  /** The shell must outwait the time-out that it puts on Slurm's commands. */
  private static final Duration SHELL_MARGIN = Duration.ofSeconds(10);

  private static final Duration AWAITING_LOGIN = Duration.ofSeconds(10);

  private final Wakeup watchWakeup = new Wakeup();
  private final Wakeup submitWakeup = new Wakeup();
  private final JobTracker tracker = new JobTracker(InstantSource.system(), watchWakeup::signal);
  private final Backoff submitPause = new Backoff(Duration.ofSeconds(1), Duration.ofSeconds(30));
  private final Queue<LoginRequest> requests = new ConcurrentLinkedQueue<>();
  private final Queue<Opened> opened = new ConcurrentLinkedQueue<>();
  private final String name;
  private final LoginFailover failover;
  private final SiteLogin login;
  private final SiteMonitor monitor;
  private final Runnable onHealth;
  private final List<Thread> threads;
  private volatile SiteSettings settings;
  private volatile Report report = new Report(null, Health.UNCHECKED);
  private volatile boolean closed;

  private record Report(SiteSettings.@Nullable Access access, Health health) {}

  /** A connection on its way from a person's login to the watching thread. */
  private record Opened(Connection connection, SiteSettings settings, LoginRequest request) {}

  Site(
      String name,
      SiteSettings settings,
      RejectedLogins rejections,
      SiteListener listener,
      Duration slurmTimeout,
      Runnable onHealth) {
    this.name = name;
    this.settings = settings;
    this.failover = new LoginFailover(rejections, listener, slurmTimeout.plus(SHELL_MARGIN));
    this.login = new SiteLogin(failover, listener, slurmTimeout, watchWakeup::signal);
    this.monitor = new SiteMonitor(tracker, login, listener);
    this.onHealth = onHealth;
    this.threads =
        List.of(
            thread("watch " + name, this::watch, watchWakeup),
            thread("submit " + name, this::submit, submitWakeup));
  }

  public JobTracker tracker() {
    return tracker;
  }

  public Health health() {
    Report latest = report;
    Health health = latest.health();
    return settings.access().equals(latest.access())
        ? health
        : new Health(
            false,
            null,
            health.watching(),
            health.config(),
            health.inventory(),
            health.credentialExpiry(),
            health.secondFactor(),
            health.loginEnd());
  }

  /** Logs in with this person's answers, unless the site is logged in already. Does not wait. */
  public void logIn(LoginRequest request) {
    requests.add(request);
    watchWakeup.signal();
  }

  /** Waits a little for a login, if the site has dropped an idle connection. */
  public SiteFiles files() throws IOException, InterruptedException {
    Instant deadline = Instant.now().plus(AWAITING_LOGIN);
    while (true) {
      SiteConnection link = login.link();
      if (link != null && link.isAlive()) {
        return link.forFiles();
      }
      SiteProblem trouble = health().trouble();
      if (closed || trouble != null || Instant.now().isAfter(deadline)) {
        throw new IOException(
            "the operator is not logged in to the cluster"
                + (trouble == null ? "" : " (" + trouble.reason() + ")"));
      }
      monitor.demandConnection();
      watchWakeup.signal();
      Thread.sleep(100);
    }
  }

  void start() {
    threads.forEach(Thread::start);
  }

  SiteSettings settings() {
    return settings;
  }

  void configure(SiteSettings wanted) {
    if (!wanted.equals(settings)) {
      settings = wanted;
      watchWakeup.signal();
    }
  }

  @Override
  public void close() {
    closed = true;
    watchWakeup.signal();
    submitWakeup.signal();
    disconnect();
  }

  private void disconnect() {
    login.close();
    opened.forEach(unused -> unused.connection().close());
  }

  private Instant watch() {
    LoginRequest request = requests.poll();
    Opened fresh = opened.poll();
    if (fresh != null) {
      monitor.adopt(fresh.connection(), fresh.settings());
    }
    try {
      return step();
    } finally {
      if (fresh != null) {
        fresh.request().finished(null);
      }
      if (request != null) {
        serve(request);
      }
      if (!requests.isEmpty() || !opened.isEmpty()) {
        watchWakeup.signal();
      }
    }
  }

  /** On a thread of its own, so that an older connection is watched while the person types. */
  private void serve(LoginRequest request) {
    if (!monitor.wantsLogin()) {
      request.finished(null);
      return;
    }
    SiteSettings current = settings;
    Thread thread = new Thread(() -> askPerson(request, current), "login " + name);
    thread.setDaemon(true);
    thread.start();
  }

  private void askPerson(LoginRequest request, SiteSettings current) {
    try {
      opened.add(new Opened(failover.logIn(current.access(), request), current, request));
      watchWakeup.signal();
      if (closed) {
        disconnect();
      }
    } catch (LoginFailover.Refused e) {
      request.finished(e.trouble());
    } catch (RuntimeException e) {
      LOG.error("Unexpected fault in a login", e);
      request.finished(
          SiteProblem.loginRequired("The login met an unexpected fault. Read the operator's log."));
    }
  }

  private Instant step() {
    SiteSettings current = settings;
    Instant due = monitor.step(current);
    Report latest = new Report(current.access(), monitor.health());
    if (!latest.equals(report)) {
      report = latest;
      onHealth.run();
    }
    submitWakeup.signal();
    return due;
  }

  private Instant submit() {
    SiteConnection link = login.link();
    Optional<ClusterClient> cluster =
        link == null || !report.health().watching() ? Optional.empty() : link.forSubmitting();
    if (cluster.isEmpty()) {
      return Instant.MAX;
    }
    if (!submitPause.allows(Instant.now())) {
      return submitPause.until();
    }
    try {
      Instant due = tracker.submit(cluster.get(), settings.limits());
      submitPause.reset();
      if (!due.isAfter(Instant.now())) {
        watchWakeup.signal();
      }
      return due;
    } catch (IOException e) {
      // The watching thread sorts out what became of it, and reports trouble that lasts.
      LOG.info("A submission was cut short: {}", e.getMessage());
      if (e instanceof ShellException && link != null && link.isAlive()) {
        // An interactive connection outlives its shells, so no new login sets the pace.
        submitPause.fail(Instant.now());
      }
      watchWakeup.signal();
      return Instant.MAX;
    }
  }

  private Thread thread(String name, Supplier<Instant> step, Wakeup wakeup) {
    Thread thread = new Thread(() -> repeat(step, wakeup), name);
    thread.setDaemon(true);
    return thread;
  }

  private void repeat(Supplier<Instant> step, Wakeup wakeup) {
    try {
      while (!closed) {
        try {
          wakeup.await(step.get());
        } catch (RuntimeException e) {
          LOG.error("Unexpected fault; trying again", e);
          Thread.sleep(AFTER_A_FAULT.toMillis());
        }
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } finally {
      // A login may have been under way when the site was closed.
      disconnect();
    }
  }
}
