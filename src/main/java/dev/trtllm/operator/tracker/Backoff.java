package dev.trtllm.operator.tracker;

import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;

/** A wait that doubles with each failure. Not thread-safe. */
public final class Backoff {
  private final Duration first;
  private final Duration longest;
  private Duration next;
  private Instant until = Instant.MIN;

  public Backoff(Duration first, Duration longest) {
    this.first = first;
    this.longest = longest;
    this.next = first;
  }

  public void fail(Instant now) {
    until = now.plus(next);
    next = Collections.min(List.of(next.multipliedBy(2), longest));
  }

  public void reset() {
    next = first;
    until = Instant.MIN;
  }

  public boolean allows(Instant now) {
    return !now.isBefore(until);
  }

  public Instant until() {
    return until;
  }
}
