package dev.trtllm.operator.cli.submit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.trtllm.operator.api.RunKind;
import dev.trtllm.operator.api.RunName;
import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.attempt.Indices;
import dev.trtllm.operator.cli.core.Manifests;
import dev.trtllm.operator.run.Scenario;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class FailedTasksTest {
  private static final RunName SWEEP = new RunName(RunKind.SLURM_JOB, "sweep");

  @Test
  void tasksThatFailedInAnyAttemptRunAgain() {
    Scenario sweep =
        array("0-9").tasksEnd(indices("2,5-7"), indices("5-6")).tasksEnd(indices("6"), none());

    assertThat(FailedTasks.of(SWEEP, sweep.status())).isEqualTo("2,6-7");
  }

  @Test
  void everyTaskOfAnArrayThatSlurmRejectedRunsAgain() {
    assertThat(FailedTasks.of(SWEEP, array("0-9").rejected("Not today").status())).isEqualTo("0-9");
  }

  @Test
  void thousandsOfScatteredTasksMakeAValidSpec() {
    Indices failed = Indices.of(new Random(1).ints(5000, 0, 10_000));

    String text = FailedTasks.of(SWEEP, array("0-9999").tasksEnd(failed, none()).status());

    assertThat(array(text).decision().desired().watch().tasks()).isEqualTo(failed);
  }

  @Test
  void whatHasNoKnownFailedTasksIsRefused() {
    Indices scattered = Indices.of(new Random(1).ints(50_000, 0, 100_000));
    Map.of(
            "has not finished", array("0-9"),
            "No task of", array("0-9").tasksEnd(none(), none()),
            "ran no array", Scenario.job("command: [a]").reconcile().ends("FAILED", Map.of(), ""),
            "too scattered", array("0-99999").tasksEnd(scattered, none()))
        .forEach(
            (words, run) ->
                assertThatThrownBy(() -> FailedTasks.of(SWEEP, run.status()))
                    .hasMessageContaining(words));
  }

  @Test
  void aScriptThatSharesOutItsWorkByTheNumberOfTasksIsWarnedOf() {
    assertThat(
            FailedTasks.warnings(
                Manifests.value("spec", "{script: 'shard $SLURM_ARRAY_TASK_COUNT'}"),
                RunStatus.NEW))
        .singleElement()
        .asString()
        .contains("SLURM_ARRAY_TASK_COUNT");
  }

  private static Scenario array(String indices) {
    return Scenario.job("command: [a]", "retryLimit: 1", "array: {indices: '" + indices + "'}")
        .reconcile();
  }

  private static Indices indices(String text) {
    return Indices.parse(text).orElseThrow();
  }

  private static Indices none() {
    return Indices.of(IntStream.empty());
  }
}
