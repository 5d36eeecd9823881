package dev.trtllm.operator.controller;

import dev.trtllm.operator.api.InheritedSettings;
import dev.trtllm.operator.api.Run;
import dev.trtllm.operator.api.SlurmCluster;
import dev.trtllm.operator.api.SlurmClusterStatus;
import dev.trtllm.operator.run.ClusterFacts;
import dev.trtllm.operator.run.StatusSummary;
import dev.trtllm.operator.site.Sites;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.javaoperatorsdk.operator.processing.event.ResourceID;
import io.javaoperatorsdk.operator.processing.event.source.IndexerResourceCache;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What the SlurmCluster reconciler last found, for the runs to read. */
final class Clusters {
  private final Map<Sites.Key, Entry> entries = new ConcurrentHashMap<>();
  private final Map<RunKey, Sites.Key> starting = new ConcurrentHashMap<>();
  private final RunIndex runs;
  private volatile Function<ResourceID, Optional<SlurmCluster>> cache = id -> Optional.empty();
  private volatile Supplier<Stream<SlurmCluster>> listing = Stream::empty;
  private volatile Consumer<ResourceID> wake = id -> {};

  /**
   * One cluster. A run that has started may go on where a new one may not, as after the Secret is
   * deleted.
   */
  record Entry(String uid, long generation, ClusterFacts forNewRuns, ClusterFacts forStartedRuns) {}

  Clusters(RunIndex runs) {
    this.runs = runs;
  }

  void register(IndexerResourceCache<SlurmCluster> informer, Consumer<ResourceID> wakeReconciler) {
    cache = informer::get;
    listing = informer::list;
    wake = wakeReconciler;
  }

  Optional<SlurmCluster> find(Sites.Key key) {
    return cache.apply(new ResourceID(key.name(), key.namespace()));
  }

  List<SlurmCluster> all() {
    return listing.get().toList();
  }

  /** The run's SlurmCluster, unless that now leads to another account's files than the run's. */
  Optional<SlurmCluster> of(Run<?> run) {
    InheritedSettings own = run.statusOrNew().inherited();
    return find(ClusterKeys.of(run))
        .filter(
            cluster -> own == null || own.hasAccountOf(InheritedSettings.from(cluster.getSpec())));
  }

  void wake(Sites.Key key) {
    wake.accept(new ResourceID(key.name(), key.namespace()));
  }

  void update(Sites.Key key, @Nullable Entry entry) {
    Entry before = entry == null ? entries.remove(key) : entries.put(key, entry);
    if (entry == null || !entry.equals(before)) {
      runs.wake(runs.on(key));
    }
  }

  /** Brackets a reconcile that may record a run's first job on facts from before a deletion. */
  void enter(Run<?> run) {
    if (run.statusOrNew().jobs().isEmpty()) {
      starting.put(RunKey.of(run), ClusterKeys.of(run));
    }
  }

  void leave(RunKey run) {
    starting.remove(run);
  }

  boolean mayBeStartingOn(Sites.Key key) {
    return starting.containsValue(key);
  }

  ClusterFacts factsFor(Run<?> run) {
    Sites.Key key = ClusterKeys.of(run);
    Optional<SlurmCluster> resource = find(key);
    if (resource.isEmpty()) {
      return unusable(
          null,
          StatusSummary.stuck(
              "ClusterNotFound",
              "There is no SlurmCluster "
                  + key.name()
                  + " in this namespace. The run goes on once it is created."));
    }
    InheritedSettings settings = InheritedSettings.from(resource.get().getSpec());
    InheritedSettings own = run.statusOrNew().inherited();
    if (own != null && !own.hasAccountOf(settings)) {
      return unusable(
          null,
          StatusSummary.stuck(
              "OtherCluster",
              "This run started as %s in %s, but SlurmCluster %s has been created anew with another user or workDir. Delete it, and create it as it was."
                  .formatted(own.user(), own.workDir(), key.name())));
    }
    ObjectMeta meta = resource.get().getMetadata();
    Entry entry = entries.get(key);
    if (entry == null
        || !entry.uid().equals(meta.getUid())
        || (own == null && entry.generation() != meta.getGeneration())) {
      return unusable(settings, null);
    }
    return own == null ? entry.forNewRuns() : entry.forStartedRuns();
  }

  private static ClusterFacts unusable(
      @Nullable InheritedSettings settings, @Nullable StatusSummary trouble) {
    return new ClusterFacts(settings, null, trouble, false, SlurmClusterStatus.NEW);
  }
}
