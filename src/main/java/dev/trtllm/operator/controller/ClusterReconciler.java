package dev.trtllm.operator.controller;

import static java.util.Objects.requireNonNullElse;

import dev.trtllm.operator.api.Condition;
import dev.trtllm.operator.api.InheritedSettings;
import dev.trtllm.operator.api.LoginStatus;
import dev.trtllm.operator.api.Run;
import dev.trtllm.operator.api.SlurmCluster;
import dev.trtllm.operator.api.SlurmClusterStatus;
import dev.trtllm.operator.api.SlurmClusterStatusBuilder;
import dev.trtllm.operator.kube.ClusterSettings;
import dev.trtllm.operator.run.NewerVersionValues;
import dev.trtllm.operator.site.Health;
import dev.trtllm.operator.site.Site;
import dev.trtllm.operator.site.SiteProblem;
import dev.trtllm.operator.site.SiteSettings;
import dev.trtllm.operator.site.Sites;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import io.javaoperatorsdk.operator.api.reconciler.EventSourceContext;
import io.javaoperatorsdk.operator.api.reconciler.Reconciler;
import io.javaoperatorsdk.operator.api.reconciler.UpdateControl;
import io.javaoperatorsdk.operator.processing.event.source.EventSource;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Keeps a site for each SlurmCluster, for as long as any run needs it, and reports on it. */
final class ClusterReconciler implements Reconciler<SlurmCluster> {
  /** Secrets are read, not watched: often while one may be being fixed, seldom otherwise. */
  private static final Duration WHILE_NOT_READY = Duration.ofSeconds(3);

  private static final Duration WHILE_READY = Duration.ofMinutes(1);
  private static final Duration WHILE_DELETING = Duration.ofSeconds(1);
  private static final Duration WHILE_LOGGING_IN = Duration.ofMillis(200);

  private final ReconcilerServices shared;
  private final ClusterLogins logins;
  private final ClusterSharing sharing;
  private final Duration fileLag;
  private final WakeupSource<SlurmCluster> health = new WakeupSource<>("health");

  ClusterReconciler(ReconcilerServices shared, Duration fileLag) {
    this.shared = shared;
    this.logins = new ClusterLogins(shared);
    this.sharing = new ClusterSharing(shared);
    this.fileLag = fileLag;
  }

  @Override
  public List<EventSource<?, SlurmCluster>> prepareEventSources(
      EventSourceContext<SlurmCluster> context) {
    shared.clusters().register(context.getPrimaryCache(), health::propagateEvent);
    return List.of(health);
  }

  @Override
  public UpdateControl<SlurmCluster> reconcile(SlurmCluster cluster, Context<SlurmCluster> context)
      throws InterruptedException {
    shared.cachesFull().await();
    Sites.Key key = ClusterKeys.of(cluster);
    try {
      if (context.isPrimaryResourceDeleted()) {
        logins.remove(key);
        sharing.remove(key);
        shared.sites().remove(key);
        shared.clusters().update(key, null);
        shared.listener().clusterGone(key);
        health.checkForRecreation(cluster, context);
        return UpdateControl.noUpdate();
      }
      boolean deleting = cluster.isMarkedForDeletion();
      // Read first, so that a run which starts meanwhile shows in one of the two.
      boolean unsettled = deleting && shared.clusters().mayBeStartingOn(key);
      if (deleting && startedRuns(cluster).isEmpty()) {
        if (unsettled) {
          return UpdateControl.<SlurmCluster>noUpdate().rescheduleAfter(WHILE_DELETING);
        }
        ResourceWrites.metadata(cluster, false, Map.of(), context);
        return UpdateControl.noUpdate();
      }
      SlurmClusterStatus status =
          report(
              key,
              deleting ? cluster : ResourceWrites.metadata(cluster, true, Map.of(), context),
              context);
      return UpdateControl.<SlurmCluster>noUpdate()
          .rescheduleAfter(sharing.nextLook(key, nextLook(status, deleting)));
    } catch (KubernetesClientException e) {
      return ResourceWrites.afterFailure(e);
    }
  }

