package dev.trtllm.operator.text;

import static java.util.Objects.requireNonNullElse;

import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Amounts of memory as Slurm writes them. Its units are binary, and a bare number is in M. */
public final class Megabytes {
  private static final Pattern AMOUNT =
      Pattern.compile("(?i)(\\d{1,12}(?:\\.\\d{1,9})?)([KMGTP]?)B?");

  private Megabytes() {}

  public static Optional<Long> parse(@Nullable String text) {
    Matcher amount = AMOUNT.matcher(requireNonNullElse(text, ""));
    if (!amount.matches()) {
      return Optional.empty();
    }
    String unit = amount.group(2).isEmpty() ? "M" : amount.group(2).toUpperCase(Locale.ROOT);
    return Optional.of(
        (long) (Double.parseDouble(amount.group(1)) * Math.pow(1024, "KMGTP".indexOf(unit) - 1)));
  }

  public static String format(long megabytes) {
    return megabytes % 1024 == 0 ? megabytes / 1024 + "G" : megabytes + "M";
  }
}
