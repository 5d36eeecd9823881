package dev.trtllm.operator.faults;

import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.e2e.Program;
import dev.trtllm.operator.e2e.Sandbox;
import java.util.List;

/** What Slurm itself says of the jobs whose script's path contains some text. */
final class Books {
  /** One start of a job, in accounting. */
  record Entry(String id, String state, String script) {}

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
            "--format=JobID,State,NodeList,SubmitLine")
        .lines()
        .map(line -> line.split("\\|", 4))
        .filter(row -> row.length == 4 && row[3].contains(path) && row[2].startsWith("node"))
        .map(
            row ->
                new Entry(
                    row[0], row[1].split(" ", 2)[0], row[3].substring(row[3].lastIndexOf(' ') + 1)))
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
