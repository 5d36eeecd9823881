package dev.trtllm.operator.controller;

import dev.trtllm.operator.run.Decision;
import dev.trtllm.operator.run.Facts;
import java.time.Instant;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** Gives the simulation the real {@link RunLocks}, which is private to this package. */
public final class RunLocksAccess {
  private final RunLocks locks;

  public RunLocksAccess(Supplier<Map<RunKey, String>> heldAtStart, Consumer<RunKey> wake) {
    locks = new RunLocks(heldAtStart, wake);
  }

  public Facts.Turn of(RunKey run) {
    return locks.of(run);
  }

  public Facts.Turn ask(RunKey run, String lock, Instant since) {
    return locks.ask(run, lock, since);
  }

  /** What the reconciler does once the decision is stored. */
  public void apply(RunKey run, Decision decision) {
    if (decision.lock() == null) {
      locks.leave(run);
    } else if (decision.desired() != null) {
      locks.hold(run, decision.lock());
    }
  }
}
