package dev.trtllm.operator.slurm;

import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.slurm.PartitionLoad.Count;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class ClusterLoadTest {
  private static final String SINFO =
      """
      Welcome to the cluster
      NODES|PARTITION|AVAIL|TIMELIMIT|STATE|NODES|CPUS(A/I/O/T)|GRES|GRES_USED
      2|gpu*|up|4:00:00|mix|2|16/112/0/128|gpu:h100:8(S:0-1),shard:h100:16|gpu:h100:3(IDX:0,2-3),shard:h100:0(IDX:N/A)
      1|gpu*|up|4:00:00|idle~|1|0/64/0/64|gpu:h100:4,gpu:a100_3g.20gb:4|gpu:h100:0(IDX:N/A),gpu:a100_3g.20gb:0(IDX:N/A)
      1|gpu*|up|4:00:00|alloc|1|64/0/0/64|gpu:h100:8|gpu:h100:1(IDX:0)
      1|gpu*|up|4:00:00|drng|1|8/0/56/64|gpu:h100:8|gpu:h100:1(IDX:0)
      1|gpu*|up|4:00:00|idle*|1|0/64/0/64|gpu:h100:8|gpu:h100:0(IDX:N/A)
      1|plain|up|infinite|mix|1|1/7/0/8|gpu:4|gpu:(null):3(IDX:0-2)
      1|closed|down|1:00|idle|1|0/8/0/8|(null)|gpu:0
      """;
  private static final String ACCOUNTING = "AccountingStorageType = accounting_storage/slurmdbd";
  private static final String SQUEUE =
      """
      NODES|PARTITION|ARRAY_TASK_ID|REASON
      1|gpu|N/A|Priority
      1|gpu,plain|0-8:2,20%2|Resources
      1|gpu|N/A|JobHeldUser
      1|gpu2|N/A|Priority
      """;

  @Test
  void whatIsFreeIsOnNodesThatTakeJobs() throws IOException {
    List<PartitionLoad> partitions =
        capacity(Map.of("sinfo", SINFO, "squeue", SQUEUE)).partitions();

    assertThat(partitions)
        .containsExactly(
            new PartitionLoad(
                "gpu",
                true,
                "up",
                "4:00:00",
                new Count(1, 6),
                new Count(176, 384),
                Map.of("h100", new Count(14, 44), "a100_3g.20gb", new Count(4, 4)),
                new PartitionLoad.Waiting(8, 7)),
            new PartitionLoad(
                "plain",
                false,
                "up",
                "infinite",
                new Count(0, 1),
                new Count(7, 8),
                Map.of("gpu", new Count(1, 4)),
                new PartitionLoad.Waiting(6, 6)),
            new PartitionLoad(
                "closed",
                false,
                "down",
                "1:00",
                new Count(0, 1),
                new Count(0, 8),
                Map.of(),
                new PartitionLoad.Waiting(0, 0)));
  }

  @Test
  void whatTheSiteRefusesOrHidesIsSaidAndNotShownAsZero() throws IOException {
    ClusterLoad capacity =
        capacity(
            Map.of("sinfo", SINFO, "config", "ClusterName = a\nPrivateData = jobs\n" + ACCOUNTING));

    assertThat(capacity.partitions()).extracting(PartitionLoad::waiting).containsOnlyNulls();
    assertThat(String.join(" ", capacity.notes()))
        .contains("waiting jobs are unknown", "hides other users' jobs", "limits are unknown");
  }

  @Test
  void limitsComeFromTheUserItsAccountItsQosAndThePartitions() throws IOException {
    ClusterLoad capacity =
        capacity(
            Map.of(
                "sinfo", SINFO,
                "config", "ClusterName = a\nAccountingStorageType = accounting_storage/slurmdbd",
                "user=alice", "3|lab|alice||normal|||||||||||5|",
                "account=lab",
                    "2|lab|||normal|gres/gpu=16|||||||||||\n4|lab|bob||normal|cpu=1|||||||||||",
                "qos", "1|normal" + "|".repeat(17) + "\n2|small|||||||cpu=4" + "|".repeat(10),
                "partition",
                    "PartitionName=gpu AllowQos=ALL QoS=small\nPartitionName=plain QoS=N/A"));

    assertThat(capacity.limits())
        .containsExactly(
            new AccountLimits("alice under account lab", Map.of("MaxJobs", "5")),
            new AccountLimits("all users of account lab", Map.of("GrpTRES", "gres/gpu=16")),
            new AccountLimits("QoS normal", Map.of()),
            new AccountLimits("partition gpu", Map.of("MaxTRES", "cpu=4")));
  }

  /** A command gets the answer whose key is one of its words, and is otherwise refused. */
  private static ClusterLoad capacity(Map<String, String> answers) throws IOException {
    return ClusterLoad.of(
        words ->
            words.stream()
                .filter(answers::containsKey)
                .findFirst()
                .map(answers::get)
                .map(text -> words.contains("sacctmgr") ? text : text.replace("|", Table.SEPARATOR))
                .orElseThrow(() -> new SlurmException("Access denied")),
        "alice");
  }
}
