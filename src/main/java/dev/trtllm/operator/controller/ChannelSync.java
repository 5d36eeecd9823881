package dev.trtllm.operator.controller;

import dev.trtllm.operator.api.Api;
import dev.trtllm.operator.api.Run;
import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.api.RunStatusBuilder;
import dev.trtllm.operator.api.SlurmCluster;
import dev.trtllm.operator.api.SlurmClusterStatus;
import dev.trtllm.operator.api.TrtllmBuild;
import dev.trtllm.operator.channel.Candidate;
import dev.trtllm.operator.channel.Channels;
import dev.trtllm.operator.channel.RunGraph;
import dev.trtllm.operator.run.NewerVersionValues;
import dev.trtllm.operator.site.Sites;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Keeps channels in step with builds and their tests. A build's status records its tests, each test
 * keeps its finalizer until that record is stored, and the SlurmCluster's status names the builds.
 */
final class ChannelSync {
  private final RunIndex runs;
  private final Clusters clusters;
  private final Duration delay;

  /** What was last seen of each labelled build, so that a cluster is woken only for news. */
  private final Map<RunKey, List<Object>> seen = new ConcurrentHashMap<>();

  ChannelSync(RunIndex runs, Clusters clusters, Duration delay) {
    this.runs = runs;
    this.clusters = clusters;
    this.delay = delay;
  }

  /** The status with the record of the build's tests, if it has a channel. */
  RunStatus addTo(RunStatus status, Run<?> run) {
    return RunStatusBuilder.builder(status)
        .unpassedTests(candidate(run, status).map(Candidate::unpassed).orElse(List.of()))
        .build();
  }

  /** Call once the run's status is stored. */
  void runSeen(Run<?> run) {
    Optional<List<Object>> standing =
        candidate(run, run.statusOrNew())
            .map(own -> List.of(own.build().channel(), own.state(), own.why(), own.lastEnd()));
    List<Object> before =
        standing.isPresent()
            ? seen.put(RunKey.of(run), standing.get())
            : seen.remove(RunKey.of(run));
    if (!standing.equals(Optional.ofNullable(before))) {
      clusters.wake(ClusterKeys.of(run));
    }
    if (run.hasFinalizer(Api.FINALIZER)) {
      wakeBuildsAbove(run);
    }
  }

  void runGone(Run<?> run) {
    if (seen.remove(RunKey.of(run)) != null) {
      clusters.wake(ClusterKeys.of(run));
    }
    wakeBuildsAbove(run);
  }

  /** Whether a build has yet to record how this finished run ended. */
  boolean awaitsRecord(Run<?> run) {
    Predicate<RunStatus.Test> own = test -> test.uid().equals(run.getMetadata().getUid());
    return run.hasFinalizer(Api.FINALIZER)
        && buildsAbove(run)
            .anyMatch(
                build ->
                    build.statusOrNew().unpassedTests().stream().anyMatch(own)
                        != Candidate.of(build, graphOf(run)).unpassed().stream().anyMatch(own));
  }

  /** Whether a channel has this run as its build, or may yet. */
  boolean needs(Run<?> run) {
    return run instanceof TrtllmBuild build
        && Channels.needs(
            build,
            clusters
                .find(ClusterKeys.of(run))
                .map(SlurmCluster::statusOrNew)
                .orElse(SlurmClusterStatus.NEW),
            graphOf(run));
  }

  Channels of(SlurmCluster cluster, Instant now) {
    Sites.Key key = ClusterKeys.of(cluster);
    return Channels.of(
        cluster.statusOrNew(), buildsOn(key), runs.graph(key.namespace()), delay, now);
  }

  /** The time to live of its earlier builds may have been waiting for a channel to move. */
  void channelsMoved(Sites.Key key) {
    buildsOn(key).stream()
        .filter(build -> build.getSpec().ttlSecondsAfterFinished() != null)
        .forEach(build -> runs.wake(RunKey.of(build)));
  }

  private List<TrtllmBuild> buildsOn(Sites.Key key) {
    return runs.withChannel(key.namespace()).stream()
        .filter(build -> ClusterKeys.of(build).equals(key))
        .toList();
  }

  private void wakeBuildsAbove(Run<?> run) {
    buildsAbove(run).forEach(build -> runs.wake(RunKey.of(build)));
  }

  /** Those that are being deleted, or that a later release wrote, cannot be waited for. */
  private Stream<TrtllmBuild> buildsAbove(Run<?> run) {
    List<TrtllmBuild> labelled =
        run.getSpec().after().isEmpty()
            ? List.of()
            : runs.withChannel(run.getMetadata().getNamespace());
    if (labelled.isEmpty()) {
      return Stream.empty();
    }
    Set<String> lineage = new HashSet<>();
    graphOf(run).lineage(run, each -> lineage.add(each.getMetadata().getUid()));
    return labelled.stream()
        .filter(
            build ->
                !build.runName().equals(run.runName())
                    && !build.isMarkedForDeletion()
                    && build.unknownValues().isEmpty()
                    && !NewerVersionValues.REASON.equals(build.statusOrNew().reason()))
        .filter(
            build ->
                lineage.contains(build.getMetadata().getUid())
                    || build.statusOrNew().unpassedTests().stream()
                        .anyMatch(test -> lineage.contains(test.uid())));
  }

  private Optional<Candidate> candidate(Run<?> run, RunStatus status) {
    return run instanceof TrtllmBuild build && build.channel().isPresent()
        ? Optional.of(Candidate.of(build, status, graphOf(run)))
        : Optional.empty();
  }

  private RunGraph graphOf(Run<?> run) {
    return runs.graph(run.getMetadata().getNamespace());
  }
}
