package dev.trtllm.operator.cli.watch;

import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.JobStatusBuilder;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class EfficiencyTest {
  @ParameterizedTest(name = "{0}")
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          # case                  | step    | outcome     | asked | CPUs | tasks | CPU % | peak GiB | memory % | flags
          idle                    | Run     | Succeeded   | 16    | 16   | 1     | 6     | 2        | 3        | --cpus 2 --memory 4G
          well used               | Run     | Succeeded   | 16    | 16   | 1     | 60    | 40       | 63       |
          memory stays with CPUs  | Run     | Succeeded   | 16    | 16   | 1     | 6     | 40       | 63       | --cpus 2 --memory 64G
          tasks share a node      | Run     | Succeeded   | 2     | 16   | 8     | 90    | 2        | 25       | --memory 25G
          one node needs the most | Run     | Succeeded   | 2     | 16   | 8     | 90    | 40       | 10       |
          its srun splits a task  | Run     | Succeeded   | 32    | 32   | 8     | 90    | 40       | 63       |
          given a whole node      | Run     | Succeeded   | 4     | 128  | 1     | 3     | 40       | 63       |
          failed before its peak  | Run     | NonZeroExit | 16    | 16   | 1     | 6     | 2        | 3        |
          a build                 | Compile | Succeeded   | 16    | 16   | 1     | 6     | 2        | 3        |
          """)
  void aSmallerRequestIsOnlyOneThatWouldHaveDone(
      String name,
      String step,
      String outcome,
      int asked,
      long cpus,
      long tasks,
      int cpuPercent,
      long peak,
      int memoryPercent,
      String flags) {
    JobStatus.Usage usage =
        new JobStatus.Usage(peak << 30, memoryPercent, cpuPercent, 0, null, cpus, 64L << 30, tasks);
    JobStatus job =
        JobStatusBuilder.builder()
            .step(step)
            .outcome(outcome)
            .request(new JobStatus.Request(asked, null, 0, null, null, null))
            .build();

    assertThat(new Efficiency(job, usage).smallerRequest()).isEqualTo(Optional.ofNullable(flags));
  }

  @Test
  void aRunOfAnEarlierReleaseShowsWhatItHas() {
    Efficiency used =
        new Efficiency(
            JobStatusBuilder.builder().step("Run").outcome("Succeeded").build(),
            new JobStatus.Usage(1L << 30, 2, 5, 0, 40, null, null, null));

    assertThat(used.summary()).isEqualTo("CPU 5%, memory 2%, GPU 40%");
    assertThat(used.smallerRequest()).isEmpty();
  }
}
