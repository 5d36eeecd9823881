package dev.trtllm.operator.controller;

import static java.util.Objects.requireNonNull;

import dev.trtllm.operator.api.Api;
import dev.trtllm.operator.api.Run;
import dev.trtllm.operator.api.RunKind;
import dev.trtllm.operator.api.RunName;
import dev.trtllm.operator.api.TrtllmBuild;
import dev.trtllm.operator.channel.RunGraph;
import dev.trtllm.operator.site.Sites;
import io.javaoperatorsdk.operator.processing.event.ResourceID;
import io.javaoperatorsdk.operator.processing.event.source.IndexerResourceCache;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Predicate;

/** Finds runs of both kinds in the informers' caches, and wakes their reconcilers. */
final class RunIndex {
  private static final String BY_CLUSTER = "cluster";
  private static final String BY_PARENT = "parent";
  private static final String WITH_CHANNEL = "channel";

  private final Map<RunKind, Source<?>> sources = new ConcurrentHashMap<>();

  private record Source<P extends Run<?>>(
      IndexerResourceCache<P> cache, Consumer<ResourceID> wake) {}

  <P extends Run<?>> void register(
      RunKind kind, IndexerResourceCache<P> cache, Consumer<ResourceID> wake) {
    cache.addIndexer(
        BY_CLUSTER, run -> needsCluster(run) ? List.of(ClusterKeys.of(run).toString()) : List.of());
    cache.addIndexer(
        BY_PARENT,
        run ->
            run.getSpec().after().stream()
                .map(
                    after ->
                        new RunKey(run.getMetadata().getNamespace(), after.parent()).toString())
                .distinct()
                .toList());
    cache.addIndexer(
        WITH_CHANNEL,
        run -> hasChannel(run) ? List.of(run.getMetadata().getNamespace()) : List.of());
    sources.put(kind, new Source<>(cache, wake));
  }

  Optional<Run<?>> find(RunKey key) {
    return source(key).cache().get(key.resourceId()).map(run -> run);
  }

  /** The runs on a cluster that are unfinished, or whose secrets have yet to be removed. */
  List<Run<?>> on(Sites.Key cluster) {
    return lookUp(BY_CLUSTER, cluster.toString(), RunIndex::needsCluster);
  }

  /** The unfinished runs that come after this one. */
  List<Run<?>> after(RunKey parent) {
    return lookUp(BY_PARENT, parent.toString(), RunIndex::isOpen);
  }

  /** The builds of a namespace that have a channel label. */
  List<TrtllmBuild> withChannel(String namespace) {
    return lookUp(WITH_CHANNEL, namespace, RunIndex::hasChannel).stream()
        .map(TrtllmBuild.class::cast)
        .toList();
  }

  RunGraph graph(String namespace) {
    return new RunGraph() {
      @Override
      public Optional<Run<?>> find(RunName name) {
        return RunIndex.this.find(new RunKey(namespace, name));
      }

      @Override
      public List<Run<?>> after(RunName parent) {
        return lookUp(BY_PARENT, new RunKey(namespace, parent).toString(), any -> true);
      }
    };
  }

  List<Run<?>> all() {
    return sources.values().stream().<Run<?>>flatMap(source -> source.cache().list()).toList();
  }

  List<Run<?>> unfinished() {
    return all().stream().filter(RunIndex::isOpen).toList();
  }

  void wake(RunKey key) {
    source(key).wake().accept(key.resourceId());
  }

  void wake(List<Run<?>> runs) {
    runs.forEach(run -> wake(RunKey.of(run)));
  }

  /** An index lags behind our own writes, which a look-up by name does not. */
  private List<Run<?>> lookUp(String index, String value, Predicate<Run<?>> which) {
    return sources.values().stream()
        .<Run<?>>flatMap(source -> source.cache().byIndex(index, value).stream())
        .flatMap(run -> find(RunKey.of(run)).stream())
        .filter(which)
        .toList();
  }

  private Source<?> source(RunKey key) {
    return requireNonNull(sources.get(key.name().kind()));
  }

  private static boolean isOpen(Run<?> run) {
    return !run.statusOrNew().hasFinished();
  }

  private static boolean hasChannel(Run<?> run) {
    return run instanceof TrtllmBuild build && build.channel().isPresent();
  }

  private static boolean needsCluster(Run<?> run) {
    return isOpen(run) || run.hasFinalizer(Api.FINALIZER);
  }
}
