package dev.trtllm.operator.attempt;

import dev.trtllm.operator.slurm.HostList;
import dev.trtllm.operator.slurm.JobRow;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Fills in the patterns of sbatch's {@code --output}. Those not known yet stay as they are. */
public final class LogName {
  private static final Pattern FIELD = Pattern.compile("%(\\d{0,2})([%A-Za-z])");

  /** What {@code %a} stands for outside an array. */
  private static final String NO_TASK = "4294967294";

  private LogName() {}

  /** Replaces the letters that {@code values} has. Numbers are padded as in {@code %4j}. */
  public static String fill(String pattern, Map<Character, String> values) {
    return FIELD
        .matcher(pattern)
        .replaceAll(
            field -> {
              String value = values.get(field.group(2).charAt(0));
              if (value == null || value.isEmpty()) {
                return Matcher.quoteReplacement(field.group());
              }
              int width =
                  field.group(1).isEmpty() ? 0 : Math.min(10, Integer.parseInt(field.group(1)));
              String zeros =
                  value.matches("\\d+") ? "0".repeat(Math.max(0, width - value.length())) : "";
              return Matcher.quoteReplacement(zeros + value);
            });
  }

  public static String of(String pattern, String id, @Nullable Integer task, @Nullable JobRow row) {
    String ownId = task == null ? id : row == null ? "" : row.taskJobId();
    return fill(
        pattern,
        Map.of(
            'A',
            id,
            'j',
            ownId,
            'J',
            ownId,
            'a',
            task == null ? NO_TASK : task.toString(),
            'N',
            row == null ? "" : HostList.first(row.nodes()),
            '%',
            "%"));
  }

  public static String ofAnyTask(String pattern, String id) {
    return fill(pattern, Map.of('A', id));
  }
}
