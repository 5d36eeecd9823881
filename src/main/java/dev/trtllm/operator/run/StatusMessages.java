package dev.trtllm.operator.run;

import static java.util.Objects.requireNonNullElse;

import dev.trtllm.operator.api.Api;
import dev.trtllm.operator.api.FailureReason;
import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.Phase;
import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.attempt.DesiredAttempt;
import dev.trtllm.operator.attempt.Observation;
import dev.trtllm.operator.attempt.Observation.Obstacle;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What a status says in each situation of the lifecycle. */
final class StatusMessages {
  static final StatusSummary HELD =
      StatusSummary.waiting("Held", "The run is on hold. Set spec.hold to false to let it go on.");
  static final StatusSummary CONNECTING =
      StatusSummary.waiting("Connecting", "Connecting to the cluster.");

  private static final StatusSummary SUBMITTING =
      StatusSummary.waiting("Submitting", "Submitting the job to Slurm.");
  private static final Set<Obstacle.Kind> OF_SUBMISSION =
      Set.of(
          Obstacle.Kind.JOB_LIMIT,
          Obstacle.Kind.SUBMIT_DEFERRED,
          Obstacle.Kind.SUBMIT_UNCONFIRMED,
          Obstacle.Kind.SUBMIT_REFUSED);
  private static final String ABANDON =
      "If the cluster is gone for good, annotate this resource with " + Api.ABANDON + "=true.";

  private StatusMessages() {}

  static StatusSummary ofLiveJob(
      JobStatus job,
      Observation seen,
      DesiredAttempt.Goal goal,
      @Nullable PlanStopped stopped,
      @Nullable String refusal,
      RunStatus before,
      ClusterFacts cluster) {
    boolean sameJob =
        before.lastJob().map(JobStatus::directory).equals(Optional.of(job.directory()));
    // Not being able to ask changes no phase.
    Phase phase = sameJob && before.phase() == Phase.RUNNING ? Phase.RUNNING : Phase.PENDING;
    StatusSummary trouble = cluster.trouble();
    Obstacle obstacle = seen.obstacle();
    Observation.Job shown = seen.job();
    if (trouble != null && !cluster.watching()) {
      boolean stalled = trouble.stalled() || goal == DesiredAttempt.Goal.CANCEL;
      return new StatusSummary(phase, trouble.reason(), trouble.message(), stalled)
          .adding(
              goal == DesiredAttempt.Goal.CANCEL
                  ? "The job cannot be cancelled until then. " + ABANDON
                  : "The job is not affected, and will be looked at again.");
    }
    if (obstacle != null && !isMoot(obstacle.kind(), goal, stopped)) {
      return ofObstacle(obstacle, job).in(phase);
    }
    Optional<String> tooLarge = Input.REFUSED_FOR.find(job);
    if (tooLarge.isPresent()) {
      return StatusSummary.waiting(
          "Resizing",
          "Slurm would never start job %s (%s), so it is being replaced by a smaller one."
              .formatted(job.id(), tooLarge.get()));
    }
    if (Replacement.isMarked(job)) {
      return StatusSummary.waiting(
          "Resubmitting",
          "The SlurmCluster's settings have changed, so the job that could not start is being"
              + " replaced.");
    }
    if (goal == DesiredAttempt.Goal.CANCEL) {
      return new StatusSummary(phase, "Cancelling", "Waiting for Slurm to end the job.", false)
          .adding(
              Input.REJECTED_FOR
                  .find(job)
                  .map(why -> "It would never start (" + why + ").")
                  .orElse(null));
    }
    boolean aboutToBeReleased =
        shown != null
            && goal == DesiredAttempt.Goal.RUN
            && shown.reason().equals(Observation.Job.HELD_BY_US);
    if (shown != null && !aboutToBeReleased) {
      return ofSlurm(job, shown)
          .adding(job.note())
          .adding(refusal == null ? null : "Slurm refused " + refusal + ".")
          .adding(shown.waiting() ? job.warning() : null);
    }
    if (job.id() != null) {
      StatusSummary queued =
          StatusSummary.waiting("Queued", "Slurm has the job as " + job.id() + ".")
              .adding(job.note())
              .adding(job.warning());
      return (job.id().equals(before.jobId()) && !aboutToBeReleased)
          ? queued.unlessKnown(before)
          : queued;
    }
    if (goal == DesiredAttempt.Goal.HOLD) {
      return HELD;
    }
    if (stopped != null && stopped.onlyAwaitsCheck()) {
      return sameJob ? SUBMITTING.unlessKnown(before) : SUBMITTING;
    }
    if (stopped != null) {
      // Too late to fail: an earlier process may have submitted it.
      return requireNonNullElse(
          stopped.summary(),
          StatusSummary.stuck(
              "CannotSubmit", stopped.getMessage() + " Fix that, or cancel the run."));
    }
    return Input.NOT_BEFORE
        .find(job)
        .map(
            time ->
                StatusSummary.waiting(
                    "RetryDelay", "The next attempt is submitted at " + time + "."))
        .orElse(SUBMITTING)
        .adding(job.note())
        .adding(job.warning());
  }

