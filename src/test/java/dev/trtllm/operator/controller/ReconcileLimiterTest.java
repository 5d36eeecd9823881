package dev.trtllm.operator.controller;

import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.api.RunKind;
import dev.trtllm.operator.api.RunName;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ReconcileLimiterTest {
  private final List<RunKey> woken = new ArrayList<>();
  private final ReconcileLimiter slots = new ReconcileLimiter(1, woken::add);

  @Test
  void aFreedSlotGoesToTheRunThatHasWaitedLongest() {
    assertThat(Stream.of("a", "b", "c", "b"))
        .map(name -> slots.enter(key(name)))
        .containsExactly(true, false, false, false);

    slots.leave(key("a"));

    assertThat(woken).containsExactly(key("b"));
    assertThat(Stream.of("d", "b"))
        .map(name -> slots.enter(key(name)))
        .containsExactly(false, true);
  }

  @Test
  void aRunThatWentPastTheSlotsGivesUpItsPlace() {
    Stream.of("a", "b", "c").forEach(name -> slots.enter(key(name)));

    slots.leave(key("b"));
    assertThat(woken).isEmpty();
    slots.leave(key("a"));

    assertThat(woken).containsExactly(key("c"));
  }

  private static RunKey key(String name) {
    return new RunKey("team", new RunName(RunKind.TRTLLM_BUILD, name));
  }
}
