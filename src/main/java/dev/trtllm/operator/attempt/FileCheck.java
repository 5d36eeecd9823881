package dev.trtllm.operator.attempt;

import dev.trtllm.operator.text.KeyValues;
import dev.trtllm.operator.text.Script;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A quick look at files from the login node. It prints {@code key=value} lines, and may run any
 * number of times. It exits with 75 if it could not look.
 */
public record FileCheck(Script script, List<String> arguments) {
  /**
   * What a file check found.
   *
   * @param text whatever followed a line of three dashes, as it was printed
   * @param problem why it could not look, in which case it found nothing either way
   */
  public record Findings(Map<String, String> values, String text, @Nullable String problem) {
    public static Findings unreadable(String problem) {
      return new Findings(Map.of(), "", problem);
    }

    public static Findings of(String output) {
      String[] parts = output.split("(?m)^---\n", 2);
      return new Findings(KeyValues.parse(parts[0]), parts.length > 1 ? parts[1] : "", null);
    }

    public boolean has(String key) {
      return values.containsKey(key);
    }

    /** The value, or the empty string. */
    public String get(String key) {
      return values.getOrDefault(key, "");
    }
  }
}
