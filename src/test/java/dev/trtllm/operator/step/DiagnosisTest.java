package dev.trtllm.operator.step;

import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.run.Scenario;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The reason and the advice for any job that does not complete. */
class DiagnosisTest {
  private static final String SITE =
      "{partitions: [{name: batch, gpuTypes: [h100]}], accounts: [lab], qos: [long], maxArraySize:"
          + " 1001}";

  @ParameterizedTest(name = "{0} {1} {2}")
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          FAILED        | 3   | bye                       | NonZeroExit      | exited with code 3
          FAILED        | 128 | bye                       | NonZeroExit      | exited with code 128
          FAILED        | 137 | bye                       | NonZeroExit      | raise slurm.memory
          FAILED        | 139 | bye                       | NonZeroExit      | ended by signal 11
          FAILED        | 255 | bye                       | NonZeroExit      | exited with code 255
          FAILED        | 127 | bye                       | CommandNotFound  | exited with code 127
          FAILED        | 1   | CUDA out of memory        | GpuOutOfMemory   | slurm.gpuType
          OUT_OF_MEMORY | 0   | bye                       | OutOfMemory      | slurm.memory
          CANCELLED     | 137 | Exceeded job memory limit | OutOfMemory      | slurm.memory
          CANCELLED     | 143 | MemoryError               | CancelledInSlurm | sacct
          NODE_FAIL     | 0   | bye                       | NodeFailure      | (node1)
          """)
  void anEnd(String state, int exitCode, String log, String reason, String words) {
    RunStatus status = job().ends(state, exitCode, Map.of(), log).status();

    assertThat(status.reason()).isEqualTo(reason);
    assertThat(status.message()).contains(words);
  }

  @ParameterizedTest(name = "{0}")
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          Invalid partition name specified                | InvalidPartition | Partitions here: batch.
          Invalid account or account/partition            | InvalidAccount   | Accounts here: lab.
          Invalid qos specification                       | SubmitRejected   | QoS here: long.
          Invalid job array specification                 | SubmitRejected   | must be below 1001 here.
          cannot enter the working directory /a           | SubmitRejected   | exists on the cluster.
          Requested node configuration is not available   | SubmitRejected   | GPU types here: h100.
          Not today                                       | SubmitRejected   | objects to in slurm.
          """)
  void aRejection(String words, String reason, String advice) {
    RunStatus status = job().rejected(words).status();

    assertThat(status.reason()).isEqualTo(reason);
    assertThat(status.message()).contains(words + ".").endsWith(advice);
  }

  @Test
  void aJobsOwnWordOnItsFailureWinsOverItsLog() {
    RunStatus status =
        job()
            .ends(
                "FAILED", Map.of("failure", "MountNotFound", "problem", "No /data."), "MemoryError")
            .status();

    assertThat(status.reason()).isEqualTo("MountNotFound");
    assertThat(status.message()).startsWith("No /data.");
  }

  @Test
  void thePauseAfterANetworkErrorGrows() {
    Scenario fetch =
        Scenario.build("source: {git: {url: 'https://example.org/a.git'}}").reconcile();

    fetch
        .ends("FAILED", Map.of(), "Could not resolve host")
        .ends("FAILED", Map.of(), "Could not resolve host");

    assertThat(fetch.decision().desired().since()).isEqualTo("2026-01-01T00:02:00Z");
  }

  private static Scenario job() {
    return Scenario.job("command: [a]").clusterStatus(SITE).reconcile();
  }
}
