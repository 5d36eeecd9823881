package dev.trtllm.operator.cli.exec;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RunningJobTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          GRES=                                                   | 0
          GRES=gpu:4(IDX:0-3)                                     | 4
          GRES=gpu:h100:2(IDX:0,2)                                | 2
          GRES=gpu:48gb:1(IDX:0)                                  | 1
          GRES=gpu:3090:2(IDX:0-1)                                | 2
          GRES=gpu:h100:4(IDX:0-3),gpu:a100_3g.20gb:1(IDX:4),nic:1 | 5
          GRES=shard:4(4/4,0/4)                                   | 0
          """)
  void theGpusOfEachNodeAreCounted(String gres, int count) {
    assertThat(
            RunningJob.gpusByNode(
                "7|RUNNING|n1|/job.sh\n     Nodes=n[1-2] CPU_IDs=0-1 Mem=100 " + gres))
        .isEqualTo(Map.of("n1", count, "n2", count));
  }
}
