package dev.trtllm.operator;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import java.util.TreeSet;
import org.junit.jupiter.api.Test;

/** A program or manifest written for a release keeps working in every later one. */
class CompatibilityTest {
  private static final Path RELEASED = Path.of("src/test/resources/released/surface.txt");

  @Test
  void nothingThatWasReleasedIsTakenAwayOrTightened() throws IOException {
    Set<String> current = Surface.current();
    Set<String> released = new TreeSet<>(Files.readAllLines(RELEASED));

    assertThat(Surface.breaks(released, current))
        .as("if a demand only became looser, correct its line in " + RELEASED)
        .isEmpty();
    if (Boolean.getBoolean("regenerate")) {
      Files.write(RELEASED, current);
    }
    assertThat(Files.readAllLines(RELEASED))
        .as("what is new is on record; if not, run hack/generate")
        .containsAll(current);
  }

  @Test
  void aLostFieldAndANewDemandOnAnOldOneAreBreaksButANewFieldIsNot() {
    Set<String> released = Set.of("offers field K.spec object", "offers field K.spec.a string");
    Set<String> current =
        Set.of(
            "offers field K.spec object",
            "demands K.spec has b",
            "offers field K.spec.b string",
            "demands K.spec.b maxLength 3");

    assertThat(Surface.breaks(released, current))
        .containsExactly("no longer offers field K.spec.a string", "now demands K.spec has b");
  }
}
