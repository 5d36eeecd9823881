package dev.trtllm.operator.slurm;

import dev.trtllm.operator.text.Printable;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The columns that we ask of squeue and sacct, and how to read them. */
final class JobRows {
  static final String QUEUE_FORMAT =
      Stream.of(
                  "NumNodes",
                  "ArrayJobID",
                  "ArrayTaskID",
                  "State",
                  "SubmitTime",
                  "StartTime",
                  "EndTime",
                  "exit_code",
                  "RestartCnt",
                  "NodeList",
                  "Reason",
                  "JobID")
              .map(field -> field + ":0" + Table.SEPARATOR + ",")
              .collect(Collectors.joining())
          + "Command:0";
  static final String HISTORY_FORMAT =
      "NNodes,JobID,State,Submit,Start,End,ExitCode,NodeList,JobIDRaw,SubmitLine";

  /** The line with which slurm.sh ends a history that is too long. */
  static final String HISTORY_CUT = "trtllm-history-cut";

  /** What slurm.sh puts for the script of the row before. */
  private static final String SAME_SCRIPT = "^";

  private static final Pattern HISTORY_ID =
      Pattern.compile("(\\d{1,10})(?:_\\[?([\\d,:%.-]+)]?|\\+\\d+)?");
  private static final Pattern STATUS_AND_SIGNAL = Pattern.compile("(\\d{1,3}):(\\d{1,3})");

  private JobRows() {}

  static List<JobRow> ofQueue(String output) throws SlurmException {
    List<JobRow> rows = new ArrayList<>();
    for (List<String> cells : Table.rows("squeue", output, 12, "COMMAND")) {
      if (!cells.get(0).matches("\\d{1,10}")) {
        throw Table.garbled("squeue", String.join(" ", cells));
      }
      rows.add(
          new JobRow(
              cells.get(0),
              cells.get(1).matches("\\d.*") ? Printable.of(cells.get(1)) : null,
              digits(cells.get(10)),
              word(cells.get(2)),
              Printable.clip(Printable.of(cells.get(9)), 400),
              cells.get(11),
              nodes(cells.get(8)),
              time(cells.get(3)),
              time(cells.get(4)),
              time(cells.get(5)),
              exitCode(cells.get(6)),
              cells.get(7).matches("\\d{1,9}") ? Integer.parseInt(cells.get(7)) : 0));
    }
    return rows;
  }

  static List<JobRow> ofHistory(String output) throws SlurmException {
    List<JobRow> rows = new ArrayList<>();
    String script = "";
    for (List<String> cells : Table.rows("sacct", output, 9, "SubmitLine")) {
      script = cells.get(8).equals(SAME_SCRIPT) ? script : cells.get(8);
      Matcher id = HISTORY_ID.matcher(cells.get(0));
      if (!id.matches()) {
        throw Table.garbled("sacct", String.join(" ", cells));
      }
      rows.add(
          new JobRow(
              id.group(1),
              id.group(2),
              digits(cells.get(7)),
              word(cells.get(1)),
              "",
              script,
              nodes(cells.get(6)),
              time(cells.get(2)),
              time(cells.get(3)),
              time(cells.get(4)),
              exitCode(cells.get(5)),
              0));
    }
    return rows;
  }

  /** sacct says "CANCELLED by 1234". */
  private static String word(String state) {
    return Printable.clip(Printable.of(state.split(" ", 2)[0]), 40);
  }

  private static String digits(String text) {
    return text.matches("\\d{1,10}") ? text : "";
  }

  private static String nodes(String text) {
    return text.matches("[A-Za-z0-9_.,\\[\\]-]{1,4096}") ? text : "";
  }

  /** Missing times print as N/A, Unknown or None. */
  private static @Nullable Instant time(String epochSeconds) {
    return epochSeconds.matches("[1-9]\\d{0,9}")
        ? Instant.ofEpochSecond(Long.parseLong(epochSeconds))
        : null;
  }

  /** squeue prints a raw wait status in 22.05, and status:signal from 23.02. */
  private static int exitCode(String text) {
    Matcher pair = STATUS_AND_SIGNAL.matcher(text);
    if (pair.matches()) {
      return exitCode(Integer.parseInt(pair.group(1)), Integer.parseInt(pair.group(2)));
    }
    long raw = text.matches("\\d{1,10}") ? Long.parseLong(text) : 0;
    return exitCode((int) (raw >> 8 & 0xff), (int) (raw & 0x7f));
  }

  private static int exitCode(int status, int signal) {
    return signal == 0 ? status : 128 + signal;
  }
}
