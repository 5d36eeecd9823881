package dev.trtllm.operator.step;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.trtllm.operator.attempt.LogReader;
import dev.trtllm.operator.text.Printable;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.TreeMap;
import java.util.regex.Pattern;

/** Keeps the first line that each rule matches, with the lines around it, however much follows. */
public final class ClueFinder implements LogReader {
  private static final int BEFORE = 4;
  private static final int AFTER = 10;
  private static final int TAIL = 20;

  /** So that the line that matters always fits in an excerpt of 4 KiB. */
  private static final int LINE_BYTES = 600;

  private static final int CONTEXT_BYTES = 240;

  /**
   * Warnings and quoted source lines hold the words of errors too. Only pip's last retry counts.
   */
  private static final Pattern HARMLESS =
      Pattern.compile(
          "^\\s*+(?:\\d++ \\||\\[?WARN(?!ING: Retrying \\(Retry\\(total=0)|Warning:|CMake"
              + " (?:Deprecation )?Warning|-- Performing Test|Failed to remove |ERROR: pip's"
              + " dependency resolver)|: (?:warning|note|remark)(?: #[\\w-]++)?:|PMIX ERROR");

  private final List<Rule> rules;
  private final Deque<String> recent = new ArrayDeque<>();
  private final TreeMap<Integer, Find> finds = new TreeMap<>();

  private static final class Find {
    final String line;
    final List<String> excerpt;
    int wanted = AFTER;

    Find(String line, List<String> excerpt) {
      this.line = line;
      this.excerpt = excerpt;
    }
  }

  public ClueFinder(List<Rule> rules) {
    this.rules = rules;
  }

  @Override
  public void read(String line) {
    for (Find find : finds.values()) {
      if (find.wanted > 0) {
        find.wanted--;
        find.excerpt.add(Printable.clip(line, CONTEXT_BYTES));
      }
    }
    for (int i = 0; i < rules.size(); i++) {
      if (rules.get(i).matches(line) && !finds.containsKey(i) && !HARMLESS.matcher(line).find()) {
        List<String> excerpt = new ArrayList<>(last(BEFORE));
        excerpt.add(Printable.clip(line, LINE_BYTES));
        finds.put(i, new Find(Printable.clip(line.strip(), LINE_BYTES), excerpt));
      }
    }
    skip(line);
  }

  /** Takes a line that is known to be no clue. */
  public void skip(String line) {
    recent.add(line);
    if (recent.size() > TAIL) {
      recent.remove();
    }
  }

  /** The job got past whatever it complained of so far. */
  public void dismiss() {
    finds.clear();
  }

  @Override
  public Progress progress() {
    return Progress.NONE;
  }

  @Override
  public List<Clue> clues() {
    return finds.entrySet().stream()
        .map(
            find ->
                new Clue(
                    find.getKey(),
                    find.getValue().line,
                    String.join("\n", find.getValue().excerpt)))
        .toList();
  }

  @Override
  public String tail() {
    List<String> lines = new ArrayList<>(last(TAIL));
    while (String.join("\n", lines).getBytes(UTF_8).length > 4096) {
      lines.remove(0);
    }
    return String.join("\n", lines);
  }

  private List<String> last(int count) {
    return recent.stream()
        .skip(Math.max(0, recent.size() - count))
        .map(line -> Printable.clip(line, CONTEXT_BYTES))
        .toList();
  }
}
