package dev.trtllm.operator.simulation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.trtllm.operator.api.RunStatus;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/** The guarantees under random faults. Replay one history with {@code -Dseed=N}. */
class SimulationTest {
  private static final long HISTORIES = Long.getLong("histories", 3000);

  @Test
  void theGuaranteesHoldAndEveryRunEndsOnceFaultsStop() {
    Long only = Long.getLong("seed");
    Set<String> endings = new TreeSet<>();

    (only == null ? LongStream.range(0, HISTORIES) : LongStream.of(only))
        .forEach(
            seed ->
                play(seed).forEach(status -> endings.add(status.phase() + " " + status.reason())));

    assertThat(endings).isNotEmpty();
    if (only == null) {
      assertThat(endings)
          .as("the histories reach every kind of end")
          .contains(
              "Succeeded null",
              "Cancelled Cancelled",
              "Failed SubmitRejected",
              "Failed OutOfMemory",
              "Failed TimeLimit",
              "Failed NodeFailure",
              "Failed OutcomeUnknown");
    }
  }

  @Test
  void withoutTheReceiptItFindsADoubleRun() {
    assertThat(LongStream.range(0, 500).boxed())
        .anySatisfy(
            seed ->
                assertThatThrownBy(() -> new History(seed, false).play())
                    .hasMessageStartingWith("ran twice"));
  }

  @Test
  void aSeedAlwaysGivesTheSameHistory() {
    assertThat(LongStream.range(0, 20).boxed())
        .allSatisfy(seed -> assertThat(play(seed)).isEqualTo(play(seed)));
  }

  private static List<RunStatus> play(long seed) {
    try {
      return new History(seed, true).play();
    } catch (AssertionError | RuntimeException e) {
      throw new AssertionError("seed " + seed + ": " + e.getMessage(), e);
    }
  }
}
