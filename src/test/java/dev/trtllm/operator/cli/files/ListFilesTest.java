package dev.trtllm.operator.cli.files;

import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.e2e.Program;
import dev.trtllm.operator.remote.FileReads;
import dev.trtllm.operator.text.Script;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ListFilesTest {
  @TempDir Path parent;

  @Test
  void aPatternForHiddenFilesDoesNotMatchTheParentInAnOlderBash() throws IOException {
    Path work = Files.createDirectory(parent.resolve("work"));
    Files.createFile(work.resolve("plain"));
    assertThat(list(work, ".*").status()).isEqualTo(FileReads.NO_FILE);

    Files.createFile(work.resolve(".hidden"));
    assertThat(RemoteEntry.parse(list(work, ".*").output()))
        .extracting(RemoteEntry::name)
        .containsExactly(".hidden");
  }

  private static Program list(Path directory, String pattern) {
    String script = Script.load(JobDownload.class, "list-files.sh").text();
    return Program.run(
        "bash",
        "-c",
        "shopt -u globskipdots 2>/dev/null\n" + script,
        "-",
        "4096",
        directory.toString(),
        pattern);
  }
}
