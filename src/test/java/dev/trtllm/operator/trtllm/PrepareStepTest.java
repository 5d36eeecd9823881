package dev.trtllm.operator.trtllm;

import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.run.Scenario;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class PrepareStepTest {
  private static final Map<String, String> PREPARED =
      Map.of("preparedScratch", "/raid/trtllm-101", "preparedCpu", "x86_64");

  @Test
  void anotherAttemptAtTheCompileStartsFromTheSameArchive() {
    Scenario build = offline("").completes(PREPARED).ends("NODE_FAIL", Map.of(), "");

    assertThat(build.status().jobs())
        .extracting(JobStatus::step)
        .containsExactly("Prepare", "Compile", "Compile");
    assertThat(build.lastJob().inputs()).containsAllEntriesOf(PREPARED);
  }

  @Test
  void aDownloadThatPrepareMissedIsNotAttemptedAgain() {
    RunStatus status =
        offline("")
            .completes(PREPARED)
            .ends("FAILED", Map.of(), "fatal: Could not resolve host: example.org")
            .status();

    assertThat(status.reason()).isEqualTo("NetworkUnavailable");
    assertThat(status.failure().hint()).contains("Prepare did not bring");
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "/", "/home/alice", "/raid/trtllm-1/.."})
  void onlyAScratchDirectoryIsHandedToTheCompile(String reported) {
    assertThat(offline("").completes(Map.of("preparedScratch", reported)).status().reason())
        .isEqualTo("OutcomeUnknown");
  }

  @ParameterizedTest
  @CsvSource({
    "/raid, /raid",
    "/raid/$USER/tmp, /raid/$USER/tmp",
    "$SLURM_TMPDIR, ''",
    "/raid/$USER_DIR, ''"
  })
  void aScratchDirThatMayEndWithTheJobIsNotUsed(String scratchDir, String used) {
    String script = offline("scratchDir: " + scratchDir).request().files().get("step.sh");

    assertThat(script.lines().filter(line -> line.startsWith("trtllm_scratch_dir=")).toList())
        .endsWith("trtllm_scratch_dir='" + used + "'");
  }

  @Test
  void transferNodesOfAnotherCpuAreRefusedBeforeAnyJob() {
    RunStatus status = offline("transfer: {partition: grace}").status();

    assertThat(status.reason()).isEqualTo("UnsupportedArchitecture");
    assertThat(status.message()).contains("x86_64", "aarch64", "transfer.partition");
    assertThat(status.jobs()).isEmpty();
  }

  private static Scenario offline(String cluster) {
    return Scenario.build("{source: {path: /src}, container: {runtime: None}}")
        .cluster("offline: true\n" + cluster)
        .clusterStatus(
            """
            partitions:
              - {name: batch, default: true, cpuArchitecture: x86_64}
              - {name: grace, cpuArchitecture: aarch64}
            """)
        .reconcile();
  }
}
