package dev.trtllm.operator.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.Phase;
import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.api.TaskCounts;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Isolated;

/** Real preemption. Any other test's job could cause one, so these run alone. */
@Isolated
@Tag("isolated")
class PreemptionIT {
  private final Example example = Example.prepare();

  @Test
  void aPreemptedJobCheckpointsAndResumesUnderTheSameResource() {
    example.apply("jobs/preemptible.yaml");
    RunHandle job = example.job("preemptible");
    RunStatus running =
        job.until(
            "training",
            status -> status.phase() == Phase.RUNNING && job.log().contains("starts at step 0"));
    Program.output("scancel", "--signal=USR1", running.jobId());
    job.until("warned", status -> job.log().contains("on SIGUSR1"));

    preempt(running.jobs().get(0).nodes());

    job.until(
        "resumed",
        status ->
            status.jobs().get(0).restarts() != null
                && job.log().matches("(?s).*starts at step [1-9].*"));
    Sandbox.write(example.project().resolve("enough"), "");
    RunStatus status = job.awaitSuccess();
    assertThat(status.jobs())
        .singleElement()
        .satisfies(only -> assertThat(only.restarts()).isEqualTo(1));
    assertThat(status.jobId()).isEqualTo(running.jobId());
    assertThat(job.log())
        .containsSubsequence(
            "starts at step 0", "on SIGUSR1", "on SIGTERM", "starts at step", "loss ");
  }

  @Test
  void aRetryRunsOnlyTheTasksThatWereInterrupted() {
    Workspace space = example.space();
    String script =
        "echo $SLURM_ARRAY_TASK_ID >> %s\n((SLURM_ARRAY_TASK_ID != 2)) || until [ -e %s ]; do sleep 0.2; done"
            .formatted(space.ledgerFile(), space.gate());
    RunHandle job =
        example
            .tenant()
            .job(
                "script: " + Yaml.json(script),
                "{array: {indices: 1-3}, retryLimit: 1, slurm: {partition: preemptible,"
                    + " gpusPerNode: 1, requeue: false, nodeList: node1}}");
    job.until(
        "down to one task",
        status ->
            status.progress() != null
                && status.progress().summary().equals("2/3 done")
                && space.ledger().size() == 3);

    preempt("node1");
    space.openGate();

    RunStatus status = job.awaitSuccess();
    assertThat(status.jobs())
        .extracting(JobStatus::outcome)
        .containsExactly("Preempted", "Succeeded");
    assertThat(status.progress().tasks()).isEqualTo(new TaskCounts(3, 0, 0, 3, 0, null));
    assertThat(space.ledger()).containsExactlyInAnyOrder("1", "2", "2", "3");
  }

  private static void preempt(String node) {
    Program.output(
        "srun",
        "--partition=urgent",
        "--gres=gpu:8",
        "--immediate=60",
        "--nodelist=" + node,
        "true");
  }
}
