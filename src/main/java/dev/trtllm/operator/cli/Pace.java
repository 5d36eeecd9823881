package dev.trtllm.operator.cli;

import java.time.Duration;

/** Pauses between looks: short while things happen, longer while they do not. */
final class Pace {
  private static final long SHORTEST_MILLIS = 200;

  private final long longestMillis;
  private long millis = SHORTEST_MILLIS;

  Pace(Duration longest) {
    this.longestMillis = longest.toMillis();
  }

  void pause() throws InterruptedException {
    Thread.sleep(millis);
    millis = Math.min(longestMillis, millis * 3 / 2);
  }

  void quicken() {
    millis = SHORTEST_MILLIS;
  }
}
