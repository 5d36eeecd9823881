package dev.trtllm.operator.step;

import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.api.SlurmOptions;
import dev.trtllm.operator.run.PlanStopped;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SbatchOptionsTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          {gpusPerNode: 2}                          | --gres=gpu:2
          {gpuType: 48gb}                           | --gres=gpu:48gb:1
          {gpuType: a100_3g.20gb, gpusPerNode: 3}   | --gres=gpu:a100_3g.20gb:3
          {gres: "shard:4"}                         | --gres=shard:4
          {gpusPerNode: 0}                          | --gres=none
          {memory: 64Gi}                            | --mem=64G
          {memoryPerCpu: 512mb}                     | --mem-per-cpu=512M
          {timeLimit: 1d2h90m}                      | --time=1-03:30:00
          {timeLimit: 2-12}                         | --time=2-12
          {mailUser: a@b.org, mailTypes: [end, FAIL]} | --mail-user=a@b.org --mail-type=END,FAIL
          {constraint: "a&b", nodeList: "n[1-2]", exclude: n3, requeue: false} | --constraint=a&b --nodelist=n[1-2] --exclude=n3 --no-requeue
          {partition: a, extraArgs: [-p, b, --exclusive]} | --partition=a --exclusive
          """)
  void aSlurmBlockBecomesOptions(String block, String words) throws PlanStopped {
    assertThat(String.join(" ", options(block).words())).isEqualTo(words);
  }

  @Test
  void memoryAndGpusAreInheritedAsGroups() throws PlanStopped {
    SbatchOptions script =
        SbatchSyntax.ofScript("#SBATCH --gpus-per-node=8 --mem=1T --time=5\n", "script");

    assertThat(options("{gpuType: h100, memoryPerCpu: 1G}").over(script).words())
        .containsExactly("--gres=gpu:h100:1", "--mem-per-cpu=1G", "--time=5");
  }

  @ParameterizedTest
  @CsvSource({
    "--gres=gpu, 1",
    "--gres=gpu:4 -N2, 8",
    "'--gres=nic:1,gpu:h100:2', 2",
    "--gpus=a100:6 -N3, 6",
    "--gres=shard:4, 0"
  })
  void gpusAreCounted(String directives, int gpus) throws PlanStopped {
    assertThat(SbatchSyntax.ofScript("#SBATCH " + directives, "script").gpus()).isEqualTo(gpus);
  }

  private static SbatchOptions options(String block) throws PlanStopped {
    return SbatchOptions.of(
        new KubernetesSerialization().unmarshal("---\n" + block, SlurmOptions.class), 1, "slurm");
  }
}
