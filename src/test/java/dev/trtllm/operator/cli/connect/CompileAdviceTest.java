package dev.trtllm.operator.cli.connect;

import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.api.SlurmClusterSpec;
import dev.trtllm.operator.api.SlurmClusterStatus;
import dev.trtllm.operator.cli.core.Manifests;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * When {@code connect} suggests a partition beside the default one, which has GPUs and x86 CPUs.
 */
class CompileAdviceTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          cpu           | x86_64  | 0 | 4h  | setup: x                            | {"partition":"cpu"}
          cpu           | x86_64  | 0 | 4h  | defaults: {slurm: {gpusPerNode: 8}} | {"partition":"cpu","gpusPerNode":0}
          cpu           | aarch64 | 0 | 4h  | setup: x                            |
          cpu           | null    | 0 | 4h  | setup: x                            |
          other         | x86_64  | 4 | 4h  | setup: x                            |
          cpu           | x86_64  | 0 | 10m | setup: x                            |
          cpu_datamover | x86_64  | 0 | 4h  | setup: x                            |
          cpu           | x86_64  | 0 | 4h  | transfer: {partition: cpu}          |
          cpu           | x86_64  | 0 | 4h  | compile: {partition: batch}         |
          cpu           | x86_64  | 0 | 4h  | defaults: {slurm: {qos: needs-gpu}} |
          cpu           | x86_64  | 0 | 4h  | defaults: {slurm: {partition: cpu}} |
          """)
  void onlyAPartitionThatCanDoTheSameBuildIsSuggested(
      String name, String architecture, int gpus, String time, String settings, String compile) {
    String status =
        "{limits: [{qos: needs-gpu, minGpus: 1}], partitions: [%s, %s]}"
            .formatted(
                partition("batch, default: true", "x86_64", 8, "4h"),
                partition(name, architecture, gpus, time));
    String spec = "{ssh: {host: h, user: u, secretName: s}, workDir: /w, " + settings + "}";

    CompileAdvice advice =
        new CompileAdvice(
            read(spec, SlurmClusterSpec.class), read(status, SlurmClusterStatus.class));

    assertThat(advice.request()).isPresent();
    assertThat(advice.suggestion().map(found -> found.compile().toString()).orElse(null))
        .isEqualTo(compile);
  }

  private static String partition(String name, String architecture, int gpus, String time) {
    return "{name: %s, cpuArchitecture: %s, gpusPerNode: %d, timeLimit: '%s', nodeTypes: [{cpus: 64, memory: 512G, gpus: %3$d}]}"
        .formatted(name, architecture, gpus, time.equals("4h") ? "04:00:00" : "00:10:00");
  }

  private static <T> T read(String yaml, Class<T> type) {
    return new KubernetesSerialization().convertValue(Manifests.value("test", yaml), type);
  }
}
