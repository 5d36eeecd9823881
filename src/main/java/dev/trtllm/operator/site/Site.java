package dev.trtllm.operator.site;

import dev.trtllm.operator.tracker.ClusterClient;
import dev.trtllm.operator.tracker.JobTracker;
import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One SlurmCluster at work: a thread that watches and cancels, and another that submits. */
public final class Site implements Closeable {
  private static final Logger LOG = LoggerFactory.getLogger(Site.class);
  private static final Duration AFTER_A_FAULT = Duration.ofSeconds(5);

  private final Wakeup watchWakeup = new Wakeup();
  private final Wakeup submitWakeup = new Wakeup();
  private final JobTracker tracker = new JobTracker(InstantSource.system(), watchWakeup::signal);
  private final SiteMonitor monitor;
  private final Runnable onHealth;
  private final List<Thread> threads;
  private volatile SiteSettings settings;
  private volatile Report report = new Report(null, Health.UNCHECKED);
  private volatile boolean closed;

  private record Report(SiteSettings.@Nullable Access access, Health health) {}

  Site(
      String name,
      SiteSettings settings,
      Function<JobTracker, SiteMonitor> monitor,
      Runnable onHealth) {
    this.settings = settings;
    this.monitor = monitor.apply(tracker);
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
            health.credentialExpiry());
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
    monitor.close();
  }

  private Instant watch() {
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
    SiteConnection link = monitor.link();
    Optional<ClusterClient> cluster =
        link == null || !report.health().watching() ? Optional.empty() : link.forSubmitting();
    if (cluster.isEmpty()) {
      return Instant.MAX;
    }
    try {
      Instant due = tracker.submit(cluster.get(), settings.limits());
      if (!due.isAfter(Instant.now())) {
        watchWakeup.signal();
      }
      return due;
    } catch (IOException e) {
      // The watching thread sorts out what became of it, and reports trouble that lasts.
      LOG.info("A submission was cut short: {}", e.getMessage());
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
      monitor.close();
    }
  }
}
