package dev.trtllm.operator.step;

import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.attempt.Outcome;
import dev.trtllm.operator.e2e.Program;
import dev.trtllm.operator.remote.RemoteWorkDir;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Whose failure it is when a job's log holds Slurm's order to kill one of its starts. */
class LateKillTest {
  private static final String ORDER =
      "slurmstepd: error: *** JOB 7 ON node2 CANCELLED AT 2026-01-01T00:00:00 DUE TO ";
  private static final Map<String, String> LINES =
      Map.of(
          "order",
          ORDER + "NODE FAILURE, SEE SLURMCTLD LOG FOR DETAILS ***",
          "preemption",
          ORDER + "PREEMPTION ***",
          "prolog",
          "slurmstepd: error: TaskProlog failed status=1",
          "work",
          "epoch 1");

  @TempDir Path directory;

  @ParameterizedTest(name = "{0}")
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          it hits the batch script's prolog  | work order prolog              | 1   | none       | NODE_FAIL
          it hits that of a third start      | order restart work order prolog | 1  | none       | NODE_FAIL
          it hits srun's prolog first        | work restart order prolog      | 1   | ended      | NODE_FAIL
          it hits job.sh before its traps    | order restart                  | 143 | none       | NODE_FAIL
          it hits the program                | restart work order             | 2   | terminated | NODE_FAIL
          job.sh begins before the signal    | order restart work             | 2   | terminated | NODE_FAIL
          a preemption hits the prolog       | preemption prolog              | 1   | none       | PREEMPTED
          own failure after a requeue        | work order restart work        | 1   | ended      | FAILED
          own silent failure                 | order restart                  | 3   | ended      | FAILED
          own failure whose record is late   | order restart work             | 1   | none       | FAILED
          own exit code of 143               | order restart work             | 143 | ended      | FAILED
          own failure after two requeues     | order restart order restart    | 1   | ended      | FAILED
          own failure, by the first release  | order work                     | 1   | ended      | FAILED
          a prolog that fails by itself      | prolog                         | 1   | none       | FAILED
          """)
  void theLastStartEndedAs(String name, String log, int code, String record, String state)
      throws IOException {
    String restart = restartedJobsLog();
    String tail =
        Stream.of(log.split(" +"))
            .map(line -> line.equals("restart") ? restart : LINES.get(line))
            .collect(Collectors.joining("\n"));
    Outcome outcome =
        new Outcome(
            "FAILED",
            code,
            "",
            Map.of(),
            !record.equals("none"),
            record.equals("terminated"),
            List.of(),
            tail);

    assertThat(LateKill.state(outcome)).isEqualTo(state);
  }

  /** What the real job.sh writes when Slurm starts it again. Its first start writes nothing. */
  private String restartedJobsLog() throws IOException {
    Files.createDirectory(directory.resolve("starts"));
    Files.createFile(directory.resolve("step.sh"));
    String job =
        new RemoteWorkDir(null, "/", directory.toString()).batchScript(directory.toString());
    assertThat(Program.withInput(job, "env", "SLURM_JOB_ID=7", "bash").output()).isEmpty();
    return Program.withInput(job, "env", "SLURM_JOB_ID=7", "SLURM_RESTART_COUNT=1", "bash")
        .output()
        .strip();
  }
}
