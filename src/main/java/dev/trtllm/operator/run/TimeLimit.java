package dev.trtllm.operator.run;

import static java.util.Objects.requireNonNullElse;

import java.time.Duration;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Time limits as people write them. */
public final class TimeLimit {
  private static final Pattern WITH_UNITS =
      Pattern.compile("(?i)(?:(\\d+)d)?(?:(\\d+)h)?(?:(\\d+)m)?");

  private static final Pattern CLOCK =
      Pattern.compile("(?:(\\d{1,6})-)?(\\d{1,9})(?::(\\d{1,6}))?(?::(\\d{1,6}))?");

  private TimeLimit() {}

  /** Turns {@code 1h30m} into {@code 01:30:00}. Slurm's own forms stay as they are. */
  public static String forSlurm(String text) {
    Matcher units = WITH_UNITS.matcher(text);
    if (!units.matches()) {
      return text;
    }
    Duration limit =
        Duration.ofDays(number(units, 1)).plusHours(number(units, 2)).plusMinutes(number(units, 3));
    return format(limit);
  }

  public static String format(Duration limit) {
    String clock =
        String.format(
            Locale.ROOT,
            "%02d:%02d:%02d",
            limit.toHoursPart(),
            limit.toMinutesPart(),
            limit.toSecondsPart());
    return limit.toDays() > 0 ? limit.toDays() + "-" + clock : clock;
  }

  /** Reads any of Slurm's forms. Empty for no limit, and for what is no time. */
  public static Optional<Duration> parse(@Nullable String text) {
    Matcher clock = CLOCK.matcher(requireNonNullElse(text, ""));
    if (!clock.matches()) {
      return Optional.empty();
    }
    // Without days, one number or two begin with the minutes.
    Duration limit =
        clock.group(1) == null && clock.group(4) == null
            ? Duration.ofMinutes(number(clock, 2)).plusSeconds(number(clock, 3))
            : Duration.ofDays(number(clock, 1))
                .plusHours(number(clock, 2))
                .plusMinutes(number(clock, 3))
                .plusSeconds(number(clock, 4));
    return limit.isZero() ? Optional.empty() : Optional.of(limit);
  }

  private static long number(Matcher units, int group) {
    return Long.parseLong(requireNonNullElse(units.group(group), "0"));
  }
}
