package dev.trtllm.operator.run;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.trtllm.operator.api.InheritedSettings;
import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.RunSpec;
import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.api.schema.SpecValidator;
import dev.trtllm.operator.attempt.DesiredAttempt;
import dev.trtllm.operator.attempt.JobRequest;
import dev.trtllm.operator.attempt.Observation;
import dev.trtllm.operator.attempt.Outcome;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Decides the next status of a run, and what should become of its job. */
public final class Lifecycle {
  /** A safety net under events, which can be missed. */
  private static final Duration RESYNC = Duration.ofMinutes(2);

  private static final Duration SECRET_POLL = Duration.ofSeconds(5);

  private final RunSpec spec;
  private final RunStatus before;
  private final Facts facts;
  private final Instant now;
  private final StatusDraft draft;
  private final boolean cancelling;

  private Lifecycle(RunSpec spec, RunStatus before, Facts facts, Instant now) {
    this.spec = spec;
    this.before = before;
    this.facts = facts;
    this.now = now;
    this.draft = new StatusDraft(before, facts, now);
    this.cancelling = facts.deleting() || Boolean.TRUE.equals(spec.cancel());
  }

  /** The plan is null only while the run has never seen its SlurmCluster. */
  public static Decision decide(
      RunSpec spec, @Nullable Plan plan, RunStatus status, Facts facts, Instant now) {
    Decision decision = new Lifecycle(spec, status, facts, now).decide(plan);
    return decision.pollsForSecret()
        ? DecisionBuilder.builder(decision).recheck(SECRET_POLL).build()
        : decision;
  }

  private Decision decide(@Nullable Plan plan) {
    if (before.hasFinished()) {
      return over(draft.afterTheEnd());
    }
    List<String> unknown = NewerVersionValues.unknownOf(before, plan, facts);
    if (!unknown.isEmpty() && !cancelling && !facts.abandoned()) {
      return waiting(
              draft.stalledAsItIs(
                  NewerVersionValues.REASON,
                  NewerVersionValues.message(unknown)
                      + " Its job is not affected, and the run can still be cancelled."))
          .lock(facts.turn() == null ? null : facts.turn().lock())
          .build();
    }
    Optional<JobStatus> current = before.currentJob();
    if (plan != null && current.isPresent() && facts.observed(current.get()).outcome() != null) {
      return conclude(plan, current.get());
    }
    if (facts.abandoned()) {
      return over(draft.fail(StatusMessages.abandoned(current.map(JobStatus::id).orElse(null))));
    }
    if (plan != null && current.isPresent()) {
      return follow(plan, JobRecords.observed(current.get(), facts.observed(current.get())));
    }
    return startNext(plan, before.lastJob().orElse(null));
  }

  /** The job is, or is about to be, in Slurm's hands. */
  private Decision follow(Plan plan, JobStatus job) {
    Step step = plan.step(job);
    Observation seen = facts.observed(job);
    if (!cancelling && !JobRecords.isGivenUp(job)) {
      job = givenUpIfHopeless(plan, job);
    }
    DesiredAttempt.Goal goal =
        cancelling || JobRecords.isGivenUp(job)
            ? DesiredAttempt.Goal.CANCEL
            : Boolean.TRUE.equals(spec.hold()) ? DesiredAttempt.Goal.HOLD : DesiredAttempt.Goal.RUN;
    JobRequest request = null;
    PlanStopped stopped = null;
    if (job.id() == null && goal == DesiredAttempt.Goal.RUN) {
      try {
        if (BackupRecovery.wasRemoved(runDirectory(), facts)) {
          return over(draft.fail(BackupRecovery.REMOVED));
        }
        request = JobRecords.withRecord(step.request(job, facts), job);
        job = NodeExclusions.noted(job, request);
      } catch (PlanStopped h) {
        stopped = h;
      }
    }
    String refusal = JobEdits.standingRefusals(spec, job);
    StatusSummary summary =
        StatusMessages.ofLiveJob(job, seen, goal, stopped, refusal, before, facts.cluster());
    draft.record(job);
    DesiredAttempt desired =
        new DesiredAttempt(
            job.directory(),
            goal,
            job.cluster(),
            job.id(),
            JobRecords.since(job, facts.run()),
            request,
            step.watch(job),
            amendments(job));
    RunStatus status = draft.live(summary, step);
    return waiting(status)
        .desired(desired)
        .fileCheck(stopped == null ? null : stopped.fileCheck())
        .lock(StepLocks.held(step, job, status).orElse(null))
        .build();
  }

