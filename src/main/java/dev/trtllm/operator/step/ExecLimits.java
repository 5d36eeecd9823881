package dev.trtllm.operator.step;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.trtllm.operator.run.PlanStopped;
import dev.trtllm.operator.text.Printable;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * How much text Linux starts a program with. A job over that would wait, and then exit with 126.
 */
public final class ExecLimits {
  /** For one argument, or one {@code NAME=value}: 32 pages of 4 KiB, less the closing NUL. */
  private static final int MAX_WORD = (128 << 10) - 1;

  /** A quarter of the usual stack of 8 MiB, less room for the login's variables and Slurm's. */
  private static final int MAX_SUM = (2 << 20) - (128 << 10);

  /** Each word also costs its NUL and a pointer. */
  private static final int PER_WORD = 9;

  private static final String USE_A_FILE =
      "Put the text in a file on the cluster, and pass its path.";

  private ExecLimits() {}

  /** Checks the items of a list in the spec. */
  public static void checkArguments(String field, List<String> words) throws PlanStopped {
    for (int i = 0; i < words.size(); i++) {
      check(field + "[" + i + "]", words.get(i), USE_A_FILE);
    }
  }

  /** Checks variables, given as {@code NAME=value}. */
  static void checkVariables(List<String> variables) throws PlanStopped {
    for (String variable : variables) {
      check("The variable " + name(variable) + " with its name", variable, USE_A_FILE);
    }
  }

  /** Checks options of sbatch or srun. */
  public static void checkOptions(List<String> options) throws PlanStopped {
    for (String option : options) {
      check("The option " + name(option), option, "Shorten it.");
    }
  }

  /** Checks all that one program is started with. */
  public static void checkSum(Stream<String> words, Map<String, String> secrets)
      throws PlanStopped {
    long sum =
        Stream.concat(
                words, secrets.entrySet().stream().map(it -> it.getKey() + "=" + it.getValue()))
            .mapToLong(word -> bytes(word) + PER_WORD)
            .sum();
    if (sum > MAX_SUM) {
      throw PlanStopped.invalid(
          ("The arguments and variables, with those from Secrets, are over %d bytes in all, which"
                  + " is the limit for starting a program. %s")
              .formatted(MAX_SUM, USE_A_FILE));
    }
  }

  static void check(String what, String word, String fix) throws PlanStopped {
    if (bytes(word) > MAX_WORD) {
      throw PlanStopped.invalid(
          "%s has %d bytes, but Linux takes at most %d in one argument or variable. %s"
              .formatted(what, bytes(word), MAX_WORD, fix));
    }
  }

  private static String name(String assignment) {
    return Printable.clip(assignment.split("=", 2)[0], 256);
  }

  private static long bytes(String word) {
    return word.getBytes(UTF_8).length;
  }
}
