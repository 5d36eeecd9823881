package dev.trtllm.operator.step;

import dev.trtllm.operator.api.FailureReason;
import dev.trtllm.operator.attempt.LogReader;
import dev.trtllm.operator.step.Finding.Weight;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds the error that ended a program: the first of the last that it did not get past. Unlike a
 * build, a program may print any error and go on, so a line counts by what follows it.
 */
public final class ProgramLog implements LogReader {
  private static final Set<FailureReason> AFTER_SETUP =
      Set.of(
          FailureReason.COMMAND_NOT_FOUND,
          FailureReason.MODULE_NOT_FOUND,
          FailureReason.LIBRARY_NOT_FOUND);

  private final List<Rule> rules;
  private final RecentLines recent = new RecentLines();
  private final Traceback traceback = new Traceback();
  private String previous = "";
  private @Nullable Finding best;
  private @Nullable Finding setup;
  private @Nullable Finding verdict;

  /** The last exception, which the next may be chained to. */
  private @Nullable Finding exception;

  private @Nullable Clue cancel;

  public ProgramLog(List<Rule> rules) {
    this.rules = rules;
  }

  @Override
  public void read(String text) {
    read(LogLine.of(text));
  }

  void read(LogLine whole) {
    LogLine line = traceback.withoutPrefix(whole);
    if (line.body().isBlank()) {
      return;
    }
    if (line.text().startsWith("trtllm-operator: restart ")) {
      dismiss();
    }
    Traceback.Part part = traceback.read(line, previous);
    if (best != null
        && part == Traceback.Part.STACK
        && best.weight() == Weight.FATAL
        && best.equals(exception)) {
      best.excerpt().close();
    }
    extendExcerpts(line);
    switch (part) {
      case EXCEPTION -> readException(line);
      case NONE -> readLine(line);
      case STACK -> {}
    }
    previous = line.text();
    recent.add(line.text());
    if (cancel == null && line.text().contains(" CANCELLED AT ")) {
      cancel = new Clue(Clue.CANCEL, line.text(), recent.text());
    }
  }

  private void extendExcerpts(LogLine line) {
    if (best != null) {
      best.excerpt().add(line);
    }
    if (setup != null && (best == null || !setup.excerpt().equals(best.excerpt()))) {
      setup.excerpt().add(line);
    }
    if (verdict != null) {
      verdict.excerpt().add(line);
    }
  }

  private void readException(LogLine line) {
    if (traceback.isIgnored()) {
      return;
    }
    Finding cause = traceback.isChained() ? exception : null;
    // pytest prints frames in its own way.
    int position =
        match(
            line,
            line.body().startsWith("E ")
                ? String.join("\n", recent.last(Excerpt.BEFORE))
                : traceback.frames());
    if (cause != null && cause.rule() != null && (position < 0 || cause.position() < position)) {
      position = cause.position();
    }
    Rule rule = position < 0 ? null : rules.get(position);
    List<String> context = traceback.context();
    Weight weight;
    if (rule != null && rule.role() == Rule.Role.EFFECT) {
      weight = Weight.KNOWN_EFFECT;
    } else if (rule == null
        && line.isEffect()
        && (cause == null || cause.weight() == Weight.EFFECT)) {
      weight = Weight.EFFECT;
    } else if (context.isEmpty() && rule != null) {
      weight = weigh(rule);
    } else {
      weight = traceback.isUncaught() || line.isFatal() ? Weight.FATAL : Weight.EXCEPTION;
    }
    Finding found =
        new Finding(
            weight,
            position,
            rule,
            new Excerpt(context.isEmpty() ? before(weight) : context, line));
    if (cause != null && cause.equals(best)) {
      best = found;
    } else {
      offer(found, line);
    }
    exception = found;
  }