  /** Only the next try clears what the last one met, and none comes while the job is held back. */
  private static boolean isMoot(
      Obstacle.Kind kind, DesiredAttempt.Goal goal, @Nullable PlanStopped stopped) {
    if (stopped != null && !stopped.onlyAwaitsCheck()) {
      return OF_SUBMISSION.contains(kind) || kind == Obstacle.Kind.CANNOT_WRITE;
    }
    return goal != DesiredAttempt.Goal.RUN && OF_SUBMISSION.contains(kind);
  }

  private static StatusSummary ofSlurm(JobStatus job, Observation.Job shown) {
    if (shown.waiting()) {
      StatusSummary waiting = PendingReasons.explain(shown.reason(), job);
      boolean arrayUnderWay = job.tasks() != null && job.startTime() != null;
      return (arrayUnderWay ? waiting.in(Phase.RUNNING) : waiting)
          .adding(job.tasks() == null && shown.restarts() > 0 ? "Slurm has requeued it." : null);
    }
    if (shown.state().equals("SUSPENDED") || shown.state().equals("STOPPED")) {
      return new StatusSummary(
          Phase.RUNNING, "Suspended", "Slurm has suspended job " + job.id() + ".", false);
    }
    if (job.startTime() == null) {
      return StatusSummary.waiting("Queued", "Job " + job.id() + " is " + shown.state() + ".");
    }
    return new StatusSummary(
        Phase.RUNNING,
        null,
        "Job "
            + job.id()
            + " is running"
            + (job.nodes() == null ? "." : " on " + job.nodes() + "."),
        false);
  }

