package dev.trtllm.operator.controller;

import dev.trtllm.operator.api.Api;
import dev.trtllm.operator.api.InheritedSettings;
import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.Run;
import dev.trtllm.operator.api.RunKind;
import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.api.RunStatusBuilder;
import dev.trtllm.operator.api.SlurmCluster;
import dev.trtllm.operator.attempt.DesiredAttempt;
import dev.trtllm.operator.kube.Planner;
import dev.trtllm.operator.run.ClusterFacts;
import dev.trtllm.operator.run.Decision;
import dev.trtllm.operator.run.DecisionBuilder;
import dev.trtllm.operator.run.Facts;
import dev.trtllm.operator.run.Lifecycle;
import dev.trtllm.operator.run.NewerVersionValues;
import dev.trtllm.operator.run.Plan;
import dev.trtllm.operator.run.RunIdentity;
import dev.trtllm.operator.site.Site;
import dev.trtllm.operator.site.Sites;
import dev.trtllm.operator.tracker.JobTracker;
import dev.trtllm.operator.tracker.SecretsRemoval;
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
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.MDC;

/** Reconciles runs of one kind. It never waits on SSH: the site's tracker wakes it with news. */
class RunReconciler<P extends Run<?>> implements Reconciler<P> {
  /** For a wait on another of our threads, which takes a moment. */
  private static final Duration SOON = Duration.ofMillis(500);

  private final RunKind kind;
  private final ReconcilerServices shared;
  private final WakeupSource<P> news = new WakeupSource<>("slurm");

  /**
   * Each unfinished run as last seen, to let go of its job should it vanish in spite of its
   * finalizer.
   */
  private final Map<RunKey, Engagement> engaged = new ConcurrentHashMap<>();

  private record Engagement(String uid, Sites.Key cluster, Optional<String> directory) {}

  RunReconciler(RunKind kind, ReconcilerServices shared) {
    this.kind = kind;
    this.shared = shared;
  }

  @Override
  public List<EventSource<?, P>> prepareEventSources(EventSourceContext<P> context) {
    shared.runs().register(kind, context.getPrimaryCache(), news::propagateEvent);
    return List.of(news);
  }

  @Override
  public UpdateControl<P> reconcile(P run, Context<P> context) throws InterruptedException {
    shared.cachesFull().await();
    RunKey key = RunKey.of(run);
    Engagement earlier = engaged.get(key);
    if (context.isPrimaryResourceDeleted()
        || (earlier != null && !earlier.uid().equals(run.getMetadata().getUid()))) {
      letGo(key, run);
    }
    if (context.isPrimaryResourceDeleted()) {
      news.checkForRecreation(run, context);
      return UpdateControl.noUpdate();
    }
    if (!isUrgent(run) && !shared.slots().enter(key)) {
      return UpdateControl.noUpdate();
    }
    try (MDC.MDCCloseable job = MDC.putCloseable("jobId", run.statusOrNew().jobId())) {
      shared.clusters().enter(run);
      Duration recheck =
          !isUrgent(run) && shared.removals().holdsBack(run) ? SOON : advance(key, run, context);
      return recheck == null
          ? UpdateControl.noUpdate()
          : UpdateControl.<P>noUpdate().rescheduleAfter(recheck);
    } catch (KubernetesClientException e) {
      return ResourceWrites.afterFailure(e);
    } finally {
      shared.clusters().leave(key);
      shared.slots().leave(key);
    }
  }

  /** Until its job has ended, a run that is being cancelled holds nodes. */
  private static boolean isUrgent(Run<?> run) {
    return run.isMarkedForDeletion() || Boolean.TRUE.equals(run.getSpec().cancel());
  }

