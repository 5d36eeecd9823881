package dev.trtllm.operator.retention;

import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.api.SlurmClusterSpec;
import java.time.Duration;
import java.util.Optional;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class AgesTest {
  @ParameterizedTest
  @CsvSource({
    "30d, PT720H",
    "12h, PT12H",
    "90m, PT90M",
    "45s, PT45S",
    "0s, PT0S",
    "1d12h30m5s, PT36H30M5S"
  })
  void anAgeHasUnits(String text, Duration age) {
    assertThat(Ages.parse(text)).contains(age);
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "30", "30 d", "1.5d", "-1d", "2w", "6M", "6mo", "1h1d", "999999d"})
  void nothingElseIsGuessedAt(String text) {
    assertThat(Ages.parse(text)).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({"30d, 60d, PT1H", ", 1h, PT6M", "30d, 1s, PT5S", ",,"})
  void theShorterAgeSetsThePace(String runs, String images, Duration interval) {
    assertThat(Ages.of(new SlurmClusterSpec.Retention(runs, images)).interval())
        .isEqualTo(Optional.ofNullable(interval));
  }
}