  /** Marks a job that will never start for cancelling, by the first remedy that applies. */
  private JobStatus givenUpIfHopeless(Plan plan, JobStatus job) {
    Optional<InheritedSettings> newer = Replacement.settings(job, before, facts);
    if (newer.isPresent()) {
      draft.inherit(newer.get());
      return JobRecords.with(
          job, Input.REPLACED_FOR, requireNonNullElse(before.reason(), "Stalled"));
    }
    return LateRejection.marked(
        SizeFallback.marked(job, plan.sizer(job), facts), facts.observed(job), amendments(job));
  }

  private Map<String, String> amendments(JobStatus job) {
    Map<String, String> amendments = new TreeMap<>(NodeExclusions.owed(job, facts.observed(job)));
    if (job.doesMainStep()) {
      amendments.putAll(JobEdits.owed(spec, job));
    }
    return amendments;
  }

  private Decision conclude(Plan plan, JobStatus live) {
    Observation seen = facts.observed(live);
    JobStatus job = JobRecords.observed(live, seen);
    Outcome outcome = LateRejection.outcome(job, requireNonNull(seen.outcome()));
    Step step = plan.step(job);
    Optional<Step.Lock> lock = StepLocks.awaited(step, job, facts);
    if (Replacement.isMarked(job) && lock.isPresent() && !cancelling && !facts.abandoned()) {
      // One correction frees many runs at once, which must not all import the same image.
      return awaitTurn(job, lock.get());
    }
    boolean cancelledByUser =
        (cancelling && !outcome.completed()) || outcome.state().equals(Outcome.WITHDRAWN);
    Optional<Verdict.Fail> refused =
        cancelling
            ? Optional.empty()
            : Replacement.afterCancel(job, outcome)
                .or(() -> SizeFallback.afterRefusal(job, outcome, plan.sizer(job), facts));
    Verdict verdict =
        refused.isPresent()
            ? refused.get()
            : cancelledByUser
                ? new Verdict.Cancelled()
                : SizeFallback.afterTimeLimit(
                    step.judge(job, outcome, facts), job, plan.sizer(job), facts, now);
    JobStatus ended = JobRecords.ended(job, outcome, verdict, facts.cluster().offers());
    draft.record(ended);
    draft.measure(step);

    if (verdict instanceof Verdict.Succeed success) {
      draft.keep(success.result());
    }
    draft.keep(step.result(draft.result(), job, outcome, facts));
    if (verdict instanceof Verdict.Succeed success && plan.after(ended, true).isEmpty()) {
      return over(draft.succeed(success.message()));
    }
    if (verdict instanceof Verdict.Cancelled cancelled) {
      return over(
          draft.cancel(StatusMessages.cancelled(ended, cancelledByUser), cancelled.lastLines()));
    }
    boolean goesOn = !(verdict instanceof Verdict.Fail failed) || failed.remedy() != null;
    if (goesOn && facts.abandoned()) {
      return over(draft.fail(StatusMessages.abandoned(null)));
    }
    if (verdict instanceof Verdict.Fail failed) {
      Verdict.Remedy remedy = failed.remedy();
      int retries = JobRecords.retries(ended);
      if (remedy != null && refused.isPresent()) {
        // Nothing ran, and the size or the cancel was our own doing, so retryLimit is not charged.
        return retry(plan, ended, remedy);
      }
      return remedy == null || cancelling || retries >= spec.retriesAllowed()
          ? over(draft.fail(StatusMessages.lastTry(failed, retries)))
          : retry(plan, ended, remedy.with(Input.RETRIES, retries + 1));
    }
    return startNext(plan, ended);
  }

  private Decision retry(Plan plan, JobStatus ended, Verdict.Remedy remedy) {
    JobStatus next =
        JobRecords.retry(
            ended, remedy, ended.doesMainStep() ? JobEdits.wanted(spec) : Map.of(), now);
    return follow(plan, SizeFallback.resized(next, plan.sizer(next), facts));
  }

