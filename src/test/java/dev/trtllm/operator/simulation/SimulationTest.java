package dev.trtllm.operator.simulation;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.fail;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import dev.trtllm.operator.api.RunStatus;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.slf4j.LoggerFactory;

/** The guarantees under random faults. Replay one history with {@code -Dseed=N}. */
class SimulationTest {
  private static final long HISTORIES = Long.getLong("histories", 2000);

  static {
    // It would warn of each secrets file that a history breaks.
    ((Logger) LoggerFactory.getLogger("dev.trtllm.operator.tracker.PostJobTasks"))
        .setLevel(Level.ERROR);
  }

  @Test
  void theGuaranteesHoldAndEveryRunEndsOnceFaultsStop() {
    Long only = Long.getLong("seed");
    Set<String> reached = new TreeSet<>();
    List<Throwable> failures = new ArrayList<>();

    for (long seed : only == null ? LongStream.range(0, HISTORIES).toArray() : new long[] {only}) {
      History history = new History(seed, true);
      try {
        history.play();
      } catch (AssertionError | RuntimeException e) {
        failures.add(new AssertionError("seed " + seed + ": " + e.getMessage(), e));
      }
      reached.addAll(history.reached());
    }

    if (!failures.isEmpty()) {
      fail(
          failures.stream()
              .limit(20)
              .map(e -> e.getMessage().lines().findFirst().orElseThrow())
              .collect(joining("\n", failures.size() + " histories failed:\n", "")),
          failures.get(0));
    }
    if (only == null) {
      assertThat(reached)
          .as("what the histories must reach")
          .contains(
              "Succeeded null",
              "Cancelled Cancelled",
              "Skipped DependencyNotMet",
              "Failed SubmitRejected",
              "Failed OutOfMemory",
              "Failed TimeLimit",
              "Failed NodeFailure",
              "Failed OutcomeUnknown",
              "Failed Abandoned",
              "Pending SourceBusy",
              "Pending ImageImporting",
              "Pending WaitingForDependency",
              "Pending SecretNotFound",
              "a job does fetch",
              "a job does import",
              "a job does compile",
              "a job does run",
              "a build of three steps succeeds",
              "an array succeeds",
              "an array's interrupted tasks run again",
              "a child begins after Succeeded",
              "a child begins after Failed",
              "a child begins after Finished",
              "a child begins after Started",
              "a child gets its parent's wheel",
              "secrets are removed",
              "a run is stalled by its RECEIPT",
              "a run is stalled by its SECRETS",
              "a run is stalled by its EXIT_RECORDS",
              "a run is stalled by its LOG",
              "a run is stalled by its CHECKED",
              "a run succeeds beside a stalled one",
              "a run with a broken file is cancelled",
              "a deletion cancels a running job",
              "an abandoned run leaves its job");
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
    return new History(seed, true).play();
  }
}
