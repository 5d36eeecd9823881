package dev.trtllm.operator.run;

import dev.trtllm.operator.api.JobStatus;
import java.time.Instant;
import java.util.Optional;

/** Decides how large one step's job is, where the user has left that open. */
public interface Sizer {
  /** Puts the choice into the inputs, so that it holds however the cluster changes. */
  Sized size(Inputs inputs, Facts facts) throws PlanStopped;

  /** The inputs of a smaller attempt, if Slurm's words may be about a size that we chose. */
  default Optional<Inputs> afterRefusal(JobStatus job, String words, Facts facts) {
    return Optional.empty();
  }

  /** An attempt that goes on, if the job reached a time limit that we chose. */
  default Optional<Verdict.Remedy> afterTimeLimit(JobStatus job, Facts facts, Instant now) {
    return Optional.empty();
  }

  /** A job's inputs with its size, and that size for the status. */
  record Sized(Inputs inputs, JobStatus.Request request) {}
}
