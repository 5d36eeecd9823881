package dev.trtllm.operator.tracker;

import io.github.bucket4j.Bucket;
import io.github.bucket4j.TimeMeter;
import java.time.Duration;
import java.time.InstantSource;
import java.util.concurrent.TimeUnit;

/** So many calls a minute, with a burst, by the tracker's own clock. */
final class RateLimiter {
  private final Bucket bucket;

  RateLimiter(int burst, int perMinute, InstantSource clock) {
    bucket =
        Bucket.builder()
            .addLimit(limit -> limit.capacity(burst).refillGreedy(perMinute, Duration.ofMinutes(1)))
            .withCustomTimePrecision(
                new TimeMeter() {
                  @Override
                  public long currentTimeNanos() {
                    return TimeUnit.MILLISECONDS.toNanos(clock.millis());
                  }

                  @Override
                  public boolean isWallClockBased() {
                    return true;
                  }
                })
            .build();
  }

  /** Takes as many of {@code wanted} as there are. */
  int take(int wanted) {
    return wanted == 0 ? 0 : (int) bucket.tryConsumeAsMuchAsPossible(wanted);
  }

  Duration untilNext() {
    return Duration.ofNanos(bucket.estimateAbilityToConsume(1).getNanosToWaitForRefill());
  }
}
