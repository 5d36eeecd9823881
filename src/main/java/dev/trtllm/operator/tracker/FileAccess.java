package dev.trtllm.operator.tracker;

import dev.trtllm.operator.remote.Answer;
import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** How one kind of look at a run's files is going, and when to repeat it. Not thread-safe. */
final class FileAccess {
  private final Backoff backoff = new Backoff(Duration.ofSeconds(1), Duration.ofSeconds(10));
  private Instant due = Instant.MIN;
  private @Nullable String problem;

  /** Gives the answer's value. A problem stands until there is one. */
  <T> @Nullable T take(Answer<T> answer, Instant now) {
    if (answer.value() != null) {
      reset();
    } else if (answer.problem() == null) {
      due = now.plus(Answer.ASK_AGAIN);
    } else {
      problem = answer.problem();
      backoff.fail(now);
      due = backoff.until();
    }
    return answer.value();
  }

  void reset() {
    backoff.reset();
    due = Instant.MIN;
    problem = null;
  }

  Instant due() {
    return due;
  }

  boolean isDue(Instant now) {
    return !due.isAfter(now);
  }

  @Nullable String problem() {
    return problem;
  }
}
