package dev.trtllm.operator.run;

import dev.trtllm.operator.api.FailureReason;
import org.jspecify.annotations.Nullable;

/**
 * Why a run, or one try, failed.
 *
 * @param summary a sentence on what happened
 * @param hint a sentence on what to change
 */
public record Failure(FailureReason reason, String summary, String hint, @Nullable String excerpt) {
  public static Failure invalid(String summary) {
    return new Failure(
        FailureReason.INVALID_SPEC,
        summary,
        "Correct that, then delete this resource and apply it again.",
        null);
  }

  public Failure hinting(String other) {
    return new Failure(reason, summary, other, excerpt);
  }
}
