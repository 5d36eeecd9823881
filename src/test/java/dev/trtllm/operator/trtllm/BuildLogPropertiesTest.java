package dev.trtllm.operator.trtllm;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.attempt.LogReader.Progress;
import dev.trtllm.operator.text.Garbled;
import dev.trtllm.operator.text.Printable;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;

class BuildLogPropertiesTest {
  @Provide
  Arbitrary<String> logs() {
    return Garbled.from(
        "\nCMake Build command",
        "\nCMake Configure command",
        "\n* Building wheel",
        "\n[",
        "\n[ 42%] ",
        "\n[999%] ",
        "\n[3/7] ",
        "/",
        "/0] ",
        "%] ",
        "] ",
        "Building CXX object",
        "Completed '",
        "Performing build step for '",
        "'",
        "\na.cpp:1:1: error: ",
        "é".repeat(400));
  }

  @Property(seed = "1", tries = 300)
  void anyLogGivesAPercentThatOnlyRisesWithinAStageAndBoundedClues(@ForAll("logs") String text) {
    BuildLog log = new BuildLog(BuildRules.of(true, false));

    for (String line : Printable.of(text).lines().toList()) {
      Progress before = log.progress();
      log.read(line);
      Progress after = log.progress();
      if (after.percent() != null) {
        assertThat(after.percent()).isBetween(0, 100);
        if (before.percent() != null && !line.startsWith("trtllm-operator:")) {
          assertThat(after.percent()).isGreaterThanOrEqualTo(before.percent());
        }
      }
    }

    assertThat(log.tail().getBytes(UTF_8).length).isLessThanOrEqualTo(4096);
    log.clues()
        .forEach(
            clue -> assertThat(clue.excerpt().getBytes(UTF_8).length).isLessThanOrEqualTo(4096));
  }
}
