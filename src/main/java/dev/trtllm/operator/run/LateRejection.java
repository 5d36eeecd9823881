package dev.trtllm.operator.run;

import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.attempt.Observation;
import dev.trtllm.operator.attempt.Outcome;
import java.util.Map;

/** Ends a job as rejected if Slurm took it only because it was submitted held. */
final class LateRejection {
  private LateRejection() {}

  /**
   * Marks the job, which is then cancelled. One that was amended is not the job that was tested.
   */
  static JobStatus marked(JobStatus job, Observation seen, Map<String, String> amendments) {
    Observation.Job shown = seen.job();
    String words = seen.rejection();
    boolean stands =
        shown != null
            && shown.reason().equals(Observation.Job.FITS_NO_NODE)
            && job.startTime() == null
            && amendments.isEmpty()
            && seen.amended().isEmpty();
    return words != null && stands && !JobRecords.isGivenUp(job)
        ? JobRecords.with(job, Input.REJECTED_FOR, words)
        : job;
  }

  /** The outcome as it would have been without the hold. */
  static Outcome outcome(JobStatus job, Outcome outcome) {
    return Input.REJECTED_FOR
        .find(job)
        .filter(any -> job.startTime() == null && !outcome.completed())
        .map(words -> Outcome.withoutJob(Outcome.REJECTED, words))
        .orElse(outcome);
  }
}
