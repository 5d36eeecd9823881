package dev.trtllm.operator.run;

import dev.trtllm.operator.api.FailureReason;
import dev.trtllm.operator.api.InheritedSettings;
import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.api.StepName;
import dev.trtllm.operator.attempt.Observation;
import dev.trtllm.operator.attempt.Outcome;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

/**
 * Replaces a job that cannot start, once the SlurmCluster's transfer or compile block has changed.
 * A run otherwise keeps the settings that it started with, and has no edit of its own for these.
 */
final class Replacement {
  private Replacement() {}

  /** The settings for the run from now on, if they give this job another chance. */
  static Optional<InheritedSettings> settings(JobStatus job, RunStatus run, Facts facts) {
    InheritedSettings own = run.inherited();
    InheritedSettings now = facts.cluster().settings();
    if (own == null || now == null || !cannotStart(job, facts.observed(job))) {
      return Optional.empty();
    }
    // A transfer without an account or partition of its own takes the compile's.
    boolean changed =
        job.doesMainStep()
            ? compiles(job) && !Objects.equals(own.compile(), now.compile())
            : !own.withJobBlocksOf(now).equals(own);
    return changed ? Optional.of(own.withJobBlocksOf(now)) : Optional.empty();
  }

  static boolean compiles(JobStatus job) {
    return job.step().equals(StepName.COMPILE.toString());
  }

  static boolean isMarked(JobStatus job) {
    return Inputs.of(job).has(Input.REPLACED_FOR);
  }

  /** What follows a job that was cancelled for its mark. */
  static Optional<Verdict.Fail> afterCancel(JobStatus job, Outcome outcome) {
    return Input.REPLACED_FOR
        .find(job)
        .filter(any -> Set.of("CANCELLED", Outcome.WITHDRAWN).contains(outcome.state()))
        .map(
            reason ->
                new Verdict.Fail(
                    Failure.of(FailureReason.SUBMIT_REJECTED, reason, null),
                    new Verdict.Remedy(
                        Inputs.of(job).with(Input.SIZE_CUTS, null).with(Input.MAX_MINUTES, null),
                        "with the SlurmCluster's new settings",
                        Duration.ZERO)));
  }

  private static boolean cannotStart(JobStatus job, Observation seen) {
    Observation.Obstacle obstacle = seen.obstacle();
    Observation.Job shown = seen.job();
    return job.startTime() == null
        && ((obstacle != null && obstacle.kind() == Observation.Obstacle.Kind.SUBMIT_REFUSED)
            || (shown != null
                && shown.waiting()
                && PendingReasons.needsOtherSettings(shown.reason())));
  }
}
