package dev.trtllm.operator.run;

import dev.trtllm.operator.api.FailureReason;
import org.jspecify.annotations.Nullable;

/**
 * Why a run, or one attempt, failed.
 *
 * @param summary a sentence on what happened
 * @param hint a sentence on what to change
 */
public record Failure(FailureReason reason, String summary, String hint, @Nullable String excerpt) {
  /** With the usual hint for its reason. */
  public static Failure of(FailureReason reason, String summary, @Nullable String excerpt) {
    return new Failure(reason, summary, Hints.of(reason), excerpt);
  }

  public Failure hinting(String other) {
    return new Failure(reason, summary, other, excerpt);
  }
}
