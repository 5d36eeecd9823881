package dev.trtllm.operator.controller;

import static java.util.stream.Collectors.toMap;

import dev.trtllm.operator.api.SlurmCluster;
import dev.trtllm.operator.api.SlurmClusterStatus;
import dev.trtllm.operator.api.SlurmClusterStatusBuilder;
import dev.trtllm.operator.channel.Channels;
import dev.trtllm.operator.site.Sites;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** The part of a SlurmCluster's status that is about its files: channels, links and removals. */
final class ClusterSharing {
  private final ReconcilerServices shared;
  private final Set<Sites.Key> serving = ConcurrentHashMap.newKeySet();
  private final Map<Sites.Key, Instant> moves = new ConcurrentHashMap<>();

  ClusterSharing(ReconcilerServices shared) {
    this.shared = shared;
  }

  SlurmClusterStatus addTo(SlurmClusterStatus status, SlurmCluster cluster) {
    Sites.Key key = ClusterKeys.of(cluster);
    serve(key, cluster.servesFiles());
    Channels channels = shared.channels().of(cluster, Instant.now());
    moves.compute(key, (same, old) -> channels.recheck());
    shared
        .listener()
        .channelsSeen(
            key,
            channels.all().stream()
                .collect(
                    toMap(
                        SlurmClusterStatus.Channel::name, SlurmClusterStatus.Channel::updateTime)));
    return shared
        .links()
        .addTo(
            SlurmClusterStatusBuilder.builder(status)
                .channels(channels.all())
                .channelSummary(channels.summary())
                .removal(shared.removals().reconcile(cluster))
                .build(),
            cluster);
  }

  /** That time, or less if a channel is about to move. */
  Duration nextLook(Sites.Key key, Duration otherwise) {
    Instant move = moves.get(key);
    return move == null
        ? otherwise
        : Duration.ofMillis(
            Math.max(
                1,
                Math.min(otherwise.toMillis(), Duration.between(Instant.now(), move).toMillis())));
  }

  /** Call once the status is stored. */
  void announce(SlurmCluster cluster, SlurmClusterStatus before) {
    SlurmClusterStatus after = cluster.statusOrNew();
    StatusEvents.between(before, after).forEach(notice -> shared.events().record(cluster, notice));
    if (!Objects.equals(before.channelSummary(), after.channelSummary())) {
      shared.channels().channelsMoved(ClusterKeys.of(cluster));
    }
  }

  void remove(Sites.Key key) {
    serve(key, false);
    moves.remove(key);
    shared.removals().remove(key);
  }

  /** Finished runs gain and lose their links too. */
  private void serve(Sites.Key key, boolean served) {
    if (served ? serving.add(key) : serving.remove(key)) {
      shared
          .runs()
          .wake(
              shared.runs().all().stream()
                  .filter(
                      run ->
                          ClusterKeys.of(run).equals(key)
                              && served == (run.statusOrNew().logUrl() == null))
                  .toList());
    }
  }
}
