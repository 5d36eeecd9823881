package dev.trtllm.operator.run;

import static java.util.Objects.requireNonNullElse;

import dev.trtllm.operator.api.Phase;
import dev.trtllm.operator.api.RunStatus;
import org.jspecify.annotations.Nullable;

/** What a run's status says, in short. A stalled run needs a person. */
public record Standing(Phase phase, @Nullable String reason, String message, boolean stalled) {
  public static Standing waiting(String reason, String message) {
    return new Standing(Phase.PENDING, reason, message, false);
  }

  public static Standing stuck(String reason, String message) {
    return new Standing(Phase.PENDING, reason, message, true);
  }

  /** What the status said before, or else this. */
  Standing unlessKnown(RunStatus before) {
    return before.phase() == null
        ? this
        : new Standing(
            before.phase(),
            before.reason(),
            requireNonNullElse(before.message(), message),
            before.needsPerson());
  }

  Standing in(Phase other) {
    return new Standing(other, reason, message, stalled);
  }

  Standing adding(@Nullable String sentence) {
    return sentence == null ? this : new Standing(phase, reason, message + " " + sentence, stalled);
  }
}