  private static Duration nextLook(SlurmClusterStatus status, boolean deleting) {
    if (status.login() != null && !status.login().phase().isFinal()) {
      return WHILE_LOGGING_IN;
    }
    return deleting
        ? WHILE_DELETING
        : Condition.holds(status.conditions(), SlurmClusterStatus.READY)
            ? WHILE_READY
            : WHILE_NOT_READY;
  }

  private SlurmClusterStatus report(
      Sites.Key key, SlurmCluster cluster, Context<SlurmCluster> context) {
    SiteProblem objection = configure(key, cluster);
    if (!cluster.unknownValues().isEmpty()) {
      objection =
          new SiteProblem(
              NewerVersionValues.REASON, NewerVersionValues.message(cluster.unknownValues()), true);
    }
    if (cluster.isMarkedForDeletion()) {
      String names =
          startedRuns(cluster).stream()
              .limit(5)
              .map(run -> run.runName().toString())
              .collect(Collectors.joining(", "));
      objection =
          new SiteProblem(
              "Deleting",
              "It is being deleted, which waits for the runs that have started: "
                  + names
                  + ". Cancel or delete them to hurry.",
              true);
    }
    // Before the health is read, so that a finished login is stored with what it led to.
    LoginStatus login = logins.reconcile(cluster, objection, context.getClient(), () -> wake(key));
    Optional<Site> site = shared.sites().find(key);
    Health state = site.map(Site::health).orElse(Health.UNCHECKED);
    ClusterReport report = new ClusterReport(cluster, state, objection);
    SlurmClusterStatus before = cluster.statusOrNew();
    SlurmClusterStatus status =
        sharing.addTo(
            SlurmClusterStatusBuilder.builder(report.status(Instant.now())).login(login).build(),
            cluster);
    shared.clusters().update(key, report.forRuns(status));
    shared
        .listener()
        .clusterSeen(
            key,
            (state.checked() || site.isEmpty()) ? Boolean.valueOf(state.watching()) : null,
            status.credentialExpiryTime());

    Condition ready = status.conditions().get(0);
    if (!status.equals(before)) {
      cluster.setStatus(status);
      ResourceWrites.status(cluster, context);
      sharing.announce(cluster, before);
      boolean news =
          Condition.find(before.conditions(), ready.type())
              .filter(old -> old.reason().equals(ready.reason()))
              .isEmpty();
      if (news && !ready.status().equals(Condition.UNKNOWN)) {
        shared
            .events()
            .record(
                cluster,
                new Events.Notice(
                    ready.status().equals(Condition.FALSE),
                    ready.reason(),
                    requireNonNullElse(ready.message(), "")));
      }
      if (login != null && login.message() != null && !login.equals(before.login())) {
        shared.events().record(cluster, new Events.Notice(true, "LoginFailed", login.message()));
      }
    }
    return status;
  }

  private void wake(Sites.Key key) {
    shared.clusters().wake(key);
  }

  /** If the Secret is unusable, the site goes on with the last credentials that it was given. */
  private @Nullable SiteProblem configure(Sites.Key key, SlurmCluster cluster) {
    try {
      SiteSettings settings =
          ClusterSettings.of(
              cluster, name -> shared.secrets().read(key.namespace(), name), fileLag);
      shared.sites().configure(key, settings, () -> wake(key));
      return null;
    } catch (ClusterSettings.Unusable e) {
      return e.trouble();
    }
  }

  private List<Run<?>> startedRuns(SlurmCluster cluster) {
    Sites.Key key = ClusterKeys.of(cluster);
    InheritedSettings settings = InheritedSettings.from(cluster.getSpec());
    // The removal of a finished run's secrets is worth a wait only while it can be done.
    boolean watching =
        shared.sites().find(key).filter(site -> site.health().watching()).isPresent();
    return shared.runs().on(key).stream()
        .filter(run -> !run.statusOrNew().jobs().isEmpty())
        // A run of an earlier SlurmCluster of this name waits for this one to go.
        .filter(
            run ->
                requireNonNullElse(run.statusOrNew().inherited(), settings).hasAccountOf(settings))
        .filter(run -> watching || !run.statusOrNew().hasFinished())
        .toList();
  }
}
