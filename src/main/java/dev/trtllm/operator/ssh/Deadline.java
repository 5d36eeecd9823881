package dev.trtllm.operator.ssh;

import static java.util.Objects.requireNonNullElse;

import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** Runs an action unless it is closed in time. Reads on an SSH channel have no time-out. */
final class Deadline implements AutoCloseable {
  private static final ScheduledThreadPoolExecutor TIMER =
      new ScheduledThreadPoolExecutor(
          1,
          task -> {
            Thread thread = new Thread(task, "ssh-deadlines");
            thread.setDaemon(true);
            return thread;
          });

  static {
    TIMER.setRemoveOnCancelPolicy(true);
  }

  private final Duration timeout;
  private final Runnable onExpiry;
  private volatile boolean expired;
  private ScheduledFuture<?> timer;
  private boolean closed;
  private boolean interrupts;

  Deadline(Duration timeout, Runnable onExpiry) {
    this.timeout = timeout;
    this.onExpiry = onExpiry;
    this.timer = schedule();
  }

  /** Interrupts the calling thread, which ends its wait on a channel and leaves the connection. */
  static Deadline interrupting(Duration timeout) {
    Deadline deadline = new Deadline(timeout, Thread.currentThread()::interrupt);
    deadline.interrupts = true;
    return deadline;
  }

  /** Starts the time anew, because there was progress. */
  void extend() {
    timer.cancel(false);
    timer = schedule();
  }

  /** Why the guarded work failed: the time, if it ran out, or else the exception's own words. */
  String explain(IOException failure) {
    return expired
        ? "no answer in " + timeout.toSeconds() + " s"
        : requireNonNullElse(failure.getMessage(), "the connection was lost");
  }

  @Override
  public synchronized void close() {
    timer.cancel(false);
    if (interrupts && expired && !closed) {
      Thread.interrupted();
    }
    closed = true;
  }

  private synchronized void expire() {
    if (!closed) {
      expired = true;
      onExpiry.run();
    }
  }

  private ScheduledFuture<?> schedule() {
    return TIMER.schedule(this::expire, timeout.toMillis(), TimeUnit.MILLISECONDS);
  }
}
