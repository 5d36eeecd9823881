package dev.trtllm.operator.step;

import dev.trtllm.operator.attempt.LogReader;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.TreeMap;

/**
 * Reads the log of one of our own steps. Keeps the first line that each rule matches, with the
 * lines around it, however much follows.
 */
public final class ClueFinder implements LogReader {
  private final List<Rule> rules;
  private final RecentLines recent = new RecentLines();
  private final TreeMap<Integer, Excerpt> finds = new TreeMap<>();

  /** For an error that no rule knows. */
  private final ProgramLog unknown = new ProgramLog(List.of());

  public ClueFinder(List<Rule> rules) {
    this.rules = rules;
  }

  @Override
  public void read(String text) {
    LogLine line = LogLine.of(text);
    finds.values().forEach(excerpt -> excerpt.add(line));
    for (int i = 0; i < rules.size(); i++) {
      if (rules.get(i).matches(line, "") && !finds.containsKey(i) && !line.isHarmless()) {
        finds.put(i, new Excerpt(recent.last(Excerpt.BEFORE), line));
      }
    }
    unknown.read(line);
    skip(text);
  }

  /** Takes a line that is known to be no clue. */
  public void skip(String line) {
    recent.add(line);
  }

  /** The job got past whatever it complained of so far. */
  public void dismiss() {
    finds.clear();
    unknown.dismiss();
  }

  @Override
  public Progress progress() {
    return Progress.NONE;
  }

  @Override
  public List<Clue> clues() {
    Optional<Finding> error = unknown.error();
    if (finds.isEmpty()) {
      return error.map(Finding::clue).stream().toList();
    }
    List<Clue> clues = new ArrayList<>();
    finds.forEach(
        (rule, own) -> {
          // Such a rule tells which tool failed, and the error in that tool's output tells why.
          Excerpt excerpt =
              error
                  .filter(any -> rules.get(rule).role() == Rule.Role.EFFECT)
                  .map(Finding::excerpt)
                  .orElse(own);
          clues.add(new Clue(rule, excerpt.headline(), excerpt.text()));
        });
    return clues;
  }

  @Override
  public String tail() {
    return recent.text();
  }
}
