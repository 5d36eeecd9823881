package dev.trtllm.operator.step;

import dev.trtllm.operator.api.FailureReason;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * One rule of diagnosis. In a list of rules, the earlier is the likelier cause.
 *
 * @param signs texts of which a line must contain one; a search for these is quick on any log
 * @param shape what the line must also contain, if the signs alone say too little
 */
public record Rule(FailureReason reason, List<String> signs, @Nullable Pattern shape, String hint) {
  public static Rule of(FailureReason reason, String hint, String... signs) {
    return new Rule(reason, List.of(signs), null, hint);
  }

  public Rule shaped(String regex) {
    return new Rule(reason, signs, Pattern.compile(regex), hint);
  }

  boolean matches(String line) {
    for (String sign : signs) {
      if (line.contains(sign)) {
        return shape == null || shape.matcher(line).find();
      }
    }
    return false;
  }
}
