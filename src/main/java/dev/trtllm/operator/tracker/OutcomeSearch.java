package dev.trtllm.operator.tracker;

import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** The search for how a job ended . Only the watching thread changes it. */
final class OutcomeSearch {
  private final Backoff backoff = new Backoff(Duration.ofMillis(500), Duration.ofSeconds(30));
  private @Nullable Instant leftQueueAt;
  private Instant examinedAt = Instant.MIN;

  /** The job has dropped its end marker, so the queue is about to change. */
  boolean expected;

  /** When the exit records that are awaited were first asked for. They may be as old as that. */
  @Nullable Instant askedAt;

  /** Null means that the job is back in the queue. */
  void restart(@Nullable Instant leftQueueAt) {
    this.leftQueueAt = leftQueueAt;
    backoff.reset();
  }

  void examined(Instant asOf, Instant now) {
    examinedAt = asOf;
    backoff.fail(now);
  }

  /** When late files and late accounting have had their time. */
  Instant deadline(Limits limits) {
    return leftQueueAt == null ? Instant.MAX : leftQueueAt.plus(limits.fileLag());
  }

  /** When to examine the job again: after the backoff, and once at the deadline. */
  Instant due(Limits limits) {
    Instant deadline = deadline(limits);
    Instant retry = backoff.until();
    return examinedAt.isBefore(deadline) && deadline.isBefore(retry) ? deadline : retry;
  }
}
