package dev.trtllm.operator.container;

import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.e2e.Program;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class NewestTagTest {
  @Test
  void versionsSortAsInPep440() {
    String ascending =
        """
        0.9.0 0.21.0 1.0.dev9 1.0.0.dev10 1.0.0a1 1.0.0b2.dev1 1.0.0b2 1.0.0rc2 1.0.0rc9 1.0.0rc10.dev202609150000
        1.0.0rc10 1.0.0rc10.post1.dev1 1.0.0rc10.post1 1.0.0rc10.post02 1.0.0rc11 1.0.0 1.0.0.post0.dev1
        1.0.0.post0 1.0.0.post9 1.0.0.1 1.0.1rc0 1.9.0 1.10.0 2\
        """;

    Program keys =
        Bash.run(
            "newest-tag.sh",
            "for v in " + ascending.replace('\n', ' ') + "; do trtllm_version_key $v; echo; done");

    List<String> sorted = keys.output().lines().toList();
    assertThat(sorted).hasSize(24).doesNotContain("").doesNotHaveDuplicates().isSorted();
  }

  @ParameterizedTest
  @CsvSource({
    "1.3.0rc13, 1.3.0rc9 1.3.0rc12 1.3.0rc14 1.3.0 1.2.0, 1.3.0rc12",
    "1.3.0rc13, 1.3.0rc12.post1 1.3.0rc12 1.3.0rc13.post1, 1.3.0rc12.post1",
    "1.3.0rc13, 1.3.0rc13.dev5 1.3.0rc12, 1.3.0rc13.dev5",
    "1.3.0rc0, 1.2.0rc8 1.2.1 1.2.0, 1.2.1",
    "1.3.0, 1.3.0rc9 1.3.0, 1.3.0",
    "1.3.0, latest gpt-oss-dev 1.2.9-arm64 sha256-0a.sig 1.2.0, 1.2.0",
    "1.3.0, latest 1.4.0, ''",
    "main, 1.2.0, ''"
  })
  void theNewestThatIsNotAfterTheVersionIsChosen(String version, String tags, String expected) {
    Program chosen =
        Bash.run("newest-tag.sh", "printf '%s\\n' " + tags + " | trtllm_newest_tag " + version);

    assertThat(chosen.output().strip()).isEqualTo(expected);
    assertThat(chosen.status()).isEqualTo(expected.isEmpty() ? 1 : 0);
  }
}
