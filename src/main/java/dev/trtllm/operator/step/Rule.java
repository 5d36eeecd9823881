package dev.trtllm.operator.step;

import dev.trtllm.operator.api.FailureReason;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * One rule of diagnosis. In a list of rules, the earlier is the likelier cause.
 *
 * @param signs texts of which a line must contain one; a search for these is quick on any log
 * @param shape what the line, or the frames above an exception, must also contain
 * @param exclusion what the line must not contain
 */
public record Rule(
    FailureReason reason,
    List<String> signs,
    boolean ignoresCase,
    @Nullable Pattern shape,
    @Nullable Pattern exclusion,
    Role role,
    String hint) {
  /** How a line stands to the other errors near it. */
  public enum Role {
    /** An error like any other. */
    ERROR,
    /** Slurm's own word, which holds whatever else the log says. */
    VERDICT,
    /** A library's message, which says more than the exception that follows it. */
    CAUSE,
    /** A script goes on after it, and fails later for want of a program or a module. */
    SETUP,
    /** Often only the result of an earlier error. */
    EFFECT
  }

  public static Rule of(FailureReason reason, String hint, String... signs) {
    return new Rule(reason, List.of(signs), false, null, null, Role.ERROR, hint);
  }

  /** Ignores case, in the patterns that are added after this too. */
  public Rule anyCase() {
    List<String> lower = signs.stream().map(sign -> sign.toLowerCase(Locale.ROOT)).toList();
    return new Rule(reason, lower, true, shape, exclusion, role, hint);
  }

  public Rule shaped(String regex) {
    return new Rule(reason, signs, ignoresCase, compile(regex), exclusion, role, hint);
  }

  public Rule unless(String regex) {
    return new Rule(reason, signs, ignoresCase, shape, compile(regex), role, hint);
  }

  public Rule as(Role other) {
    return new Rule(reason, signs, ignoresCase, shape, exclusion, other, hint);
  }

  boolean matches(LogLine line, String frames) {
    return line.searched().containsAny(signs, ignoresCase)
        && (shape == null || shape.matcher(line.text()).find() || shape.matcher(frames).find())
        && (exclusion == null || !exclusion.matcher(line.text()).find());
  }

  private Pattern compile(String regex) {
    return Pattern.compile(regex, ignoresCase ? Pattern.CASE_INSENSITIVE : 0);
  }
}
