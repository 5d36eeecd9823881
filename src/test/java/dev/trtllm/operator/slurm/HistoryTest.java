package dev.trtllm.operator.slurm;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.trtllm.operator.ssh.FramedShell;
import dev.trtllm.operator.ssh.ShellException;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Large answers from a stand-in for sacct, through a local bash and the limit on a reply. */
class HistoryTest {
  /** Each job is an array, whose every row repeats the sbatch line, as Slurm's do. */
  private static final String SACCT =
      """
      sacct() {
        awk -v ids="${1#--jobs=}" -v tasks=%d -v width=%d -v OFS='|~|' 'BEGIN {
          print "NNodes", "JobID", "State", "Submit", "Start", "End", "ExitCode", "NodeList", "JobIDRaw", "SubmitLine"
          while (length(list) < width) list = list "1234,"
          jobs = split(ids, id, ",")
          for (job = 1; job <= jobs; job++)
            for (task = 0; task < tasks; task++)
              print 1, id[job] "_" task, "COMPLETED", 1700000000, 1700000001, 1700000002, "0:0", "n1", task,
                "sbatch --comment=a|~|b --array=" list " --hold /w/" id[job] "/job.sh"
        }'
      }
      """;

  @TempDir Path home;
  private Process bash;

  @AfterEach
  void stop() {
    bash.destroy();
  }

  @Test
  void longSubmitLinesDoNotOverflowTheReply() throws IOException {
    List<JobRow> rows = slurm(SACCT.formatted(2000, 10_000)).history(List.of("7", "8"));

    assertThat(rows).hasSize(4000).allMatch(row -> row.runs("/w/" + row.id() + "/job.sh"));
  }

  @Test
  void arraysThatAreTooLargeTogetherAreAskedForApart() throws IOException {
    List<JobRow> rows = slurm(SACCT.formatted(50_000, 0)).history(List.of("7", "8"));

    assertThat(
            rows.stream()
                .collect(Collectors.groupingBy(JobRow::id, Collectors.counting()))
                .values())
        .containsExactly(50_000L, 50_000L);
  }

  @Test
  void aFailureIsNotLostInThePipe() throws IOException {
    SlurmCommands slurm = slurm(SACCT.formatted(1, 0).replace("}'", "}'; return 1"));

    assertThatThrownBy(() -> slurm.history(List.of("7"))).hasMessageContaining("sacct failed");
  }

  private SlurmCommands slurm(String sacct) throws IOException {
    ProcessBuilder builder = new ProcessBuilder("/bin/sh", "-c", FramedShell.COMMAND);
    builder.environment().put("HOME", home.toString());
    bash = builder.redirectError(ProcessBuilder.Redirect.DISCARD).start();
    FramedShell framed = new FramedShell(bash.getInputStream(), bash.getOutputStream());
    framed.start(sacct + "export -f sacct");
    return new SlurmCommands(
        commands -> {
          try {
            return framed.exchange(commands, () -> {});
          } catch (IOException e) {
            throw ShellException.outcomeUnknown("bash ended", e);
          }
        },
        Duration.ofMinutes(1),
        (command, ok) -> {},
        "");
  }
}
