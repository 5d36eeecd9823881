package dev.trtllm.operator.run;

import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.attempt.Indices;
import dev.trtllm.operator.attempt.JobRequest;
import dev.trtllm.operator.attempt.Outcome;
import dev.trtllm.operator.attempt.WatchSpec;
import java.util.Optional;

/** One kind of Slurm job in a plan. It keeps no state: a job's inputs say the rest. */
public interface Step {
  /** Inputs that the lifecycle itself reads. */
  String IMAGE = "image";

  String IMAGE_REASON = "imageReason";
  String GPUS = "gpus";
  String INDICES = "indices";

  /** Nodes that failed under earlier tries. */
  String AVOID = "avoidNodes";

  /** The tasks that this try of an array runs. */
  static Optional<Indices> indices(JobStatus job) {
    return Optional.ofNullable(job.inputs().get(INDICES)).flatMap(Indices::parse);
  }

  /** What to submit. It depends on the facts only for Secrets and for files that it copies. */
  JobRequest request(JobStatus job, Facts facts) throws PlanStopped;

  WatchSpec watch(JobStatus job);

  /** What a job's end means. Never asked of one that the user cancelled. */
  Verdict judge(JobStatus job, Outcome outcome, Facts facts);

  /** What the step is called in the progress column, until its log says more. */
  String stage();

  /** What this job must have to itself, if anything. */
  default Optional<Lock> lock(JobStatus job) {
    return Optional.empty();
  }

  /** Runs that need the same {@code key} take turns, and say {@code reason} while they wait. */
  record Lock(String key, String reason, String what) {}
}
