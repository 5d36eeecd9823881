package dev.trtllm.operator.step;

import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.api.ContainerOptions.PullPolicy;
import dev.trtllm.operator.attempt.FileCheck;
import java.time.Duration;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TagFallbackTest {
  @ParameterizedTest
  @CsvSource({
    "'',                                    ,       ask",
    "imported=yes,                          ,       2.0",
    "imported=yes tag=1.9 ageSeconds=1,     ,       2.0",
    "tag=2.0 ageSeconds=9999999,            ALWAYS, 2.0",
    "tag=1.9 ageSeconds=21600,              ,       1.9",
    "tag=1.9 ageSeconds=21601,              ,       ask",
    "tag=1.9 ageSeconds=61,                 ALWAYS, ask",
    "tag=1.9 ageSeconds=59,                 ALWAYS, 1.9",
    "tag=1.9 ageSeconds=9999999,            NEVER,  1.9",
    "'',                                    NEVER,  2.0",
    "tag= ageSeconds=5,                     ,       2.0",
    "tag= ageSeconds=3601,                  ,       ask",
    "tag=../other ageSeconds=5,             ,       2.0"
  })
  void theRegistryIsAskedOnlyWithoutAnAnswerThatStillHolds(
      String findings, PullPolicy policy, String expected) {
    FileCheck.Findings found = FileCheck.Findings.of(findings.replace(' ', '\n'));

    assertThat(TagFallback.knownTag("2.0", found, policy, Duration.ofMinutes(1)).orElse("ask"))
        .isEqualTo(expected);
  }
}
