package dev.trtllm.operator.tracker;

import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.attempt.DesiredAttempt;
import dev.trtllm.operator.attempt.Indices;
import dev.trtllm.operator.attempt.Observation;
import dev.trtllm.operator.attempt.Outcome;
import dev.trtllm.operator.attempt.WatchSpec;
import dev.trtllm.operator.remote.Answer;
import dev.trtllm.operator.remote.Receipt;
import dev.trtllm.operator.remote.WorkDir;
import dev.trtllm.operator.slurm.JobRow;
import dev.trtllm.operator.slurm.Slurm;
import dev.trtllm.operator.slurm.SlurmException;
import dev.trtllm.operator.step.ClueFinder;
import java.io.IOException;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Each mix of evidence, and what it gives at once and after the file lag. A row of squeue or sacct
 * is STATE:CODE. An exit file is START:CODE, where the code may be "none" or "term" (sent SIGTERM).
 */
class OutcomeResolverTest {
  private static final Limits LIMITS =
      new Limits(1, 1, Duration.ofSeconds(30), Duration.ofSeconds(120));

  private Instant now = Instant.parse("2026-01-01T00:00:00Z");
  private final Attempts attempts = new Attempts();
  private final OutcomeResolver resolver =
      new OutcomeResolver(attempts, new LogPoller(attempts, () -> now), () -> now);

