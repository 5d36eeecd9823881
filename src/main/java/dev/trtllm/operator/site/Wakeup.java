package dev.trtllm.operator.site;

import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;

/** Lets a thread sleep until a given time, or until there is work. */
final class Wakeup {
  private static final Duration LONGEST_SLEEP = Duration.ofMinutes(10);

  private boolean rung;

  synchronized void signal() {
    rung = true;
    notifyAll();
  }

  synchronized void await(Instant due) throws InterruptedException {
    Instant limit = Collections.min(List.of(due, Instant.now().plus(LONGEST_SLEEP)));
    while (!rung && Instant.now().isBefore(limit)) {
      wait(Math.max(1, Duration.between(Instant.now(), limit).toMillis() + 1));
    }
    rung = false;
  }
}
