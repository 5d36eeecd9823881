package dev.trtllm.operator.controller;

import static java.util.Objects.requireNonNullElse;

import dev.trtllm.operator.api.Run;
import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.api.RunStatusBuilder;
import dev.trtllm.operator.api.SlurmCluster;
import dev.trtllm.operator.api.SlurmClusterStatus;
import dev.trtllm.operator.site.Sites;
import io.fabric8.kubernetes.client.KubernetesClient;
import java.io.Closeable;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** The {@link RemovalWorker}s of all SlurmClusters, and what they have found out about runs. */
final class Removals implements Closeable {
  private static final String SENTENCE = " Its files have been removed from the cluster.";

  private final KubernetesClient client;
  private final Sites sites;
  private final RunIndex runs;
  private final Clusters clusters;
  private final Map<Sites.Key, RemovalWorker> workers = new ConcurrentHashMap<>();

  /** Whether a run's files are there, by uid, for as long as its status says otherwise. */
  private final Map<String, Boolean> news = new ConcurrentHashMap<>();

  Removals(KubernetesClient client, Sites sites, RunIndex runs, Clusters clusters) {
    this.client = client;
    this.sites = sites;
    this.runs = runs;
    this.clusters = clusters;
  }

  /** Starts the cluster's worker once there is work for one. Gives the latest removal. */
  SlurmClusterStatus.@Nullable Removal reconcile(SlurmCluster cluster) {
    Sites.Key key = ClusterKeys.of(cluster);
    RemovalWorker worker = workers.get(key);
    if (worker != null && !worker.worksFor(cluster)) {
      remove(key);
      worker = null;
    }
    if (worker == null && RemovalWorker.hasWork(cluster)) {
      worker =
          new RemovalWorker(
              cluster,
              new ResourceLists(client, runs, clusters),
              sites,
              this::found,
              () -> clusters.wake(key));
      workers.put(key, worker);
      worker.start();
    }
    return worker == null ? cluster.statusOrNew().removal() : worker.update(cluster);
  }

  void remove(Sites.Key key) {
    Optional.ofNullable(workers.remove(key)).ifPresent(RemovalWorker::close);
  }

  /** Whether the run must wait a moment, as files that it may need could be about to come back. */
  boolean holdsBack(Run<?> run) {
    RunStatus status = run.statusOrNew();
    return !workers.isEmpty()
        && !status.hasFinished()
        && status.jobs().isEmpty()
        && clusters
            .of(run)
            .filter(
                cluster ->
                    workers.values().stream().anyMatch(worker -> worker.holdsNewRunsOn(cluster)))
            .isPresent();
  }

  /** The run's status, saying whether its files are gone. */
  RunStatus statusOf(Run<?> run) {
    RunStatus status = run.statusOrNew();
    String uid = run.getMetadata().getUid();
    news.remove(uid, status.filesRemovedTime() == null);
    Boolean present = news.get(uid);
    if (present == null) {
      return status;
    }
    String message = requireNonNullElse(status.message(), "");
    return RunStatusBuilder.builder(status)
        .filesRemovedTime(present ? null : Instant.now().truncatedTo(ChronoUnit.SECONDS))
        .message(present ? message.replace(SENTENCE, "") : message + SENTENCE)
        .build();
  }

  void runGone(Run<?> run) {
    news.remove(run.getMetadata().getUid());
  }

  @Override
  public void close() {
    List.copyOf(workers.keySet()).forEach(this::remove);
  }

  private void found(Run<?> run, boolean present) {
    if (present == (run.statusOrNew().filesRemovedTime() == null)) {
      news.remove(run.getMetadata().getUid());
    } else {
      news.put(run.getMetadata().getUid(), present);
      runs.wake(RunKey.of(run));
    }
  }
}
