package dev.trtllm.operator.run;

import dev.trtllm.operator.api.FailureReason;
import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.JobStatusBuilder;
import dev.trtllm.operator.attempt.Observation;
import dev.trtllm.operator.attempt.Outcome;
import dev.trtllm.operator.text.Printable;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * Changes a size that the operator chose, when Slurm will not have it or it proves too short. Sites
 * hide limits, and enforce some only in a plugin, so no size is sure before Slurm has seen it.
 */
final class SizeFallback {
  /** Pending reasons that no wait will change, and a smaller job may escape. */
  private static final Pattern TOO_LARGE =
      Pattern.compile(
          "BadConstraints|PartitionConfig|PartitionTimeLimit|MaxMemPerLimit|(QOS|Assoc)Max(Cpu|Mem|Wall|Billing)\\w*Per(Job|Node)\\w*");

  private SizeFallback() {}

  /**
   * Marks a job that will never start, if a smaller one may. The mark is stored before the cancel.
   */
  static JobStatus marked(JobStatus job, Sizer sizer, Facts facts) {
    Observation.Job shown = facts.observed(job).job();
    // A job that avoids nodes has run at this size, so the fault is in the exclusion.
    boolean refused =
        shown != null
            && shown.waiting()
            && !Inputs.of(job).has(Input.AVOID_NODES)
            && TOO_LARGE.matcher(shown.reason()).matches();
    return shown != null && refused && sizer.afterRefusal(job, shown.reason(), facts).isPresent()
        ? JobRecords.with(job, Input.REFUSED_FOR, shown.reason())
        : job;
  }

  /** What to do about a job that Slurm rejected, or that was cancelled for its mark. */
  static Optional<Verdict.Fail> afterRefusal(
      JobStatus job, Outcome outcome, Sizer sizer, Facts facts) {
    Optional<String> mark =
        Input.REFUSED_FOR.find(job).filter(any -> outcome.state().equals("CANCELLED"));
    return mark.or(
            () ->
                Optional.of(outcome.detail())
                    .filter(any -> outcome.state().equals(Outcome.REJECTED)))
        .flatMap(
            words ->
                sizer
                    .afterRefusal(job, words, facts)
                    .or(() -> mark.map(any -> Inputs.of(job)))
                    .map(
                        inputs ->
                            new Verdict.Fail(
                                Failure.of(FailureReason.SUBMIT_REJECTED, words, null),
                                new Verdict.Remedy(
                                    inputs,
                                    "with a smaller request, because Slurm said: "
                                        + Printable.clip(words, 300),
                                    Duration.ZERO))));
  }

  /** Adds the sizer's remedy to a failure at the time limit. */
  static Verdict afterTimeLimit(
      Verdict verdict, JobStatus job, Sizer sizer, Facts facts, Instant now) {
    return verdict instanceof Verdict.Fail failed
            && failed.failure().reason() == FailureReason.TIME_LIMIT
            && !"DEADLINE".equals(job.state())
        ? sizer
            .afterTimeLimit(job, facts, now)
            .<Verdict>map(remedy -> new Verdict.Fail(failed.failure(), remedy))
            .orElse(verdict)
        : verdict;
  }

  /** Sizes a further attempt anew. One that an earlier release began keeps that release's size. */
  static JobStatus resized(JobStatus retry, Sizer sizer, Facts facts) {
    try {
      if (Inputs.of(retry).has(Input.SIZE)) {
        Sizer.Sized sized = sizer.size(Inputs.of(retry), facts);
        return JobStatusBuilder.builder(retry)
            .inputs(sized.inputs().stored())
            .request(sized.request())
            .build();
      }
    } catch (PlanStopped stopped) {
      // It has a size that Slurm took before.
    }
    return retry;
  }
}
