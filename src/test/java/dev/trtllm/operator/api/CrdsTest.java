package dev.trtllm.operator.api;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CrdsTest {
  private static final Path COMMITTED = Path.of("crds");

  private static final Path REFERENCE = Path.of("docs/fields.md");

  @BeforeAll
  static void regenerateIfAsked() throws IOException {
    if (Boolean.getBoolean("regenerate")) {
      CrdGenerator.write(Files.createDirectories(COMMITTED));
      Files.writeString(REFERENCE, FieldReference.markdown());
    }
  }

  @Test
  void committedCrdsAreWhatTheGeneratorWrites(@TempDir Path generated) throws IOException {
    CrdGenerator.write(generated);

    assertThat(contents(generated)).hasSize(3);
    assertThat(contents(COMMITTED).equals(contents(generated)))
        .as("crds/ is current; if not, run hack/generate")
        .isTrue();
  }

  @Test
  void theFieldReferenceIsWhatTheCrdsSay() throws IOException {
    assertThat(Files.readString(REFERENCE).equals(FieldReference.markdown()))
        .as("docs/fields.md is current; if not, run hack/generate")
        .isTrue();
  }

  @Test
  void everyFieldHasADescription() {
    assertThat(Field.all())
        .hasSizeGreaterThan(400)
        .filteredOn(field -> field.schema().getDescription() == null)
        .isEmpty();
  }

  private static Map<String, String> contents(Path directory) throws IOException {
    Map<String, String> contents = new TreeMap<>();
    try (Stream<Path> files = Files.list(directory)) {
      for (Path file : files.toList()) {
        contents.put(file.getFileName().toString(), Files.readString(file));
      }
    }
    return contents;
  }
}