  @ParameterizedTest(name = "squeue {0}, sacct {1}, exit file {2}, log {3}")
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          # squeue        | sacct                   | exit   | log   | at once         | after the lag
          COMPLETED:0     | down                    | 0:0    | false | COMPLETED:0     | COMPLETED:0
          COMPLETED:0     | off                     |        | true  | waits           | COMPLETED:0
          OUT_OF_MEMORY:0 | off                     | 0:0    | true  | OUT_OF_MEMORY:0 | OUT_OF_MEMORY:0
          FAILED:1        | off                     |        | true  | FAILED:1        | FAILED:1
          FAILED:1        | off                     | 0:1    | false | waits           | FAILED:1
          FAILED:181      | off                     |        | false | FAILED:181      | FAILED:181
          NODE_FAIL:0     | off                     |        | false | NODE_FAIL:0     | NODE_FAIL:0
          BOOT_FAIL:0     | off                     |        | false | BOOT_FAIL:0     | BOOT_FAIL:0
          # The job was purged unseen, and accounting knows how it ended.
                          | COMPLETED:0             | 0:0    | true  | COMPLETED:0     | COMPLETED:0
                          | OUT_OF_MEMORY:0         | 0:0    | true  | OUT_OF_MEMORY:0 | OUT_OF_MEMORY:0
                          | FAILED:9                | 0:137  | true  | FAILED:137      | FAILED:137
                          | TIMEOUT:0               | 0:term | true  | TIMEOUT:0       | TIMEOUT:0
                          | PREEMPTED:0 COMPLETED:0 | 1:0    | true  | COMPLETED:0     | COMPLETED:0
          # An interrupted start may have been followed by another.
                          | PREEMPTED:0             | 0:term | true  | waits           | PREEMPTED:0
                          | NODE_FAIL:0             |        | false | waits           | NODE_FAIL:0
                          | PREEMPTED:0             | 1:0    | true  | waits           | COMPLETED:0
                          | PREEMPTED:0             | 1:none | true  | waits           | UNKNOWN:null
          # Accounting does not know.
                          | RUNNING:0               | 0:0    | true  | waits           | COMPLETED:0
                          | another                 |        | false | waits           | UNKNOWN:null
                          |                         | 0:3    | true  | waits           | FAILED:3
                          |                         |        | false | waits           | UNKNOWN:null
                          | down                    | 0:0    | true  | waits           | COMPLETED:0
                          | down                    | 0:none | true  | waits           | waits
                          | off                     | 0:0    | true  | COMPLETED:0     | COMPLETED:0
                          | off                     | 0:3    | true  | FAILED:3        | FAILED:3
                          | off                     | 0:term | true  | waits           | UNKNOWN:null
                          | off                     |        | false | waits           | UNKNOWN:null
          """)
  void theEvidenceDecides(
      String squeue, String sacct, String exit, boolean log, String atOnce, String afterTheLag)
      throws IOException {
    Attempt attempt = leftQueue(DesiredAttempt.Goal.RUN, null, squeue);
    ClusterClient cluster = cluster(sacct, exit, log);

    assertThat(resolve(attempt, cluster)).isEqualTo(atOnce);
    now = now.plus(LIMITS.fileLag()).minusMillis(1);
    assertThat(resolve(attempt, cluster)).isEqualTo(atOnce);
    now = now.plusMillis(1);
    assertThat(resolve(attempt, cluster)).isEqualTo(afterTheLag);
  }

  @ParameterizedTest
  @CsvSource({"CANCELLED:0, CANCELLED:0", ", UNKNOWN:null"})
  void aJobThatWeCancelledWaitsNeitherForItsLogNorForAccounting(String squeue, String expected)
      throws IOException {
    Attempt attempt = leftQueue(DesiredAttempt.Goal.CANCEL, null, squeue);
    attempt.cancelSent();

    assertThat(resolve(attempt, cluster("down", null, false))).isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource({
    "COMPLETED:0 COMPLETED:0 COMPLETED:0, COMPLETED:0",
    "COMPLETED:0 CANCELLED:0 COMPLETED:0, CANCELLED:0",
    "COMPLETED:0 CANCELLED:0 PREEMPTED:0, PREEMPTED:0",
    "NODE_FAIL:0 FAILED:2 FAILED:3, FAILED:2",
    "FAILED:2 COMPLETED:0, waits"
  })
  void anArrayEndsAsItsFirstTaskToFailByItsOwnFault(String tasks, String expected)
      throws IOException {
    Attempt attempt = leftQueue(DesiredAttempt.Goal.RUN, Indices.parse("0-2").orElseThrow(), tasks);

    assertThat(resolve(attempt, cluster("off", "0:0", true))).isEqualTo(expected);
  }

  private Attempt leftQueue(DesiredAttempt.Goal goal, Indices array, String squeue) {
    WatchSpec watch =
        new WatchSpec(array, List.of("/a/log"), false, () -> new ClueFinder(List.of()));
    Attempt attempt =
        new Attempt(
            new DesiredAttempt("/a", goal, "here", "7", now, null, watch, Map.of()), () -> {});
    attempts.add(attempt);
    attempt.recordRead(new WorkDir.SubmitRecord(new Receipt("7"), true, true, false, false));
    attempt.seenInQueue(rows(squeue, "/a/job.sh", array != null), now);
    return attempt;
  }

  private String resolve(Attempt attempt, ClusterClient cluster) throws IOException {
    resolver.step(cluster, LIMITS);
    Outcome outcome = attempt.observation().outcome();
    if (outcome != null) {
      assertThat(attempt.observation().obstacle()).isNull();
      return outcome.state() + ":" + outcome.exitCode();
    }
    assertThat(attempt.isBlockedBy(Observation.Obstacle.Kind.AWAITING_EVIDENCE)).isTrue();
    return "waits";
  }

  private static ClusterClient cluster(String sacct, String exit, boolean log) {
    Callable<Object> history =
        () -> {
          if ("down".equals(sacct)) {
            throw new SlurmException("sacct failed");
          }
          return "another".equals(sacct)
              ? rows("COMPLETED:0", "sbatch /another/job.sh", false)
              : rows(sacct, "sbatch /a/job.sh", false);
        };
    Map<String, Callable<Object>> files =
        Map.of(
            "exitRecords",
            () -> List.of(Answer.of(new WorkDir.ExitRecords(starts(exit), Map.of()))),
            "readLogs",
            () ->
                List.of(Answer.of(log ? Optional.of(new WorkDir.Chunk("", 0)) : Optional.empty())));
    return new ClusterClient(
        "here",
        !"off".equals(sacct),
        standIn(Slurm.class, Map.of("history", history)),
        standIn(WorkDir.class, files));
  }

  private static Map<Integer, WorkDir.Start> starts(String exit) {
    if (exit == null) {
      return Map.of();
    }
    String code = exit.substring(2);
    Integer exitCode = code.equals("none") ? null : Integer.valueOf(code.replace("term", "0"));
    return Map.of(0, new WorkDir.Start(exit.charAt(0) - '0', exitCode, code.equals("term")));
  }

  private static List<JobRow> rows(String text, String command, boolean array) {
    List<JobRow> rows = new ArrayList<>();
    for (String row : text == null ? new String[0] : text.split(" ", -1)) {
      String[] parts = row.split(":", -1);
      String task = array ? Integer.toString(rows.size()) : null;
      int code = Integer.parseInt(parts[1]);
      rows.add(new JobRow("7", task, "7", parts[0], "", command, "n1", null, null, null, code, 0));
    }
    return rows;
  }

  /** Answers the named methods, and fails on any other. */
  private static <T> T standIn(Class<T> type, Map<String, Callable<Object>> answers) {
    return type.cast(
        Proxy.newProxyInstance(
            type.getClassLoader(),
            new Class<?>[] {type},
            (proxy, method, arguments) -> answers.get(method.getName()).call()));
  }
}
