package dev.trtllm.operator.cli.core;

import java.time.Duration;

/** Pauses between looks: short while things happen, longer while they do not. */
public final class Backoff {
  private static final long SHORTEST_MILLIS = 200;

  private final long longestMillis;
  private long millis = SHORTEST_MILLIS;

  public Backoff(Duration longest) {
    this.longestMillis = longest.toMillis();
  }

  public void pause() throws InterruptedException {
    Thread.sleep(millis);
    millis = Math.min(longestMillis, millis * 3 / 2);
  }

  public void quicken() {
    millis = SHORTEST_MILLIS;
  }
}
