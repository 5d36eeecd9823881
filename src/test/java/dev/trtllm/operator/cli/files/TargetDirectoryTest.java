package dev.trtllm.operator.cli.files;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.trtllm.operator.cli.core.Problem;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What a login node lists, or a user types, never leads out of a download's directory. */
class TargetDirectoryTest {
  @TempDir Path root;

  @ParameterizedTest
  @ValueSource(strings = {"./../x", "./a/../../x", ".//etc/x", "./..", "/etc/x", "x"})
  void aNameThatLeavesIsRefused(String name) {
    assertThatThrownBy(() -> new TargetDirectory(root).placeOf(entry("f", name, "")))
        .isInstanceOf(Problem.class)
        .hasMessageContaining("nothing was fetched");
  }

  @ParameterizedTest
  @CsvSource({
    "epoch3.pt, true",
    "a/./b, true",
    "., true",
    "..x, true",
    "/etc, false",
    "../x, false",
    "a/../b, false"
  })
  void onlyALinkThatDescendsIsCopied(String link, boolean copied) {
    assertThat(entry("l", "./last", link).whyLeftOut().isEmpty()).isEqualTo(copied);
  }

  @Test
  void nothingIsWrittenThroughALink() throws IOException {
    Path outside = Files.createDirectory(root.resolve("outside"));
    TargetDirectory target = new TargetDirectory(Files.createDirectory(root.resolve("target")));
    Files.createSymbolicLink(target.root().resolve("a"), outside);
    RemoteEntry file = entry("f", "./a/b/file", "");

    assertThatThrownBy(() -> target.openPart(target.placeOf(file).orElseThrow(), file))
        .hasMessageContaining("is a file or a link");
    assertThat(outside).isEmptyDirectory();
  }

  @ParameterizedTest
  @CsvSource({
    "a, a",
    "./a//b/, a/b",
    "., ''",
    "/w/job/a, a",
    "/w/job, ''",
    "-n, -n",
    "'*.xml', '*.xml'",
    "..,",
    "a/../../b,",
    "/w/jobs/a,",
    "/,",
    "'',"
  })
  void aTypedPathIsRelativeToTheJobsDirectoryOrRefused(String typed, String relative) {
    if (relative == null) {
      assertThatThrownBy(() -> JobDownload.relative(typed, "/w/job/"))
          .hasMessageContaining("not a path inside");
    } else {
      assertThat(JobDownload.relative(typed, "/w/job/")).isEqualTo(relative);
    }
  }

  private static RemoteEntry entry(String type, String name, String link) {
    return RemoteEntry.parse(type + " 644 1 0 0 " + name + "\0" + link + "\0").get(0);
  }
}
