package dev.trtllm.operator.tracker;

import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Collections;
import java.util.List;

/**
 * When to run squeue: regularly, and sooner on a hint, but never more than 30 times a minute on
 * hints.
 */
final class QueueSchedule {
  private static final Duration FIRST_FOLLOW_UP = Duration.ofMillis(300);
  private static final Duration AFTER_LAST_SUBMISSION = Duration.ofSeconds(1);
  private static final Duration URGENT_SPACING = Duration.ofSeconds(1);

  /** Longer than the life of a MUNGE credential, which bounds how late a request is read. */
  private static final Duration LATE_SUBMISSION = Duration.ofMinutes(10);

  private final InstantSource clock;
  private final RateLimiter hintLimit;
  private Instant last = Instant.EPOCH;
  private Instant hintedAt = Instant.MAX;
  private boolean inBurst;
  private Instant burstEnd = Instant.MAX;
  private Instant duplicatesPossibleUntil = Instant.MIN;
  private boolean urgent;
  private Duration followUp = FIRST_FOLLOW_UP;

  QueueSchedule(InstantSource clock) {
    this.clock = clock;
    this.hintLimit = new RateLimiter(4, 26, clock);
  }

  /** Something has changed, or is about to. */
  synchronized void hint(Duration delay) {
    hintedAt = Collections.min(List.of(hintedAt, clock.instant().plus(delay)));
    followUp = FIRST_FOLLOW_UP;
  }

  /** Jobs are being submitted. While more keep coming, one look after the last serves them all. */
  synchronized void submitting() {
    inBurst = true;
    burstEnd = Instant.MAX;
  }

  synchronized void submitted() {
    burstEnd = clock.instant().plus(AFTER_LAST_SUBMISSION);
    followUp = FIRST_FOLLOW_UP;
  }

  /** Whether the look that follows the last submission is still to come. */
  synchronized boolean inBurst() {
    return inBurst;
  }

  /** A person is waiting, as for a cancel. */
  synchronized void urgent() {
    urgent = true;
  }

  /** A job that we know nothing of may appear, so keep looking even with nothing else to watch. */
  synchronized void expectDuplicate() {
    duplicatesPossibleUntil = clock.instant().plus(LATE_SUBMISSION);
    hint(Duration.ZERO);
  }

  /**
   * The queue showed a state that will not last. Each look that still shows it doubles the wait.
   */
  synchronized void followUp(Duration poll) {
    if (followUp.compareTo(poll) < 0) {
      hintedAt = Collections.min(List.of(hintedAt, clock.instant().plus(followUp)));
      followUp = followUp.multipliedBy(2);
    }
  }

  synchronized Instant due(boolean anythingLive, Duration poll) {
    Instant now = clock.instant();
    Instant due =
        anythingLive || now.isBefore(duplicatesPossibleUntil) ? last.plus(poll) : Instant.MAX;
    if (urgent) {
      due = Collections.min(List.of(due, last.plus(URGENT_SPACING)));
    }
    Duration refill = hintLimit.untilNext();
    Instant soonest = Collections.min(List.of(hintedAt, burstEnd));
    Instant hinted =
        refill.isZero() ? soonest : Collections.max(List.of(soonest, now.plus(refill)));
    return Collections.min(List.of(due, hinted));
  }

  /** Call just before asking, so that a hint that comes during the query gets another. */
  synchronized void querying() {
    hintLimit.take(1);
    last = clock.instant();
    hintedAt = Instant.MAX;
    if (!burstEnd.isAfter(last)) {
      inBurst = false;
      burstEnd = Instant.MAX;
    }
    urgent = false;
  }

  /** The query failed, so it must be repeated. */
  synchronized void failed() {
    last = Instant.EPOCH;
    urgent = true;
  }
}
