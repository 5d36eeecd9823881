package dev.trtllm.operator.text;

import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Lines of {@code key=value}: how our scripts report back. */
public final class KeyValues {
  private static final Pattern LINE = Pattern.compile("([A-Za-z][A-Za-z0-9_.]*+)=(.+)");

  private KeyValues() {}

  /** Later lines win. Empty values and lines of any other shape are left out. */
  public static Map<String, String> parse(String text) {
    Map<String, String> values = new TreeMap<>();
    text.lines()
        .map(LINE::matcher)
        .filter(Matcher::matches)
        .forEach(line -> values.put(line.group(1), Printable.of(line.group(2))));
    return values;
  }

  public static String format(Map<String, String> values) {
    StringBuilder text = new StringBuilder();
    new TreeMap<>(values).forEach((key, value) -> text.append(key + "=" + value + "\n"));
    return text.toString();
  }

  /** The value as a whole number, or null if it is missing or is anything else. */
  public static @Nullable Long number(Map<String, String> values, String key) {
    String value = values.getOrDefault(key, "").strip();
    return value.matches("\\d{1,18}") ? Long.valueOf(value) : null;
  }
}
