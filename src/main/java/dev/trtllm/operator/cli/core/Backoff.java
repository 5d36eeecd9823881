package dev.trtllm.operator.cli.core;

import java.time.Duration;

/** Pauses between looks: short while things happen, longer while they do not. */
public final class Backoff {
  private static final long SHORTEST_MILLIS = 200;

  private final long longestMillis;
  private final int growthPercent;
  private long millis = SHORTEST_MILLIS;

  public Backoff(Duration longest) {
    this(longest, 50);
  }

  public Backoff(Duration longest, int growthPercent) {
    this.growthPercent = growthPercent;
    this.longestMillis = longest.toMillis();
  }

  public void pause() throws InterruptedException {
    Thread.sleep(millis);
    millis = Math.min(longestMillis, millis + millis * growthPercent / 100);
  }

  public void quicken() {
    millis = SHORTEST_MILLIS;
  }
}
