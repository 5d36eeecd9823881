package dev.trtllm.operator.cli.exec;

import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.e2e.Program;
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

  @ParameterizedTest
  @CsvSource({"3, true", "1, false"})
  void aRefusalIsPutDownToUnevenGpusOnlyWhereTheyAre(int onSecond, boolean uneven) {
    RunningJob job = new RunningJob("7", "n1", Map.of("n1", 1, "n2", onSecond), false);
    String standIn = "srun() { echo 'srun: error: refused' >&2; return 1; }; exec() { \"$@\"; }\n";

    Program ran = Program.run("bash", "-c", standIn + job.start("true", "n2", false));

    assertThat(ran.status()).isOne();
    assertThat(ran.output()).containsOnlyOnce("srun: error: refused");
    assertThat(ran.output().contains("--gpus-per-node")).isEqualTo(uneven);
  }
}
