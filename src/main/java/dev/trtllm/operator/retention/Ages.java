package dev.trtllm.operator.retention;

import static java.util.Objects.requireNonNull;

import dev.trtllm.operator.api.SlurmClusterSpec;
import dev.trtllm.operator.api.schema.FieldFormat;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Comparator;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** How long after their last use runs and images are removed. Null is never. */
public record Ages(@Nullable Duration runs, @Nullable Duration images) {
  private static final Pattern PART = Pattern.compile("(\\d+)([dhms])");
  private static final Map<String, ChronoUnit> UNITS =
      Map.of(
          "d",
          ChronoUnit.DAYS,
          "h",
          ChronoUnit.HOURS,
          "m",
          ChronoUnit.MINUTES,
          "s",
          ChronoUnit.SECONDS);

  public static Ages of(SlurmClusterSpec.@Nullable Retention retention) {
    return retention == null
        ? new Ages(null, null)
        : new Ages(
            parse(retention.finishedRuns()).orElse(null),
            parse(retention.unusedImages()).orElse(null));
  }

  /** Empty unless the text is such as 30d or 1h30m. */
  public static Optional<Duration> parse(@Nullable String text) {
    return Optional.ofNullable(text)
        .filter(given -> FieldFormat.AGE.objection(given).isEmpty())
        .map(
            given ->
                PART.matcher(given)
                    .results()
                    .map(
                        part ->
                            Duration.of(
                                Long.parseLong(part.group(1)),
                                requireNonNull(UNITS.get(part.group(2)))))
                    .reduce(Duration.ZERO, Duration::plus));
  }

  public boolean isDue(Item item, Instant now) {
    Duration age =
        item.kind() == Item.Kind.RUN || item.kind() == Item.Kind.REQUIREMENTS ? runs : images;
    return item.keptBecause() == null && age != null && !item.lastUsed().plus(age).isAfter(now);
  }

  /** How often to look: hourly, unless that would be late by more than a tenth. */
  public Optional<Duration> interval() {
    return Stream.of(runs, images)
        .filter(Objects::nonNull)
        .min(Comparator.naturalOrder())
        .map(
            shortest -> Duration.ofSeconds(Math.max(5, Math.min(3600, shortest.toSeconds() / 10))));
  }
}
