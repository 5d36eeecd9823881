package dev.trtllm.operator.run;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.trtllm.operator.api.Api;
import dev.trtllm.operator.api.FailureReason;
import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.Phase;
import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.jobs.Observation;
import dev.trtllm.operator.jobs.Observation.Obstacle;
import dev.trtllm.operator.jobs.Wish;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What a status says in each situation of the lifecycle. */
final class Reports {
  static final Standing HELD =
      Standing.waiting("Held", "The run is on hold. Set spec.hold to false to let it go on.");
  static final Standing CONNECTING = Standing.waiting("Connecting", "Connecting to the cluster.");

  private static final Standing SUBMITTING =
      Standing.waiting("Submitting", "Submitting the job to Slurm.");
  private static final Set<Obstacle.Kind> OF_SUBMISSION =
      Set.of(
          Obstacle.Kind.JOB_LIMIT, Obstacle.Kind.SUBMIT_DEFERRED, Obstacle.Kind.SUBMIT_UNCONFIRMED);
  private static final String ABANDON =
      "If the cluster is gone for good, annotate this resource with " + Api.ABANDON + "=true.";

  private Reports() {}

  static Standing ofLiveJob(
      JobStatus job,
      Observation seen,
      Wish.Goal goal,
      @Nullable Halt halt,
      RunStatus before,
      ClusterFacts cluster) {
    boolean sameJob =
        before.lastJob().map(JobStatus::directory).equals(Optional.of(job.directory()));
    // Not being able to ask changes no phase.
    Phase phase = sameJob && before.phase() == Phase.RUNNING ? Phase.RUNNING : Phase.PENDING;
    Standing trouble = cluster.trouble();
    Obstacle obstacle = seen.obstacle();
    Observation.Job shown = seen.job();
    if (trouble != null && !cluster.watching()) {
      boolean stalled = trouble.stalled() || goal == Wish.Goal.CANCEL;
      return new Standing(phase, trouble.reason(), trouble.message(), stalled)
          .adding(
              goal == Wish.Goal.CANCEL
                  ? "The job cannot be cancelled until then. " + ABANDON
                  : "The job is not affected, and will be looked at again.");
    }
    // What kept the job from being submitted no longer matters once it is not to be.
    boolean moot =
        obstacle != null && goal != Wish.Goal.RUN && OF_SUBMISSION.contains(obstacle.kind());
    if (obstacle != null && !moot) {
      return ofObstacle(obstacle, job).in(phase);
    }
    if (goal == Wish.Goal.CANCEL) {
      return new Standing(phase, "Cancelling", "Waiting for Slurm to end the job.", false);
    }
    String refusal = job.refusal() == null ? null : "Slurm refused " + job.refusal() + ".";
    boolean aboutToBeReleased =
        shown != null && goal == Wish.Goal.RUN && shown.reason().equals(Observation.Job.HELD_BY_US);
    if (shown != null && !aboutToBeReleased) {
      return ofSlurm(job, shown).adding(job.note()).adding(refusal);
    }
    if (job.id() != null) {
      Standing queued =
          Standing.waiting("Queued", "Slurm has the job as " + job.id() + ".").adding(job.note());
      return (job.id().equals(before.jobId()) && !aboutToBeReleased)
          ? queued.unlessKnown(before)
          : queued;
    }
    if (goal == Wish.Goal.HOLD) {
      return HELD;
    }
    if (halt != null && halt.survey() != null) {
      return sameJob ? SUBMITTING.unlessKnown(before) : SUBMITTING;
    }
    if (halt != null) {
      // Too late to fail: an earlier process may have submitted it.
      return requireNonNullElse(
          halt.standing(),
          Standing.stuck("CannotSubmit", halt.getMessage() + " Mend that, or cancel the run."));
    }
    return JobRecords.notBefore(job)
        .map(time -> Standing.waiting("RetryDelay", "The next try is submitted at " + time + "."))
        .orElse(SUBMITTING)
        .adding(job.note());
  }

