package dev.trtllm.operator.run;

import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.attempt.JobRequest;
import dev.trtllm.operator.attempt.Outcome;
import dev.trtllm.operator.attempt.WatchSpec;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One kind of Slurm job in a plan. It keeps no state: a job's inputs say the rest. */
public interface Step {

  /** What to submit. It depends on the facts only for Secrets and for files that it copies. */
  JobRequest request(JobStatus job, Facts facts) throws PlanStopped;

  WatchSpec watch(JobStatus job);

  /** What a job's end means. Never asked of one that the user cancelled. */
  Verdict judge(JobStatus job, Outcome outcome, Facts facts);

  /** The run's result once this job has ended, in whatever way, given the result before it. */
  default RunStatus.@Nullable Result result(
      RunStatus.@Nullable Result soFar, JobStatus job, Outcome outcome, Facts facts) {
    return soFar;
  }

  /** The inputs for the steps after this job, which succeeded. */
  default Inputs handOver(JobStatus job) {
    return Inputs.of(job);
  }

  /** What the step is called in the progress column, until its log says more. */
  String stage();

  /** What this job must have to itself, if anything. */
  default Optional<Lock> lock(JobStatus job) {
    return Optional.empty();
  }

  /**
   * Runs that need the same {@code key} take turns, and say {@code reason} while they wait.
   *
   * @param savesWorkOnly whether two jobs at once do no harm, so that one that is stuck gives way
   */
  record Lock(String key, String reason, String what, boolean savesWorkOnly) {}
}