  private @Nullable Duration advance(RunKey key, P seen, Context<P> context) {
    RunStatus before = seen.statusOrNew();
    RunIdentity identity = RunIdentity.of(seen);
    // The id of a spec that was not read whole would be wrong.
    P run =
        before.hasFinished() || seen.isMarkedForDeletion() || !seen.unknownValues().isEmpty()
            ? seen
            : ResourceWrites.metadata(seen, true, Map.of(Api.RUN_ID, identity.id()), context);
    ClusterFacts cluster = shared.clusters().factsFor(run);
    Optional<JobTracker> tracker =
        cluster.settings() == null
            ? Optional.empty()
            : shared.sites().find(ClusterKeys.of(run)).map(Site::tracker);
    InheritedSettings inherited = cluster.settingsOf(before);
    Plan plan = inherited == null ? null : Planner.plan(run.getSpec(), identity, inherited);

    Decision decision =
        withSharing(
            run,
            decide(key, run, plan, RunFacts.gather(shared, run, identity, cluster, plan, tracker)));
    DesiredAttempt desired = decision.desired();
    if (run.isMarkedForDeletion()
        && desired != null
        && desired.goal() == DesiredAttempt.Goal.CANCEL) {
      // The deletion is its own record. A namespace that is deleted takes our Role with it, and
      // the write below then fails.
      tracker.ifPresent(jobs -> jobs.want(desired, () -> shared.runs().wake(key)));
    }
    if (!decision.status().equals(before) && !decision.status().equals(RunStatus.NEW)) {
      run.setStatus(decision.status());
      if (NewerVersionValues.REASON.equals(decision.status().reason())
          && decision.status().jobs().equals(before.jobs())) {
        ResourceWrites.statusSummary(run, context.getClient());
      } else {
        run = ResourceWrites.status(run, context);
      }
      announce(key, run, before);
    }
    shared.listener().runSeen(key, run);
    shared.channels().runSeen(run);

    // Only now, with the intent on record, may anything happen on the cluster.
    takeTurn(key, decision);
    tracker.ifPresent(
        jobs -> TrackerHandoff.give(decision, jobs, key.toString(), () -> shared.runs().wake(key)));
    boolean hasFinalizer = run.hasFinalizer(Api.FINALIZER);
    SecretsRemoval removal =
        tracker
            .map(
                jobs ->
                    CleanUp.request(
                        decision.status(),
                        plan,
                        hasFinalizer,
                        jobs,
                        Instant.now(),
                        () -> shared.runs().wake(key)))
            .orElseGet(
                () ->
                    CleanUp.mayHaveSecrets(decision.status(), plan)
                        ? SecretsRemoval.PENDING
                        : SecretsRemoval.DONE);
    if (!decision.status().hasFinished()) {
      engaged.put(
          key,
          new Engagement(
              run.getMetadata().getUid(),
              ClusterKeys.of(run),
              decision.status().currentJob().map(JobStatus::directory)));
      return decision.recheck();
    }
    engaged.remove(key);
    if (plan != null && !before.hasFinished()) {
      tracker.ifPresent(
          jobs -> decision.status().lastJob().map(plan::leftovers).ifPresent(jobs::discard));
    }
    if (shared.channels().awaitsRecord(run)) {
      return SOON;
    }
    if (!CleanUp.keepsFinalizer(decision.status(), removal, run.isMarkedForDeletion(), cluster)) {
      run = ResourceWrites.metadata(run, false, Map.of(), context);
    }
    if (decision.expired()
        && !run.isMarkedForDeletion()
        && !run.hasKeepLabel()
        && shared.runs().after(key).isEmpty()
        && !shared.channels().needs(run)) {
      ResourceWrites.delete(run, context);
    }
    return decision.recheck();
  }

  /** A run that needs a turn asks for it, and if that is granted at once, decides again. */
  private Decision decide(RunKey key, P run, @Nullable Plan plan, Facts facts) {
    Instant now = Instant.now();
    RunStatus status = shared.removals().statusOf(run);
    Decision decision = Lifecycle.decide(run.getSpec(), plan, status, facts, now);
    String lock = decision.lock();
    if (lock == null || decision.desired() != null) {
      return decision;
    }
    Facts.Turn turn = shared.locks().ask(key, lock, facts.run().created());
    return turn.equals(facts.turn())
        ? decision
        : Lifecycle.decide(run.getSpec(), plan, status, facts.with(turn), now);
  }

  /** Adds what the status says for others' sake: its links, and a channel's record of tests. */
  private Decision withSharing(P run, Decision decision) {
    if (decision.status().equals(RunStatus.NEW)
        || NewerVersionValues.REASON.equals(decision.status().reason())) {
      return decision;
    }
    boolean served = shared.clusters().of(run).filter(SlurmCluster::servesFiles).isPresent();
    return DecisionBuilder.builder(decision)
        .status(shared.links().addTo(shared.channels().addTo(decision.status(), run), run, served))
        .build();
  }

  private void takeTurn(RunKey key, Decision decision) {
    String lock = decision.lock();
    if (lock == null) {
      shared.locks().leave(key);
    } else if (decision.desired() != null) {
      shared.locks().hold(key, lock);
    }
  }

  private void announce(RunKey key, P run, RunStatus before) {
    RunStatus after = run.statusOrNew();
    MDC.put("jobId", after.jobId());
    shared.listener().runChanged(run, before);
    StatusEvents.between(before, after).forEach(notice -> shared.events().record(run, notice));
    // Otherwise each of a build's tests would wake all the others.
    if (!RunStatusBuilder.builder(before)
        .unpassedTests(after.unpassedTests())
        .build()
        .equals(after)) {
      shared.runs().wake(shared.runs().after(key));
    }
    if (after.hasFinished() && !before.hasFinished()) {
      wakeParents(key, run);
    }
  }

  /** Their time to live may have been waiting for this run. */
  private void wakeParents(RunKey key, P run) {
    run.getSpec()
        .after()
        .forEach(after -> shared.runs().wake(new RunKey(key.namespace(), after.parent())));
  }

  private void letGo(RunKey key, P run) {
    Engagement engagement = engaged.remove(key);
    if (engagement != null) {
      shared
          .sites()
          .find(engagement.cluster())
          .map(Site::tracker)
          .ifPresent(
              tracker -> {
                engagement.directory().ifPresent(tracker::disown);
                tracker.discardFindings(key.toString());
              });
    }
    shared.locks().leave(key);
    shared.slots().leave(key);
    shared.listener().runGone(key);
    shared.channels().runGone(run);
    shared.removals().runGone(run);
    shared.runs().wake(shared.runs().after(key));
    wakeParents(key, run);
  }
}
