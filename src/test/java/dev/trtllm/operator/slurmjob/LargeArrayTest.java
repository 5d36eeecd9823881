package dev.trtllm.operator.slurmjob;

import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.attempt.Indices;
import dev.trtllm.operator.e2e.Program;
import dev.trtllm.operator.e2e.Yaml;
import dev.trtllm.operator.run.Input;
import dev.trtllm.operator.run.Inputs;
import dev.trtllm.operator.run.Scenario;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Arrays whose indices, listed one by one, are more than Slurm or a status takes. */
class LargeArrayTest {
  private static final Indices NONE = Indices.of(IntStream.empty());

  @ParameterizedTest
  @ValueSource(strings = {"0-2000:2", "0-20000:2", "0-199998:2", "0-99999:3,1-99999:7"})
  void stepsReachSbatch(String indices) {
    Scenario job = array("one", indices).reconcile();

    assertThat(job.request().options()).contains("--array=" + indices);
    assertThat(job.decision().desired().watch().tasks()).isEqualTo(parse(indices));
    assertThat(Yaml.json(job.status())).hasSizeLessThan(20_000);
  }

  @ParameterizedTest
  @CsvSource({"0-9999, 1429", "0-99999, 14290", "0-99999, 50000", "0-399996:4, 14290"})
  void aChildRunsTheTasksWhoseCounterpartsSucceeded(String indices, int failures) {
    Indices failed = scattered(parse(indices), failures);
    Scenario parent = array("parent", indices).reconcile().tasksEnd(failed, NONE);

    Scenario child = childOf(parent, "parent", indices);

    assertSubmits(child, parse(indices).without(failed));
    assertThat(Input.LEFT_OUT.get(child.lastJob())).isEqualTo(failed);
    assertThat(parent.status().progress().tasks().failed()).isEqualTo(failures);
    assertThat(child.tasksEnd(NONE, NONE).status().reason()).isEqualTo("ParentTasksFailed");
    assertThat(child.status().progress().tasks().succeeded())
        .isEqualTo(parse(indices).size() - failures);
  }

  @Test
  void aGrandchildLeavesOutWhatItsParentLeftOut() {
    Scenario first = array("first", "0-9").reconcile().tasksEnd(parse("3"), NONE);
    Scenario child = childOf(first, "first", "0-9").tasksEnd(parse("5"), NONE);

    assertSubmits(childOf(child, "after-first", "0-9"), parse("0-2,4,6-9"));
  }

  @Test
  void aRetryRunsOnlyTheScatteredTasksThatWereInterrupted() {
    Indices failed = scattered(parse("0-99999"), 20_000);
    Indices interrupted = scattered(failed, 5_000);
    Scenario job = array("one", "0-99999").edit("spec: {retryLimit: 1}").reconcile();

    assertSubmits(job.tasksEnd(failed, interrupted), interrupted);
    assertThat(job.tasksEnd(NONE, NONE).status().progress().tasks())
        .extracting("total", "succeeded", "failed")
        .containsExactly(100_000, 85_000, 15_000);
    assertSubmits(
        childOf(job, "one", "0-99999"), parse("0-99999").without(failed).and(interrupted));
  }

  @Test
  void indicesThatNoArrayCanHoldAreRefusedWithTheLimit() {
    String script = "#SBATCH -a " + scattered(parse("0-3999999"), 5_000) + "\na";

    Scenario job = Scenario.job("script: " + Yaml.json(script)).reconcile();

    assertThat(job.status().reason()).isEqualTo("InvalidSpec");
    assertThat(job.status().message()).contains("4096 characters", "100000 tasks");
  }

  @Test
  void theFirstReleasesListsAreStillRead() {
    Indices even = parse("0-99999:2");

    assertThat(new Inputs(Map.of("indices", even.toString())).get(Input.INDICES)).isEqualTo(even);
  }

  @Test
  void aTaskThatOnlyFillsAGapRunsNothing() {
    Indices failed = scattered(parse("0-9999"), 1429);
    Scenario child =
        childOf(array("parent", "0-9999").reconcile().tasksEnd(failed, NONE), "parent", "0-9999");
    Indices wanted = parse("0-9999").without(failed);
    String step = child.request().files().get("step.sh");

    int filler = child.request().tasks().orElseThrow().without(wanted).stream().max().orElseThrow();
    int last = wanted.stream().max().orElseThrow();
    assertThat(Program.withInput(step, "env", "SLURM_ARRAY_TASK_ID=" + filler, "bash"))
        .isEqualTo(
            new Program(1, "trtllm-operator: task " + filler + " is not part of this attempt\n"));
    assertThat(Program.withInput(step, "env", "SLURM_ARRAY_TASK_ID=" + last, "bash").output())
        .isEqualTo(child.lastJob().directory() + "/script\n");
  }

  private static void assertSubmits(Scenario job, Indices wanted) {
    assertThat(job.status().reason()).as(job.status().message()).isEqualTo("Submitting");
    assertThat(job.decision().desired().watch().tasks()).isEqualTo(wanted);
    assertThat(wanted.without(job.request().tasks().orElseThrow())).isEqualTo(NONE);
    assertThat(job.request().options()).allMatch(option -> option.length() <= 4096);
    assertThat(Yaml.json(job.lastJob().inputs())).hasSizeLessThan(50_000);
  }

  private static Scenario array(String name, String indices) {
    return Scenario.job("script: '#!/bin/echo'", "array: {indices: '" + indices + "'}")
        .edit("metadata: {name: " + name + "}");
  }

  private static Scenario childOf(Scenario parent, String name, String indices) {
    return array("after-" + name, indices)
        .edit("spec: {after: [{name: " + name + ", when: SameIndex}]}")
        .beside(parent)
        .reconcile();
  }

  private static Indices scattered(Indices among, int count) {
    int[] all = among.stream().toArray();
    return Indices.of(new Random(1).ints(0, all.length).distinct().limit(count).map(at -> all[at]));
  }

  private static Indices parse(String text) {
    return Indices.parse(text).orElseThrow();
  }
}
