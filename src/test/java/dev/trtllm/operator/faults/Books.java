package dev.trtllm.operator.faults;

import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.e2e.Program;
import dev.trtllm.operator.e2e.Sandbox;
import java.util.List;

/** What Slurm itself says of the jobs whose script's path contains some text. */
final class Books {
  /** One start of a job, in accounting. */
  record Entry(String id, String state, String exitCode, String script) {
    /** Ended by the cluster. Slurm's late SIGTERM for a lost start is on record as a failure. */
    boolean wasInterrupted() {
      return state.matches("NODE_FAIL|PREEMPTED")
          || (state.equals("FAILED") && exitCode.matches("(15|143):0|0:15"));
    }
  }

  private Books() {}

  /** Oldest first. A job that never had a node is left out. */
  static List<Entry> started(String path) {
    return Program.output(
            "sacct",
            "--noheader",
            "--allocations",
            "--duplicates",
            "--parsable2",
            "--starttime=now-3hours",
            "--format=JobID,State,NodeList,ExitCode,SubmitLine")
        .lines()
        .map(line -> line.split("\\|", 5))
        .filter(row -> row.length == 5 && row[4].contains(path) && row[2].startsWith("node"))
        .map(
            row ->
                new Entry(
                    row[0],
                    row[1].split(" ", 2)[0],
                    row[3],
                    row[4].substring(row[4].lastIndexOf(' ') + 1)))
        .toList();
  }

  static List<String> live(String path) {
    return Program.output("squeue", "--noheader", "--format=%i %T %r %o")
        .lines()
        .filter(line -> line.contains(path))
        .toList();
  }

  static void awaitNoneLive(String path) {
    Sandbox.eventually("no job left in the queue")
        .untilAsserted(() -> assertThat(live(path)).isEmpty());
  }

  static void awaitState(String id, String state) {
    Sandbox.eventually("job " + id + " is " + state)
        .untilAsserted(() -> assertThat(Sandbox.squeue(id, "%T")).isEqualTo(state));
  }
}