  private static Standing ofSlurm(JobStatus job, Observation.Job shown) {
    if (shown.waiting()) {
      Standing waiting = PendingReasons.explain(shown.reason(), requireNonNull(job.id()));
      boolean arrayUnderWay = job.tasks() != null && job.startTime() != null;
      return (arrayUnderWay ? waiting.in(Phase.RUNNING) : waiting)
          .adding(job.tasks() == null && shown.restarts() > 0 ? "Slurm has requeued it." : null);
    }
    if (shown.state().equals("SUSPENDED") || shown.state().equals("STOPPED")) {
      return new Standing(
          Phase.RUNNING, "Suspended", "Slurm has suspended job " + job.id() + ".", false);
    }
    if (job.startTime() == null) {
      return Standing.waiting("Queued", "Job " + job.id() + " is " + shown.state() + ".");
    }
    return new Standing(
        Phase.RUNNING,
        null,
        "Job "
            + job.id()
            + " is running"
            + (job.nodes() == null ? "." : " on " + job.nodes() + "."),
        false);
  }

  private static Standing ofObstacle(Obstacle obstacle, JobStatus job) {
    String detail = obstacle.detail();
    return switch (obstacle.kind()) {
      case JOB_LIMIT ->
          Standing.waiting(
              "JobLimit",
              "The SlurmCluster's limits.maxJobs of "
                  + detail
                  + " is reached. Runs are submitted oldest first as jobs end.");
      case SUBMIT_DEFERRED ->
          Standing.waiting(
                  "SubmitDeferred",
                  "Slurm takes no more jobs for now (" + detail + "). The operator keeps trying.")
              .adding(
                  job.inputs().containsKey(Step.INDICES)
                      ? "Each task counts towards a submit limit, so an array larger than that"
                          + " limit never fits."
                      : null);
      case SUBMIT_UNCONFIRMED ->
          Standing.waiting(
              "SubmitUnconfirmed",
              "Slurm did not confirm the submission ("
                  + detail
                  + "). The operator looks for the job before it tries again; only one can run.");
      case RELEASE_REFUSED ->
          Standing.stuck(
              "ReleaseRefused",
              "Job "
                  + job.id()
                  + " was submitted held, and Slurm refuses to release it ("
                  + detail
                  + "). Ask the site to allow scontrol release.");
      case CANNOT_WRITE ->
          Standing.stuck(
              "WorkDirNotWritable",
              "Cannot write to "
                  + job.directory()
                  + " ("
                  + detail
                  + "). Free space or quota there, and the run goes on.");
      case OTHER_CLUSTER -> otherCluster(job, detail);
      case AWAITING_EVIDENCE ->
          Standing.waiting(
              "AwaitingResult",
              "Job "
                  + job.id()
                  + " has left the queue. "
                  + (detail.isEmpty()
                      ? "Waiting for shared storage or accounting to show how it ended."
                      : "Accounting, which knows how it ended, does not answer (" + detail + ")."));
    };
  }

  static Standing otherCluster(JobStatus job, String found) {
    return Standing.stuck(
        "OtherCluster",
        "This run belongs to the Slurm cluster %s, but the SlurmCluster now leads to %s. Point it back. %s"
            .formatted(job.cluster(), found, ABANDON));
  }

  static Standing awaitingTurn(Step.Lock lock) {
    return Standing.waiting(
        lock.reason(),
        "Another run is " + lock.what() + ". This one goes on when its turn comes, oldest first.");
  }

  static Standing cancelled(@Nullable JobStatus job, boolean byUser) {
    String id = job == null ? null : job.id();
    return byUser
        ? new Standing(
            Phase.CANCELLED,
            "Cancelled",
            id == null
                ? "Cancelled while it had no job in Slurm."
                : "Cancelled, and job " + id + " has ended.",
            false)
        : new Standing(
            Phase.CANCELLED,
            "CancelledInSlurm",
            "Job "
                + id
                + " was cancelled in Slurm, not through this resource. `sacct -j "
                + id
                + " -o State%30` shows by whom.",
            false);
  }

  static Failure lastTry(Verdict.Fail failed, long retries) {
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
                    + " tries, which is all that retryLimit allows."));
  }

  static Failure abandoned(RunStatus status) {
    String id = status.currentJob().map(JobStatus::id).orElse(null);
    return new Failure(
        FailureReason.ABANDONED,
        "The run was given up through the annotation " + Api.ABANDON + ".",
        id == null
            ? Hints.of(FailureReason.ABANDONED)
            : "Job " + id + " may still be in Slurm: end it with `scancel " + id + "`.",
        null);
  }
}
