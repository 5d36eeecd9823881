package dev.trtllm.operator.slurm;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.trtllm.operator.ssh.Reply;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Slurm's answers from 22.05 to 26.05. Only 22.05 runs in the sandbox, so the later ones are
 * written from the differences that Slurm's source shows.
 */
class SlurmCommandsTest {
  private static final String QUEUE =
      "NODES|ARRAY_JOB_ID|ARRAY_TASK_ID|STATE|SUBMIT_TIME|START_TIME|END_TIME|EXIT_CODE|RESTART_COUNT|NODELIST|REASON|JOBID|COMMAND\n";
  private static final String HISTORY =
      "NNodes|JobID|State|Submit|Start|End|ExitCode|NodeList|JobIDRaw|SubmitLine\n";

  private final List<List<String>> asked = new ArrayList<>();

  @ParameterizedTest
  @CsvSource({"768, 3", "3:0, 3", "9, 137", "0:9, 137", "0, 0", "0:0, 0", "65280, 255"})
  void anExitCodeIsReadAsAWaitStatusOrAsAPair(String printed, int code) throws IOException {
    String row = "1|7|N/A|FAILED|1700000000|1700000010|1700000020|%s|2|gpu[01-02]|None|7|/w/job.sh";

    assertThat(answering(QUEUE + row.formatted(printed)).queue())
        .containsExactly(
            new JobRow(
                "7",
                null,
                "7",
                "FAILED",
                "None",
                "/w/job.sh",
                "gpu[01-02]",
                Instant.ofEpochSecond(1700000000),
                Instant.ofEpochSecond(1700000010),
                Instant.ofEpochSecond(1700000020),
                code,
                2));
  }

