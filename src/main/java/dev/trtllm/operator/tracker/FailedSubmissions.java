package dev.trtllm.operator.tracker;

import dev.trtllm.operator.attempt.Observation.Obstacle;
import dev.trtllm.operator.slurm.Submission;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.WeakHashMap;
import java.util.regex.Pattern;

/**
 * The attempts whose sbatch has failed in a way that settles nothing. Words cannot tell a passing
 * limit from a lasting refusal, so each is submitted again and again, and is stalled if it keeps
 * failing. Only the submitting thread uses this.
 */
final class FailedSubmissions {
  private static final int FAILURES_TO_STALL = 3;
  private static final Duration TIME_TO_STALL = Duration.ofSeconds(20);

  /** Only spares such a run the Stalled condition. It waits for room in any words. */
  private static final Pattern COUNTS_JOBS =
      Pattern.compile(
          "(?i)(too many|number of|\\b\\d+) (\\w+ ){0,2}jobs|\\b(submit|submission|queue) limit");

  private final InstantSource clock;
  private final Map<Attempt, Streak> streaks = new WeakHashMap<>();

  /** Keeps what is asked of Slurm small, however many attempts keep failing. */
  private final RateLimiter repeats;

  private Instant pausedUntil = Instant.MIN;

  private record Streak(int failures, Instant since, Submission last) {
    boolean isRefusal() {
      return last.verdict() == Submission.Verdict.REFUSED;
    }

    /** One lost answer is common, and says nothing against the job. */
    boolean isRationed() {
      return failures > 1 || isRefusal();
    }
  }

  FailedSubmissions(InstantSource clock) {
    this.clock = clock;
    this.repeats = new RateLimiter(15, 12, clock);
  }

  boolean has(Attempt attempt) {
    return streaks.containsKey(attempt);
  }

  /** Whether the attempt's last failure was in these words, numbers aside. */
  boolean hasHeard(Attempt attempt, Submission answer) {
    Streak streak = streaks.get(attempt);
    return streak != null
        && streak.last().text().replaceAll("\\d+", "").equals(answer.text().replaceAll("\\d+", ""));
  }

  /** {@code othersLive} says whether other jobs of ours could be filling a limit. */
  void add(Attempt attempt, Submission answer, boolean othersLive) {
    Instant now = clock.instant();
    Streak earlier = streaks.get(attempt);
    if (earlier != null) {
      repeats.take(1);
    }
    streaks.put(
        attempt,
        earlier == null
            ? new Streak(1, now, answer)
            : new Streak(earlier.failures() + 1, earlier.since(), answer));
    attempt.retry.fail(now);
    attempt.unblocked();
    explain(attempt, othersLive);
  }

  void remove(Attempt attempt) {
    streaks.remove(attempt);
  }

  /** A slow failure keeps the one submitting thread, so repeats get a quarter of its time. */
  void repeatFailedAfter(Duration time) {
    pausedUntil = clock.instant().plus(time.multipliedBy(3));
  }

  /** A job has ended, which may have made room for one that was refused. */
  void roomMade(Attempt attempt) {
    Streak streak = streaks.get(attempt);
    if (streak != null && streak.isRefusal()) {
      attempt.retry.reset();
    }
  }

  /** The earliest time for the attempt's next sbatch, apart from its own backoff. */
  Instant due(Attempt attempt) {
    Streak streak = streaks.get(attempt);
    return streak == null || !streak.isRationed()
        ? Instant.MIN
        : Collections.max(List.of(pausedUntil, clock.instant().plus(repeats.untilNext())));
  }

  /** Tells an attempt that has failed why it waits, and says when that will change by itself. */
  Instant explain(Attempt attempt, boolean othersLive) {
    Streak streak = streaks.get(attempt);
    if (streak == null || attempt.isBlockedBy(Obstacle.Kind.CANNOT_WRITE)) {
      return Instant.MAX;
    }
    String words = streak.last().text();
    Instant stallsAt = streak.since().plus(TIME_TO_STALL);
    if (streak.isRefusal() && othersLive && COUNTS_JOBS.matcher(words).find()) {
      attempt.blocked(Obstacle.Kind.SUBMIT_DEFERRED, words);
    } else if (streak.failures() >= FAILURES_TO_STALL || !clock.instant().isBefore(stallsAt)) {
      attempt.blocked(Obstacle.Kind.SUBMIT_REFUSED, words);
    } else {
      attempt.blocked(
          streak.isRefusal() ? Obstacle.Kind.SUBMIT_DEFERRED : Obstacle.Kind.SUBMIT_UNCONFIRMED,
          words);
      return stallsAt;
    }
    return Instant.MAX;
  }
}
