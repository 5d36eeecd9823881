package dev.trtllm.operator.controller;

import dev.trtllm.operator.api.InheritedSettings;
import dev.trtllm.operator.api.Run;
import dev.trtllm.operator.api.SlurmCluster;
import dev.trtllm.operator.api.SlurmClusterStatus;
import dev.trtllm.operator.remote.Storage;
import dev.trtllm.operator.removal.Removal;
import dev.trtllm.operator.removal.Survey;
import dev.trtllm.operator.retention.Ages;
import dev.trtllm.operator.retention.Needs;
import dev.trtllm.operator.retention.PruneRequest;
import dev.trtllm.operator.site.Site;
import dev.trtllm.operator.site.SiteFiles;
import dev.trtllm.operator.site.Sites;
import dev.trtllm.operator.text.Printable;
import io.fabric8.kubernetes.client.KubernetesClientException;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Removes one SlurmCluster's old files on a thread of its own, when they are due or asked for. */
final class RemovalWorker implements Removal.Operator, Closeable {
  private static final Logger LOG = LoggerFactory.getLogger(RemovalWorker.class);
  private static final Duration AFTER_A_PROBLEM = Duration.ofHours(1);
  private static final Duration WHILE_UNSETTLED = Duration.ofSeconds(2);

  private final Sites.Key key;
  private final String uid;
  private final String workDir;
  private final ResourceLists resources;
  private final Sites sites;
  private final BiConsumer<Run<?>, Boolean> onFound;
  private final Runnable onReport;
  private final Semaphore wakeups = new Semaphore(0);
  private final Thread thread;
  private volatile SlurmCluster cluster;
  private volatile SlurmClusterStatus.@Nullable Removal report;

  /** On from the start, since an earlier leader may have left files set aside. */
  private volatile boolean holding = true;

  RemovalWorker(
      SlurmCluster cluster,
      ResourceLists resources,
      Sites sites,
      BiConsumer<Run<?>, Boolean> onFound,
      Runnable onReport) {
    this.key = ClusterKeys.of(cluster);
    this.uid = cluster.getMetadata().getUid();
    this.workDir = InheritedSettings.from(cluster.getSpec()).workDir();
    this.resources = resources;
    this.sites = sites;
    this.onFound = onFound;
    this.onReport = onReport;
    this.cluster = cluster;
    this.report = cluster.statusOrNew().removal();
    this.thread = new Thread(this::work, "remove " + key);
    thread.setDaemon(true);
  }

  /** A removal that met a problem may have left files under their hidden names. */
  static boolean hasWork(SlurmCluster cluster) {
    SlurmClusterStatus.Removal last = cluster.statusOrNew().removal();
    return (last != null && last.problem() != null)
        || Ages.of(cluster.getSpec().retention()).interval().isPresent()
        || PruneRequest.pendingOn(cluster).isPresent();
  }

  void start() {
    thread.start();
  }

  boolean worksFor(SlurmCluster other) {
    return uid.equals(other.getMetadata().getUid());
  }

  /** Takes the cluster as it is now, and gives the latest removal. */
  SlurmClusterStatus.@Nullable Removal update(SlurmCluster latest) {
    cluster = latest;
    wakeups.release();
    return report;
  }

  boolean holdsNewRunsOn(SlurmCluster other) {
    return holding
        && watchedSite().isPresent()
        && workDir.equals(InheritedSettings.from(other.getSpec()).workDir());
  }

  @Override
  public Optional<Needs> needs(boolean fresh) {
    try {
      return resources.needs(key, uid, fresh);
    } catch (KubernetesClientException e) {
      throw new UncheckedIOException(
          "the API server does not list the runs: " + e.getMessage(), new IOException(e));
    }
  }

  @Override
  public void holdNewRuns(boolean hold) {
    holding = hold;
  }

  @Override
  public void found(Run<?> run, boolean present) {
    onFound.accept(run, present);
  }

  @Override
  public void pause(Duration time) throws InterruptedException {
    Thread.sleep(time.toMillis());
  }

  @Override
  public void close() {
    thread.interrupt();
  }

  private void work() {
    Ages last = null;
    Instant due = Instant.MIN;
    try {
      while (true) {
        Ages ages = Ages.of(cluster.getSpec().retention());
        SlurmClusterStatus.Removal before = report;
        Optional<String> request =
            PruneRequest.pendingOn(cluster)
                .map(PruneRequest::id)
                .filter(id -> before == null || !id.equals(before.request()));
        Optional<Site> site = watchedSite();
        if (site.isPresent()
            && (request.isPresent() || !ages.equals(last) || !Instant.now().isBefore(due))) {
          Removal.Report done = pass(site.get());
          publish(done, request, before);
          last = ages;
          due = Instant.now().plus(untilNextPass(ages, done));
        } else if (wakeups.tryAcquire(
            site.isPresent() ? Duration.between(Instant.now(), due).toMillis() + 1 : Long.MAX_VALUE,
            TimeUnit.MILLISECONDS)) {
          wakeups.drainPermits();
        }
      }
    } catch (InterruptedException closed) {
      LOG.debug("Stopped removing files");
    }
  }

  private Removal.Report pass(Site site) throws InterruptedException {
    try {
      SiteFiles files = site.files();
      return new Removal(
              new Survey(
                  new Storage(files.shell(), workDir, key.namespace(), key.name()),
                  files.slurm(),
                  files.slurmName()),
              this)
          .run();
    } catch (IOException e) {
      // There was no connection, so whatever held new runs still does.
      return Removal.Report.failed(e.getMessage(), holding);
    } catch (RuntimeException e) {
      LOG.error("Unexpected fault in a removal", e);
      holding = false;
      return Removal.Report.failed(
          "it met an unexpected fault, which is in the operator's log", false);
    }
  }

  private static Duration untilNextPass(Ages ages, Removal.Report done) {
    return done.unsettled()
        ? WHILE_UNSETTLED
        : ages.interval().orElse(done.problem() == null ? Duration.ofDays(365) : AFTER_A_PROBLEM);
  }

  /** A pass that did nothing is no news. */
  private void publish(
      Removal.Report done, Optional<String> request, SlurmClusterStatus.@Nullable Removal before) {
    String problem = done.problem() == null ? null : Printable.clip(done.problem(), 800);

    if (done.isNews()
        || request.isPresent()
        || !Objects.equals(problem, before == null ? null : before.problem())) {
      report =
          new SlurmClusterStatus.Removal(
              Instant.now().truncatedTo(ChronoUnit.SECONDS),
              done.message(),
              problem,
              request.orElse(before == null ? null : before.request()));
      onReport.run();
    }
  }

  private Optional<Site> watchedSite() {
    return sites.find(key).filter(site -> site.health().watching());
  }
}