  @ParameterizedTest
  @CsvSource({
    "COMPLETED, true",
    "TIMEOUT, true",
    "OUT_OF_MEMORY, true",
    "DEADLINE, true",
    "BOOT_FAIL, true",
    "NODE_FAIL, true",
    "PREEMPTED, true",
    "CANCELLED by 500, true",
    "COMPLETING, false",
    "STOPPED, false",
    "SUSPENDED, false",
    "STAGE_OUT, false",
    "SPECIAL_EXIT, false",
    "EXPEDITING, false",
    "FAILED_SOON, false",
    "?, false"
  })
  void onlyAWholeKnownStateEndsAJob(String state, boolean ended) throws IOException {
    String row = "1|7|" + state + "|1700000000|None|Unknown|0:0|None assigned|7|sbatch /w/job.sh";

    JobRow job = answering(HISTORY + row).history(List.of("7")).get(0);

    assertThat(job.hasEnded()).isEqualTo(ended);
    assertThat(job.startTime()).isNull();
    assertThat(job.nodes()).isEmpty();
    assertThat(job.runs("/w/job.sh")).isTrue();
    assertThat(job.runs("/job.sh")).isFalse();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "ReqNodeNotAvail, UnavailableNodes:n[01-03,07]",
        "Job's QOS not permitted to use this partition (p allows a not b)",
        "RaisedSignal:9(Killed)",
        "No suitable topology unit found"
      })
  void aReasonIsFreeText(String reason) throws IOException {
    String row = "1|7|4-90:2%3|PENDING|1700000000|N/A|N/A|0:0|0||" + reason + "|7|(null)";

    JobRow job = answering("Notice\nChecking..." + QUEUE + row + "\nBye").queue().get(0);

    assertThat(job.reason()).isEqualTo(reason);
    assertThat(job.tasks()).isEqualTo("4-90:2%3");
  }

  @ParameterizedTest
  @CsvSource({"7_31, 31", "7_[900-1000%50], 900-1000%50", "'7_[1,3,8-9]', '1,3,8-9'", "7+1,"})
  void anArrayRowBelongsToItsArrayWhateverItsOwnId(String id, String tasks) throws IOException {
    JobRow job =
        answering(HISTORY + "1|" + id + "|COMPLETED|1|2|3|0:0|n1|52|sbatch x")
            .history(List.of("7"))
            .get(0);

    assertThat(List.of(job.id(), job.taskJobId())).containsExactly("7", "52");
    assertThat(job.tasks()).isEqualTo(tasks);
  }

  @Test
  void theQueueIsAskedForAllOfOurJobsInEveryPartitionAndState() throws IOException {
    assertThat(answering(QUEUE).queue()).isEmpty();

    assertThat(asked.get(0))
        .filteredOn(word -> word.startsWith("--") && !word.startsWith("--Format="))
        .containsExactly("--me", "--all", "--states=all");
  }

  @ParameterizedTest
  @CsvSource({
    "1, slurm_load_jobs error: Socket timed out on send/recv operation",
    "0, slurm_load_jobs error: Unable to contact slurm controller (connect failure)",
    "0, sacct: error: Problem talking to the database: Connection refused",
    "1, Slurm accounting storage is disabled",
    "0, Slurm accounting storage is disabled",
    "127, command not found",
    "124, ''"
  })
  void aFailedQueryIsNeverAnEmptyAnswer(int status, String error) {
    // A header may come before the failure, and a wrapper may merge the streams.
    for (Function<String, Reply> reply :
        List.<Function<String, Reply>>of(
            header -> reply(status, header, error), header -> reply(status, header + error, ""))) {
      assertThatThrownBy(() -> slurm(words -> reply.apply(QUEUE)).queue())
          .isInstanceOf(SlurmException.class);
      assertThatThrownBy(() -> slurm(words -> reply.apply(HISTORY)).history(List.of("7")))
          .isInstanceOf(SlurmException.class);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "Command refused\n", "JOBID NAME\n7 x\n", QUEUE + "1|7|N/A|RUNN"})
  void otherOutputThanWasAskedForIsNeverAnEmptyAnswer(String output) {
    assertThatThrownBy(() -> answering(output).queue()).hasMessageContaining("columns asked for");
  }

  @Test
  void aJobsOwnWordsAreNotTakenForAFailure() throws IOException {
    String row = "1|7|N/A|RUNNING|1|2|3|0|0|n1|None|7|/w/Socket timed out.sh";

    assertThat(answering(QUEUE + row).queue()).hasSize(1);
  }

  @Test
  void manyIdsAreCancelledInFewCommandsThatNeedNoAccounting() throws IOException {
    List<String> ids = IntStream.range(10_000, 14_500).mapToObj(Integer::toString).toList();

    answering("").cancel(ids);

    assertThat(asked).hasSize(3);
    assertThat(
            asked.stream()
                .flatMap(words -> words.stream().skip(words.indexOf("scancel") + 1))
                .toList())
        .isEqualTo(ids);
  }

  @ParameterizedTest
  @CsvSource({
    "22.05.7-Vendor.1.1, accounting_storage/slurmdbd, true",
    "22.05.11, accounting_storage/none, false",
    "26.05.3, (null), false"
  })
  void theControllerTellsItsVersionAndAccounting(String version, String storage, boolean accounting)
      throws IOException {
    String output =
        """
        Configuration data as of 1700000000
        AccountingStorageType   = %s
        ClusterName             = alpha
        MaxArraySize            = 1001
        SLURM_VERSION           = %s
        """
            .formatted(storage, version);

    assertThat(answering(output).config())
        .isEqualTo(new SlurmConfig("alpha", version, accounting, 1001));
  }

  @Test
  void theInventoryHasWhatOneJobCanGetAndIsOnlyOfThisCluster() throws IOException {
    String sinfo =
        """
        AVAIL|PARTITION|TIMELIMIT|NODES|GRES|CPUS|MEMORY|NODELIST
        up|gpu*|2-00:00:00|3|gpu:h100:8(S:0-1),gpu:1g.10gb:7,shard:16|128|1000000|g[01-03]
        up|gpu*|2-00:00:00|1|gpu:4(S:0)|16+|64000|old1
        up|grace|infinite|2|(null)|144|480000|gh[7,9]
        """;
    Map<String, String> others =
        Map.of(
            "node",
            """
            Checking... NodeName=gh7 Arch=aarch64 CoresPerSocket=72
            NodeName=g01 Arch=x86_64 CPUEfctv=124 MemSpecLimit=8000 Reason=Arch=arm
            NodeName=old1 CoresPerSocket=8
            """,
            "partition",
            """
            PartitionName=gpu QoS=part MaxCPUsPerNode=UNLIMITED OverSubscribe=NO MaxMemPerNode=UNLIMITED
            PartitionName=grace QoS=N/A MaxCPUsPerNode=72 OverSubscribe=EXCLUSIVE MaxMemPerNode=200000
            """,
            "config",
            "MaxMemPerCPU            = 8000\n",
            "user",
            """
            Note
            alice|alpha|vision||normal,long||vision|1-00:00:00|cpu=64,mem=1T||cpu=48
            alice|beta|speech||debug||speech||cpu=1||
            """,
            "qos",
            """
            0|normal|||||||
            0|long|gres/gpu=1|7-00:00:00|gres/gpu:a100=0|mem=500G|gres/gpu=2||
            0|part|||cpu=32||||
            0|debug||00:30:00|||||
            """,
            "",
            "SBATCH_MEM_PER_CPU=2G\nSBATCH_EXPORT=TOKEN=x\nSBATCH_EXCLUSIVE= \n");

    ClusterInventory inventory =
        slurm(
                words ->
                    words.contains("sinfo")
                        ? reply(0, sinfo, "")
                        : new Reply(
                            0,
                            others
                                .get(
                                    words.contains("show")
                                        ? words.get(words.indexOf("show") + 1)
                                        : "")
                                .getBytes(UTF_8),
                            ""))
            .inventory("alice", true);

    assertThat(inventory.partitions())
        .containsExactly(
            new Partition(
                "gpu",
                true,
                "2-00:00:00",
                4,
                "x86_64",
                List.of(
                    new Partition.NodeType(124, 992000, Map.of("h100", 8, "1g.10gb", 7)),
                    new Partition.NodeType(16, 64000, Map.of("", 4))),
                8000L,
                "part",
                false),
            new Partition(
                "grace",
                false,
                "infinite",
                2,
                "aarch64",
                List.of(new Partition.NodeType(72, 200000, Map.of())),
                null,
                null,
                true));
    assertThat(inventory.associations())
        .isEqualTo(
            new Associations(
                List.of("vision"),
                List.of("long", "normal"),
                "vision",
                List.of(
                    new Associations.Limit(null, null, "long", null, 512000L, 2L, 1L, "7-00:00:00"),
                    new Associations.Limit(null, null, "part", 32L, null, null, null, null),
                    new Associations.Limit(
                        "vision", null, "normal", 48L, 1L << 20, null, null, "1-00:00:00"))));
    assertThat(inventory.sbatchVariables())
        .isEqualTo(Map.of("SBATCH_MEM_PER_CPU", "2G", "SBATCH_EXCLUSIVE", ""));
    assertThat(slurm(words -> reply(1, "", "Access denied")).inventory("alice", true))
        .isEqualTo(ClusterInventory.UNKNOWN);
  }

  @Test
  void consumptionAddsUpAJobAndItsSteps() throws IOException {
    String output =
        """
        NNodes|JobID|State|ElapsedRaw|CPUTimeRAW|TotalCPU|MaxRSS|AllocTRES|NTasks|TRESUsageInTot|TRESUsageInAve
        2|7|COMPLETED|100|800|1-01:01:01||cpu=8,gres/gpu:h100=4,gres/gpu=4,mem=8192M,node=2|||
        1|7.batch|COMPLETED|100|400|00:01.500|2048K|cpu=4|1|mem=2048K|cpu=00:00:01
        2|7.0|COMPLETED|90|720|10:00|1048576|cpu=8|4|cpu=10:00,mem=3145728,vmem=9G|gres/gpuutil=85
        1|8|RUNNING|5|5|00:00||cpu=1|||
        """;

    assertThat(answering(output).usage(List.of("7", "8")))
        .isEqualTo(
            Map.of(
                "7",
                new JobUsage(
                    2 << 20,
                    3 << 20,
                    new JobUsage.Allocation(2, 8, 4L << 30, 4),
                    90061,
                    800,
                    400,
                    85)));
  }

  private SlurmCommands answering(String table) {
    return slurm(words -> reply(0, table, ""));
  }

  private static Reply reply(int status, String table, String stderr) {
    return new Reply(status, table.replace("|", Table.SEPARATOR).getBytes(UTF_8), stderr);
  }

  private SlurmCommands slurm(Function<List<String>, Reply> answer) {
    return new SlurmCommands(
        commands -> {
          commands.forEach(command -> asked.add(command.arguments()));
          return commands.stream().map(command -> answer.apply(command.arguments())).toList();
        },
        Duration.ofSeconds(60),
        (command, succeeded) -> {},
        "alpha");
  }
}
