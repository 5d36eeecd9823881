package dev.trtllm.operator.controller;

import dev.trtllm.operator.api.InheritedSettings;
import dev.trtllm.operator.api.Run;
import dev.trtllm.operator.api.RunKind;
import dev.trtllm.operator.api.SlurmCluster;
import dev.trtllm.operator.api.SlurmJob;
import dev.trtllm.operator.api.TrtllmBuild;
import dev.trtllm.operator.kube.Planner;
import dev.trtllm.operator.kube.Secrets;
import dev.trtllm.operator.link.StatusLinks;
import dev.trtllm.operator.run.Lifecycle;
import dev.trtllm.operator.run.RunIdentity;
import dev.trtllm.operator.site.Sites;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.javaoperatorsdk.operator.Operator;
import io.javaoperatorsdk.operator.api.reconciler.Reconciler;
import io.javaoperatorsdk.operator.processing.retry.GenericRetry;
import java.io.Closeable;
import java.time.Duration;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CountDownLatch;

/** The three reconcilers, and what they share. */
public final class Controllers implements Closeable {
  /** For the SDK's pool. Reconciles wait on the API server only. */
  public static final int THREADS = 10;

  /** Of those, the ones kept for cancels and SlurmClusters. */
  private static final int RESERVED_THREADS = 4;

  /** A reply is held whole, in several copies, so one list of all runs would outgrow the cache. */
  private static final long LIST_PAGE = 25;

  private final ReconcilerServices shared;
  private final Duration fileLag;

  // The SDK reads a reconciler's resource type from its class.
  private static final class Builds extends RunReconciler<TrtllmBuild> {
    Builds(ReconcilerServices shared) {
      super(RunKind.TRTLLM_BUILD, shared);
    }
  }

  private static final class Jobs extends RunReconciler<SlurmJob> {
    Jobs(ReconcilerServices shared) {
      super(RunKind.SLURM_JOB, shared);
    }
  }

  public Controllers(
      KubernetesClient client,
      Sites sites,
      Listener listener,
      StatusLinks links,
      Duration fileLag,
      Duration channelDelay) {
    RunIndex runs = new RunIndex();
    RunLocks locks = new RunLocks(() -> heldLocks(runs), runs::wake);
    Clusters clusters = new Clusters(runs);
    this.shared =
        new ReconcilerServices(
            sites,
            runs,
            clusters,
            locks,
            new ReconcileLimiter(THREADS - RESERVED_THREADS, runs::wake),
            new Secrets(client),
            new Events(client),
            listener,
            links,
            new ChannelSync(runs, clusters, channelDelay),
            new Removals(client, sites, runs, clusters),
            new CountDownLatch(1));
    this.fileLag = fileLag;
  }

  /** Registers them for these namespaces, or for all if there are none, and starts the operator. */
  public void start(Operator operator, Set<String> namespaces) {
    register(operator, SlurmCluster.class, new ClusterReconciler(shared, fileLag), namespaces);
    register(operator, TrtllmBuild.class, new Builds(shared), namespaces);
    register(operator, SlurmJob.class, new Jobs(shared), namespaces);
    operator.start();
    shared.cachesFull().countDown();
  }

  /** Of use only once {@link #start} has returned. */
  public ResourceCache cache() {
    return new ResourceCache(shared);
  }

  @Override
  public void close() {
    shared.removals().close();
    shared.events().close();
  }

  private static <P extends HasMetadata> void register(
      Operator operator, Class<P> type, Reconciler<P> reconciler, Set<String> namespaces) {
    operator.register(
        reconciler,
        configuration -> {
          configuration
              .withName(HasMetadata.getKind(type).toLowerCase(Locale.ROOT))
              // Deletion goes through reconcile too, which unlike a Cleaner can write the status.
              .withTriggerReconcilerOnAllEvents(true)
              .withGenerationAware(false)
              .withInformerListLimit(LIST_PAGE)
              .withOnUpdateFilter(Controllers::isUsersChange)
              .withRetry(
                  new GenericRetry()
                      .setMaxAttempts(-1)
                      .setInitialInterval(500)
                      .setMaxInterval(15_000));
          if (!namespaces.isEmpty()) {
            configuration.settingNamespaces(namespaces);
          }
        });
  }

  /** Annotations and labels count, as for abandoning a run; our own status writes do not. */
  private static boolean isUsersChange(HasMetadata after, HasMetadata before) {
    ObjectMeta now = after.getMetadata();
    ObjectMeta then = before.getMetadata();
    return !(now.getUid().equals(then.getUid())
        && Objects.equals(now.getGeneration(), then.getGeneration())
        && Objects.equals(now.getDeletionTimestamp(), then.getDeletionTimestamp())
        && now.getAnnotations().equals(then.getAnnotations())
        && now.getLabels().equals(then.getLabels())
        && now.getFinalizers().equals(then.getFinalizers()));
  }

  private static Map<RunKey, String> heldLocks(RunIndex runs) {
    Map<RunKey, String> held = new HashMap<>();
    for (Run<?> run : runs.unfinished()) {
      InheritedSettings inherited = run.statusOrNew().inherited();
      if (inherited != null) {
        Lifecycle.heldLock(
                Planner.plan(run.getSpec(), RunIdentity.of(run), inherited), run.statusOrNew())
            .ifPresent(lock -> held.put(RunKey.of(run), lock));
      }
    }
    return held;
  }
}
