package dev.trtllm.operator.controller;

import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/**
 * Keeps some reconcile threads free. The SDK has one queue for everything, in which a cancel or a
 * SlurmCluster would wait behind a thousand new builds. So ordinary work waits here instead.
 */
final class ReconcileLimiter {
  private final int count;
  private final Consumer<RunKey> wake;
  private final Set<RunKey> inside = new HashSet<>();
  private final Set<RunKey> waiting = new LinkedHashSet<>();

  ReconcileLimiter(int count, Consumer<RunKey> wake) {
    this.count = count;
    this.wake = wake;
  }

  /** If not, the run is woken once a slot is its own. */
  synchronized boolean enter(RunKey run) {
    if (inside.contains(run) || (inside.size() < count && inside.add(run))) {
      return true;
    }
    waiting.add(run);
    return false;
  }

  /** The run has been reconciled, in a slot or past them, so it needs none now. */
  void leave(RunKey run) {
    handOver(run).ifPresent(wake);
  }

  private synchronized Optional<RunKey> handOver(RunKey run) {
    waiting.remove(run);
    Optional<RunKey> next = inside.remove(run) ? waiting.stream().findFirst() : Optional.empty();
    next.ifPresent(waiting::remove);
    next.ifPresent(inside::add);
    return next;
  }
}
