package dev.trtllm.operator.run;

import dev.trtllm.operator.api.FailureReason;
import dev.trtllm.operator.api.RunStatus;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** What the end of a job means for its run. */
public sealed interface Verdict {
  /** A failure with the usual hint, which no other attempt would fix. */
  static Verdict failed(FailureReason reason, String summary) {
    return new Fail(Failure.of(reason, summary, null), null);
  }

  /** The step is done, and more follow. */
  record Proceed() implements Verdict {}

  /** The run has its result. It is done, unless the plan has steps after its main one. */
  record Succeed(String message, RunStatus.@Nullable Result result) implements Verdict {}

  /** Someone cancelled the job in Slurm. That may be its own script, whose last lines say why. */
  record Cancelled(@Nullable String lastLines) implements Verdict {
    public Cancelled() {
      this(null);
    }
  }

  /** The attempt failed. With a remedy, another may do better. */
  record Fail(Failure failure, @Nullable Remedy remedy) implements Verdict {}

  /**
   * What another attempt changes.
   *
   * @param inputs those of the next attempt
   * @param note completes "Attempt 2 follows NodeFailure, ..."
   */
  record Remedy(Inputs inputs, String note, Duration delay) {
    Remedy with(Input<Integer> input, int value) {
      return new Remedy(inputs.with(input, value), note, delay);
    }
  }
}
