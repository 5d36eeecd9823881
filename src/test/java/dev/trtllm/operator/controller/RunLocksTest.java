package dev.trtllm.operator.controller;

import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.api.RunKind;
import dev.trtllm.operator.api.RunName;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class RunLocksTest {
  private final List<String> woken = new ArrayList<>();

  @Test
  void theOldestThatWaitsGoesNext() {
    RunLocks locks = locks(Map.of());
    assertThat(ask(locks, "first", "tree", 5)).isTrue();
    assertThat(ask(locks, "young", "tree", 9)).isFalse();
    assertThat(ask(locks, "old", "tree", 1)).isFalse();
    assertThat(ask(locks, "elsewhere", "image", 9)).isTrue();

    locks.leave(run("first"));
    assertThat(woken).containsExactly("old");
    assertThat(locks.of(run("young")).granted()).isFalse();

    ask(locks, "old", "another tree", 1);
    assertThat(woken).containsExactly("old", "young");
  }

  @Test
  void oneThatGivesUpWaitingIsPassedOver() {
    RunLocks locks = locks(Map.of());
    ask(locks, "first", "tree", 1);
    ask(locks, "cancelled", "tree", 2);
    ask(locks, "last", "tree", 3);

    locks.leave(run("cancelled"));
    locks.leave(run("first"));

    assertThat(woken).containsExactly("last");
    assertThat(locks.of(run("cancelled"))).isNull();
  }

  @Test
  void afterARestartEveryRunWithALiveJobStillHoldsItsLock() {
    RunLocks locks = locks(Map.of(run("live"), "tree", run("restored"), "tree"));
    assertThat(ask(locks, "older", "tree", 0)).isFalse();

    locks.leave(run("live"));
    assertThat(woken).isEmpty();
    locks.leave(run("restored"));
    assertThat(woken).containsExactly("older");
  }

  private RunLocks locks(Map<RunKey, String> held) {
    return new RunLocks(() -> held, run -> woken.add(run.name().name()));
  }

  private static boolean ask(RunLocks locks, String name, String lock, int created) {
    return locks.ask(run(name), lock, Instant.ofEpochSecond(created)).granted();
  }

  private static RunKey run(String name) {
    return new RunKey("team", new RunName(RunKind.TRTLLM_BUILD, name));
  }
}
