package dev.trtllm.operator.api;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class TroubleshootingTest {
  @ParameterizedTest
  @EnumSource(FailureReason.class)
  void everyFailureReasonHasAnEntry(FailureReason reason) throws IOException {
    assertThat(Files.readString(Path.of("docs/troubleshooting.md")))
        .contains("| `" + reason + "` |");
  }
}
