package dev.trtllm.operator.attempt;

import dev.trtllm.operator.text.KeyValues;
import dev.trtllm.operator.text.Script;
import java.util.List;
import java.util.Map;

/**
 * A quick look at files from the login node. It prints {@code key=value} lines and changes nothing.
 */
public record FileCheck(Script script, List<String> arguments) {
  /**
   * What a file check found.
   *
   * @param text whatever followed a line of three dashes, as it was printed
   */
  public record Findings(Map<String, String> values, String text) {
    public static Findings of(String output) {
      String[] parts = output.split("(?m)^---\n", 2);
      return new Findings(KeyValues.parse(parts[0]), parts.length > 1 ? parts[1] : "");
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
