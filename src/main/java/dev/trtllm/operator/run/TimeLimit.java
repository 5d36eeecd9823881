package dev.trtllm.operator.run;

import static java.util.Objects.requireNonNullElse;

import java.time.Duration;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Time limits as people write them. */
public final class TimeLimit {
  private static final Pattern WITH_UNITS =
      Pattern.compile("(?i)(?:(\\d+)d)?(?:(\\d+)h)?(?:(\\d+)m)?");

  private TimeLimit() {}

  /** Turns {@code 1h30m} into {@code 01:30:00}. Slurm's own forms stay as they are. */
  public static String forSlurm(String text) {
    Matcher units = WITH_UNITS.matcher(text);
    if (!units.matches()) {
      return text;
    }
    Duration limit =
        Duration.ofDays(number(units, 1)).plusHours(number(units, 2)).plusMinutes(number(units, 3));
    String clock =
        String.format(Locale.ROOT, "%02d:%02d:00", limit.toHoursPart(), limit.toMinutesPart());
    return limit.toDays() > 0 ? limit.toDays() + "-" + clock : clock;
  }

  private static long number(Matcher units, int group) {
    return Long.parseLong(requireNonNullElse(units.group(group), "0"));
  }
}
