package dev.trtllm.operator.run;

import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.api.schema.FieldFormat;
import dev.trtllm.operator.text.Acceptance;
import java.time.Duration;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.RandomDistribution;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.statistics.StatisticsReport;

class TimeLimitPropertiesTest {
  @Provide
  Arbitrary<String> limits() {
    return Arbitraries.of(
            "0", "1", "90", "9999", "d", "H", "h", "m", ":", ":30", "-", " ", "0h", "2h", "0m",
            "5m")
        .list()
        .ofMaxSize(6)
        .withSizeDistribution(RandomDistribution.biased())
        .map(parts -> String.join("", parts));
  }

  @Property(seed = "1", tries = 300)
  void unitsAddUpToTheSameTime(
      @ForAll @IntRange(max = 9999) int days,
      @ForAll @IntRange(max = 9999) int hours,
      @ForAll @IntRange(max = 999999) int minutes) {
    String limit = TimeLimit.forSlurm(days + "d" + hours + "H" + minutes + "m");

    String[] parts = (limit.contains("-") ? limit : "0-" + limit).split("[-:]", -1);
    assertThat(Duration.parse("P%sDT%sH%sM%sS".formatted((Object[]) parts)))
        .isEqualTo(Duration.ofDays(days).plusHours(hours).plusMinutes(minutes));
  }

  @Property(seed = "1", tries = 1000)
  @StatisticsReport(onFailureOnly = true)
  void whatTheApiAcceptsIsALimitToSlurmAndNeverUnlimited(@ForAll("limits") String text) {
    boolean accepted = FieldFormat.TIME_LIMIT.objection(text).isEmpty();
    Acceptance.count("the API", accepted);
    if (accepted) {
      assertThat(TimeLimit.forSlurm(text))
          .matches("(\\d+-)?\\d+(:\\d+){0,2}")
          .containsPattern("[1-9]");
    }
  }
}
