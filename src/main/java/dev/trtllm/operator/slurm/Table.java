package dev.trtllm.operator.slurm;

import dev.trtllm.operator.text.Printable;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Picks a command's rows out of whatever a site's wrappers print around them. Every field is
 * followed by a separator, and the first field is a throwaway that absorbs text glued to its front.
 */
final class Table {
  static final String SEPARATOR = "|~|";
  private static final Pattern SPLIT = Pattern.compile(Pattern.quote(SEPARATOR));

  private Table() {}

  /**
   * The rows without the throwaway field. The last field takes the rest of the line.
   *
   * @throws SlurmException without a header, since no rows would then pass for no jobs
   */
  static List<List<String>> rows(String command, String output, int fields, String lastHeading)
      throws SlurmException {
    List<List<String>> rows = new ArrayList<>();
    boolean headed = false;
    for (String line : output.lines().filter(text -> text.contains(SEPARATOR)).toList()) {
      List<String> cells =
          Stream.of(SPLIT.split(line, fields + 1)).skip(1).map(String::strip).toList();
      if (cells.size() < fields) {
        throw garbled(command, line);
      }
      if (!headed && cells.get(fields - 1).equalsIgnoreCase(lastHeading)) {
        headed = true;
      } else {
        rows.add(cells);
      }
    }
    if (!headed) {
      throw garbled(command, output);
    }
    return rows;
  }

  static SlurmException garbled(String command, String text) {
    return new SlurmException(
        command
            + " did not print the columns asked for: \""
            + Printable.lastWords(text, 200)
            + "\"");
  }
}
