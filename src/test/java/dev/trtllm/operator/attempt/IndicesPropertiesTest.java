package dev.trtllm.operator.attempt;

import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.text.Acceptance;
import dev.trtllm.operator.text.Garbled;
import java.util.Set;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;
import net.jqwik.api.statistics.StatisticsReport;

class IndicesPropertiesTest {
  @Provide
  Arbitrary<String> notation() {
    String[] pieces = {"0", "1", "7", "12", "-", "-9", ":", ":2", ",", "%3"};
    return Arbitraries.oneOf(
            Garbled.from(pieces),
            Arbitraries.of(pieces).list().ofMaxSize(4).map(parts -> "1" + String.join("", parts)))
        .map(text -> text.substring(0, Math.min(9, text.length())));
  }

  @Property(seed = "1", tries = 200)
  void anySetIsReadBackAsWritten(
      @ForAll @Size(min = 1, max = 60) Set<@IntRange(max = 80) Integer> set) {
    Indices indices = Indices.of(set.stream().mapToInt(i -> i));

    assertThat(Indices.parse(indices + "%5").orElseThrow().stream()).hasSameElementsAs(set);
    assertThat(Indices.parse(indices.withSteps())).contains(indices);
  }

  @Property(seed = "1", tries = 200)
  void aStepCountsFromTheFirstIndex(
      @ForAll @IntRange(max = 50) int first,
      @ForAll @IntRange(max = 50) int span,
      @ForAll @IntRange(min = 1, max = 9) int step) {
    Indices indices = Indices.parse(first + "-" + (first + span) + ":" + step).orElseThrow();

    assertThat(indices.size()).isEqualTo(span / step + 1);
    assertThat(indices.stream()).allMatch(i -> i >= first && (i - first) % step == 0);
  }

  @Property(seed = "1", tries = 500)
  @StatisticsReport(onFailureOnly = true)
  void anyTextIsRefusedOrWithinSlurmsRange(@ForAll("notation") String text) {
    Acceptance.count("Indices", Indices.parse(text).isPresent());
    Indices.parse(text)
        .ifPresent(
            indices -> {
              assertThat(text).matches("[0-9,:%-]+");
              assertThat(indices.stream().max().orElseThrow()).isBetween(0, Indices.MAX);
            });
  }
}