  /** Between jobs: checks all that must hold, then settles on the next one. */
  private Decision startNext(@Nullable Plan plan, @Nullable JobStatus last) {
    try {
      if (last == null && facts.run().restored() && plan != null) {
        requireCluster();
        Optional<JobStatus> found = BackupRecovery.lastJob(runDirectory(), facts);
        if (found.isPresent()) {
          return follow(plan, found.get());
        }
      }
      if (cancelling) {
        return over(draft.end(StatusMessages.cancelled(null, true)));
      }
      Optional<String> misspelled = SpecValidator.objection(spec);
      if (misspelled.isPresent()) {
        throw PlanStopped.invalid(misspelled.get());
      }
      if (plan != null) {
        plan.validate();
      }
      if (last == null) {
        Dependencies.check(spec, facts);
      }
      if (Boolean.TRUE.equals(spec.hold())) {
        throw PlanStopped.at(StatusMessages.HELD);
      }
      String cluster = requireCluster();
      return launch(requireNonNull(plan), last, cluster);
    } catch (PlanStopped stopped) {
      return halted(stopped);
    }
  }

  private Decision launch(Plan plan, @Nullable JobStatus last, String cluster) throws PlanStopped {
    if (last != null && !last.cluster().equals(cluster)) {
      throw PlanStopped.at(StatusMessages.otherCluster(last, cluster));
    }
    Optional<Plan.Launch> next = plan.next(last, draft.result(), facts, now);
    if (next.isEmpty()) {
      return over(draft.succeed("Every step has succeeded."));
    }
    JobStatus job = JobRecords.first(next.get(), runDirectory(), cluster, last);
    Step step = plan.step(job);
    // Tried out now, so that a run never takes its turn only to wait for a Secret.
    step.request(job, facts);
    Optional<Step.Lock> lock = StepLocks.awaited(step, job, facts);
    if (lock.isPresent()) {
      return awaitTurn(job, lock.get());
    }
    return follow(
        plan, job.doesMainStep() ? JobRecords.requesting(job, JobEdits.wanted(spec)) : job);
  }

  private Decision awaitTurn(JobStatus job, Step.Lock lock) {
    return waiting(draft.idle(StatusMessages.awaitingTurn(lock)))
        .lock(StepLocks.key(job, lock))
        .build();
  }

  private Decision halted(PlanStopped stopped) {
    Failure failure = stopped.failure();
    StatusSummary summary = stopped.summary();
    if (failure != null) {
      return over(draft.fail(failure));
    }
    if (summary != null && summary.phase().isFinal()) {
      return over(draft.end(summary));
    }
    if (summary != null) {
      return waiting(draft.idle(summary)).fileCheck(stopped.fileCheck()).build();
    }
    // A file check takes a moment, which is not worth a write; nor must a run lose its place for
    // it.
    Facts.Turn turn = facts.turn();
    return waiting(draft.unchangedButForJobs())
        .fileCheck(stopped.fileCheck())
        .lock(turn == null ? null : turn.lock())
        .build();
  }

  private String requireCluster() throws PlanStopped {
    ClusterFacts cluster = facts.cluster();
    String name = cluster.slurmName();
    if (name == null) {
      throw PlanStopped.at(
          requireNonNullElse(cluster.trouble(), StatusMessages.CONNECTING.unlessKnown(before)));
    }
    return name;
  }

  private Decision over(RunStatus status) {
    Integer ttl = spec.ttlSecondsAfterFinished();
    // By our own clock: the completion time is by the cluster's, which can be minutes off.
    Optional<Duration> left =
        status
            .finishedAt()
            .filter(end -> ttl != null)
            .map(end -> Duration.between(now, end.plusSeconds(requireNonNull(ttl))));
    boolean expired = left.filter(time -> time.isNegative() || time.isZero()).isPresent();
    return waiting(status).recheck(expired ? RESYNC : left.orElse(null)).expired(expired).build();
  }

  private String runDirectory() {
    return facts.run().directory(requireNonNull(facts.cluster().settingsOf(before)).workDir());
  }

  /** The lock that a run with this status holds, for a process that has just started. */
  public static Optional<String> heldLock(Plan plan, RunStatus status) {
    return status.currentJob().flatMap(job -> StepLocks.held(plan.step(job), job, status));
  }

  private static DecisionBuilder waiting(RunStatus status) {
    return DecisionBuilder.builder().status(status).recheck(RESYNC);
  }
}
