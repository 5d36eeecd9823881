package dev.trtllm.operator.run;

import static java.util.Objects.requireNonNullElse;

import dev.trtllm.operator.api.Phase;
import dev.trtllm.operator.api.RunStatus;
import org.jspecify.annotations.Nullable;

/** What a run's status says, in short. A stalled run needs a person. */
public record StatusSummary(Phase phase, @Nullable String reason, String message, boolean stalled) {
  public static StatusSummary waiting(String reason, String message) {
    return new StatusSummary(Phase.PENDING, reason, message, false);
  }

  public static StatusSummary stuck(String reason, String message) {
    return new StatusSummary(Phase.PENDING, reason, message, true);
  }

  /** What the status said before, or else this. */
  StatusSummary unlessKnown(RunStatus before) {
    return before.phase() == null
        ? this
        : new StatusSummary(
            before.phase(),
            before.reason(),
            requireNonNullElse(before.message(), message),
            before.needsPerson());
  }

  StatusSummary in(Phase other) {
    return new StatusSummary(other, reason, message, stalled);
  }

  StatusSummary adding(@Nullable String sentence) {
    return sentence == null
        ? this
        : new StatusSummary(phase, reason, message + " " + sentence, stalled);
  }
}
