package dev.trtllm.operator.site;

import dev.trtllm.operator.jobs.Cluster;
import dev.trtllm.operator.jobs.JobTracker;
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

  private final Bell watchBell = new Bell();
  private final Bell submitBell = new Bell();
  private final JobTracker tracker = new JobTracker(InstantSource.system(), watchBell::ring);
  private final Upkeep upkeep;
  private final Runnable onHealth;
  private final List<Thread> threads;
  private volatile SiteSettings settings;
  private volatile Report report = new Report(null, Health.UNCHECKED);
  private volatile boolean closed;

  private record Report(SiteSettings.@Nullable Access access, Health health) {}

  Site(String name, SiteSettings settings, Function<JobTracker, Upkeep> upkeep, Runnable onHealth) {
    this.settings = settings;
    this.upkeep = upkeep.apply(tracker);
    this.onHealth = onHealth;
    this.threads =
        List.of(
            thread("watch " + name, this::watch, watchBell),
            thread("submit " + name, this::submit, submitBell));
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
            health.offerings(),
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
      watchBell.ring();
    }
  }

  @Override
  public void close() {
    closed = true;
    watchBell.ring();
    submitBell.ring();
    upkeep.close();
  }

  private Instant watch() {
    SiteSettings current = settings;
    Instant due = upkeep.step(current);
    Report latest = new Report(current.access(), upkeep.health());
    if (!latest.equals(report)) {
      report = latest;
      onHealth.run();
    }
    submitBell.ring();
    return due;
  }

  private Instant submit() {
    Link link = upkeep.link();
    Optional<Cluster> cluster =
        link == null || !report.health().watching() ? Optional.empty() : link.forSubmitting();
    if (cluster.isEmpty()) {
      return Instant.MAX;
    }
    try {
      Instant due = tracker.submit(cluster.get(), settings.limits());
      if (!due.isAfter(Instant.now())) {
        watchBell.ring();
      }
      return due;
    } catch (IOException e) {
      // The watching thread sorts out what became of it, and reports trouble that lasts.
      LOG.info("A submission was cut short: {}", e.getMessage());
      watchBell.ring();
      return Instant.MAX;
    }
  }

  private Thread thread(String name, Supplier<Instant> step, Bell bell) {
    Thread thread = new Thread(() -> repeat(step, bell), name);
    thread.setDaemon(true);
    return thread;
  }

  private void repeat(Supplier<Instant> step, Bell bell) {
    try {
      while (!closed) {
        try {
          bell.await(step.get());
        } catch (RuntimeException e) {
          LOG.error("Unexpected fault; trying again", e);
          Thread.sleep(AFTER_A_FAULT.toMillis());
        }
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } finally {
      // A login may have been under way when the site was closed.
      upkeep.close();
    }
  }
}