  private static StatusSummary ofObstacle(Obstacle obstacle, JobStatus job) {
    String detail = obstacle.detail();
    return switch (obstacle.kind()) {
      case JOB_LIMIT ->
          StatusSummary.waiting(
              "JobLimit",
              "The SlurmCluster's limits.maxJobs of "
                  + detail
                  + " is reached. Runs are submitted oldest first as jobs end.");
      case SUBMIT_DEFERRED ->
          StatusSummary.waiting(
                  "SubmitDeferred",
                  "Slurm takes no more jobs for now (" + detail + "). The operator keeps trying.")
              .adding(
                  Inputs.of(job).has(Input.INDICES)
                      ? "Each task counts towards a submit limit, so an array larger than that"
                          + " limit never fits."
                      : null);
      case SUBMIT_UNCONFIRMED ->
          StatusSummary.waiting(
              "SubmitUnconfirmed",
              "Slurm did not confirm the submission ("
                  + detail
                  + "). The operator looks for the job before it tries again; only one can run.");
      case SUBMIT_REFUSED ->
          StatusSummary.stuck(
              "SubmitRefused",
              "sbatch keeps failing for this job (%s). The operator keeps trying, so the run goes on once the site takes it, as when a limit on jobs has room again. If the job's settings are at fault: %s"
                  .formatted(detail, PendingReasons.remedy(job)));
      case CANCEL_REFUSED ->
          StatusSummary.stuck(
              "CancelRefused",
              "The site refuses to cancel job %s (%s). The operator keeps asking. Have the site allow scancel or end the job, or leave the job behind by annotating this resource with %s=true."
                  .formatted(job.id(), detail, Api.ABANDON));
      case RELEASE_REFUSED ->
          StatusSummary.stuck(
              "ReleaseRefused",
              "Job %s was submitted held, and Slurm refuses to release it (%s). Ask the site to allow scontrol release."
                  .formatted(job.id(), detail));
      case CANNOT_WRITE ->
          StatusSummary.stuck(
              "WorkDirNotWritable",
              "Cannot write to %s (%s). Free space or quota there, and the run goes on."
                  .formatted(job.directory(), detail));
      case CANNOT_READ -> unreadable(detail);
      case OTHER_CLUSTER -> otherCluster(job, detail);
      case AWAITING_EVIDENCE ->
          StatusSummary.waiting(
              "AwaitingResult",
              "Job "
                  + job.id()
                  + " has left the queue. "
                  + (detail.isEmpty()
                      ? "Waiting for shared storage or accounting to show how it ended."
                      : "Accounting, which knows how it ended, does not answer (" + detail + ")."));
    };
  }

  static StatusSummary unreadable(String problem) {
    return StatusSummary.stuck(
        "FileUnreadable",
        "The login node cannot read a file of this run ("
            + problem
            + "). Fix the file or its mount, and the run goes on. Or cancel the run.");
  }

  static StatusSummary otherCluster(JobStatus job, String found) {
    return StatusSummary.stuck(
        "OtherCluster",
        "This run belongs to the Slurm cluster %s, but the SlurmCluster now leads to %s. Point it back. %s"
            .formatted(job.cluster(), found, ABANDON));
  }

  static StatusSummary awaitingTurn(Step.Lock lock) {
    return StatusSummary.waiting(
        lock.reason(),
        "Another run is " + lock.what() + ". This one goes on when its turn comes, oldest first.");
  }

  static StatusSummary cancelled(@Nullable JobStatus job, boolean byUser) {
    String id = job == null ? null : job.id();
    return byUser
        ? new StatusSummary(
            Phase.CANCELLED,
            "Cancelled",
            id == null
                ? "Cancelled while it had no job in Slurm."
                : "Cancelled, and job " + id + " has ended.",
            false)
        : new StatusSummary(
            Phase.CANCELLED,
            "CancelledInSlurm",
            "Job %s was cancelled in Slurm, not through this resource. `sacct -j %s -o State%%30` shows by whom."
                .formatted(id, id),
            false);
  }

  static String restored(RunIdentity run) {
    return "This resource was restored from a copy of run %s, whose jobs are never repeated. To run it again, use `kubectl trtllm rerun %s`, or create it without the annotation %s."
        .formatted(run.id(), run.name().name(), Api.RUN_ID);
  }

  static Failure lastTry(Verdict.Fail failed, int retries) {
    Failure failure = failed.failure();
    if (failed.remedy() == null) {
      return failure;
    }
    return failure.hinting(
        failure.hint()
            + (retries == 0
                ? " With retryLimit above 0 it would be tried again."
                : " It failed on "
                    + (retries + 1)
                    + " attempts, which is all that retryLimit allows."));
  }

  static Failure abandoned(@Nullable String id) {
    return new Failure(
        FailureReason.ABANDONED,
        "The run was given up through the annotation " + Api.ABANDON + ".",
        id == null
            ? Hints.of(FailureReason.ABANDONED)
            : "Job " + id + " may still be in Slurm: end it with `scancel " + id + "`.",
        null);
  }
}
