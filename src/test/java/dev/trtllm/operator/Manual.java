package dev.trtllm.operator;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The README, the guide for contributors and the pages under docs. */
public final class Manual {
  private Manual() {}

  static List<Path> pages() {
    try (Stream<Path> docs = Files.list(Path.of("docs"))) {
      return Stream.concat(
              Stream.of(Path.of("README.md"), Path.of("CONTRIBUTING.md")), docs.sorted())
          .toList();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** The text of each code block in that language. */
  public static List<String> blocks(String language) {
    Pattern block = Pattern.compile("(?ms)^```" + language + "\n(.*?)^```");
    return pages().stream()
        .flatMap(page -> block.matcher(text(page)).results())
        .map(match -> match.group(1))
        .toList();
  }

  static String text(Path page) {
    try {
      return Files.readString(page);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
