package dev.trtllm.operator.metrics;

import static java.util.Objects.requireNonNull;

import dev.trtllm.operator.api.Run;
import dev.trtllm.operator.api.RunKind;
import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.controller.ClusterKeys;
import dev.trtllm.operator.controller.Listener;
import dev.trtllm.operator.controller.RunKey;
import dev.trtllm.operator.site.SiteListener;
import dev.trtllm.operator.site.Sites;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * All of the operator's own meters. A cluster's series last while it or any run that names it does.
 */
public final class Meters implements Listener {
  private final MeterRegistry registry;
  private final Map<Sites.Key, OfRuns> runs = new HashMap<>();
  private final Map<Sites.Key, OfCluster> clusters = new HashMap<>();
  private final Map<RunKey, Sites.Key> clusterOfRun = new HashMap<>();

  private record OfRuns(Series series, Map<RunKind, RunMeters> byKind) {}

  private record OfCluster(Series series, ClusterMeters meters) {}

  public Meters(MeterRegistry registry) {
    this.registry = registry;
  }

  public synchronized SiteListener site(Sites.Key key) {
    return cluster(key);
  }

  @Override
  public synchronized void runSeen(RunKey key, Run<?> run) {
    Sites.Key cluster = ClusterKeys.of(run);
    if (!cluster.equals(clusterOfRun.getOrDefault(key, cluster))) {
      runGone(key);
    }
    clusterOfRun.put(key, cluster);
    runs(cluster, key.name().kind()).seen(key, run);
  }

  @Override
  public synchronized void runChanged(Run<?> run, RunStatus before) {
    runs(ClusterKeys.of(run), run.runName().kind()).changed(before, run);
  }

  @Override
  public synchronized void runGone(RunKey key) {
    Sites.Key cluster = clusterOfRun.remove(key);
    if (cluster != null) {
      runs(cluster, key.name().kind()).gone(key);
      removeIfUnused(cluster);
    }
  }

  @Override
  public synchronized void clusterSeen(
      Sites.Key key, @Nullable Boolean up, @Nullable Instant credentialExpiry) {

    cluster(key).seen(up, credentialExpiry);
  }

  @Override
  public synchronized void channelsSeen(Sites.Key key, Map<String, Instant> updateTimes) {
    cluster(key).channelsSeen(updateTimes);
  }

  @Override
  public synchronized void clusterGone(Sites.Key key) {
    OfCluster gone = clusters.remove(key);
    if (gone != null) {
      gone.series().removeAll();
    }
    removeIfUnused(key);
  }

  private ClusterMeters cluster(Sites.Key key) {
    return clusters
        .computeIfAbsent(
            key,
            absent -> {
              Stream.of(RunKind.values()).forEach(kind -> runs(key, kind).startCountersAtZero());
              Series series = new Series(registry, key);
              return new OfCluster(series, new ClusterMeters(series));
            })
        .meters();
  }

  private RunMeters runs(Sites.Key cluster, RunKind kind) {
    OfRuns all =
        runs.computeIfAbsent(
            cluster,
            absent -> {
              Series series = new Series(registry, cluster);
              return new OfRuns(
                  series,
                  Stream.of(RunKind.values())
                      .collect(
                          Collectors.toMap(each -> each, each -> new RunMeters(series, each))));
            });
    return requireNonNull(all.byKind().get(kind));
  }

  private void removeIfUnused(Sites.Key cluster) {
    OfRuns all = runs.get(cluster);
    if (all != null
        && !clusters.containsKey(cluster)
        && all.byKind().values().stream().allMatch(RunMeters::isEmpty)) {
      runs.remove(cluster);
      all.series().removeAll();
    }
  }
}