  private void readLine(LogLine line) {
    int position = match(line, "");
    Rule rule = position < 0 ? null : rules.get(position);
    Weight weight = rule != null ? weigh(rule) : weigh(line);
    boolean recovery = (weight != null || (best != null && best.isRecent())) && line.isRecovery();
    if (weight != null && !recovery && !line.isHarmless()) {
      offer(new Finding(weight, position, rule, new Excerpt(before(weight), line)), line);
      return;
    }
    if (recovery && best != null && best.isRecent() && !best.hasExited() && !line.isFiller()) {
      best = null;
    }
    if (best != null) {
      best.passed(line);
    }
    if (setup != null && !setup.equals(best)) {
      setup.passed(line);
    }
  }

  /** Where a launcher is the first to speak of a failure, the program's own words are above. */
  private List<String> before(Weight weight) {
    return recent.last(weight == Weight.EFFECT ? Excerpt.MOST_BEFORE : Excerpt.BEFORE);
  }

  private void offer(Finding found, LogLine line) {
    Rule rule = found.rule();
    if (rule != null && rule.role() == Rule.Role.VERDICT) {
      verdict = verdict == null ? found : verdict;
      return;
    }
    if (rule != null && rule.role() == Rule.Role.SETUP && (setup == null || setup.sawProgress())) {
      setup = found;
    }
    if (best == null || best.yieldsTo(found)) {
      best = found;
    } else if (explainsException(best, found)) {
      best = new Finding(best.weight(), found.position(), rule, best.excerpt());
    }
    if (line.isExitReport()) {
      best.exited();
    }
  }

  /** An exception's message can have several lines, of which a later one names the cause. */
  private boolean explainsException(Finding first, Finding next) {
    Rule rule = next.rule();
    return first.equals(exception)
        && first.rule() == null
        && first.isRecent()
        && !first.hasExited()
        && rule != null
        && rule.reason() != FailureReason.COMMAND_NOT_FOUND
        && (rule.role() == Rule.Role.CAUSE || rule.role() == Rule.Role.ERROR)
        && first.excerpt().text().contains(next.excerpt().headline());
  }

  private int match(LogLine line, String frames) {
    for (int i = 0; i < rules.size(); i++) {
      if (rules.get(i).matches(line, frames)) {
        return i;
      }
    }
    return Clue.NO_RULE;
  }

  private static Weight weigh(Rule rule) {
    return switch (rule.role()) {
      case VERDICT, CAUSE -> Weight.CAUSE;
      case ERROR, SETUP -> Weight.KNOWN;
      case EFFECT -> Weight.KNOWN_EFFECT;
    };
  }

  /** Null for a line that is no error. */
  private static @Nullable Weight weigh(LogLine line) {

    if (line.isEffect()) {
      return line.isCrash() ? Weight.MESSAGE : Weight.EFFECT;
    }
    return line.isFatal() ? Weight.FATAL : line.isError() ? Weight.MESSAGE : null;
  }

  /** The job got past whatever it complained of so far. */
  void dismiss() {
    best = null;
    setup = null;
    verdict = null;
    cancel = null;
  }

  /** The error that the job did not get past, unless all that it says is that something failed. */
  Optional<Finding> error() {
    return Optional.ofNullable(best)
        .filter(found -> !found.wasSurvived() && found.weight() != Weight.EFFECT);
  }

  @Override
  public Progress progress() {
    return Progress.NONE;
  }

  @Override
  public List<Clue> clues() {
    Optional<Finding> error = Optional.ofNullable(best).filter(found -> !found.wasSurvived());
    boolean lacking =
        error.map(Finding::rule).map(Rule::reason).filter(AFTER_SETUP::contains).isPresent();
    Finding cause = lacking && setup != null && !setup.sawProgress() ? setup : null;
    return Stream.concat(
            Stream.of(verdict, cause, error.orElse(null))
                .filter(Objects::nonNull)
                .map(Finding::clue),
            Stream.ofNullable(cancel))
        .toList();
  }

  @Override
  public String tail() {
    return recent.text();
  }
}
