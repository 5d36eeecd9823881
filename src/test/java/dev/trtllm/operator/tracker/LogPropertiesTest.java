package dev.trtllm.operator.tracker;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.attempt.LogName;
import dev.trtllm.operator.attempt.LogReader;
import dev.trtllm.operator.remote.WorkDir;
import dev.trtllm.operator.text.Garbled;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;

/** Logs of any name, content and size. */
class LogPropertiesTest {
  private static final String SECRET = "hunter2é";

  private static final class Lines implements LogReader {
    final List<String> read = new ArrayList<>();

    @Override
    public void read(String line) {
      read.add(line);
    }

    @Override
    public Progress progress() {
      return Progress.NONE;
    }

    @Override
    public List<Clue> clues() {
      return List.of();
    }

    @Override
    public String tail() {
      return read.get(read.size() - 1);
    }
  }

  @Provide
  Arbitrary<String> patterns() {
    return Garbled.from("%", "%j", "%4", "%a", "%A", "%N", "%x", "$1", "\\", ".out");
  }

  @Provide
  Arbitrary<String> logs() {
    return Garbled.from("\n", "\r\n", "é😀", SECRET, "hunt", "er2é", "\u001b[0m", "x".repeat(2045));
  }

  @Property(seed = "1", tries = 300)
  void anEscapedNameIsTakenLiterallyAndItsFieldsAreFilled(@ForAll("patterns") String name) {
    assertThat(LogName.of(name.replace("%", "%%") + "-%5A_%a-%N", "42", 7, null))
        .isEqualTo(name + "-00042_7-%N");
    assertThat(LogName.fill(name, Map.of())).isEqualTo(name);
  }

  @Property(seed = "1", tries = 200)
  void anyLogGivesTheSameShortPrintableLinesHoweverItGrows(@ForAll("logs") String log) {
    List<String> lines = read(log, Integer.MAX_VALUE);

    assertThat(read(log, 7)).isEqualTo(lines);
    for (String line : lines) {
      assertThat(line)
          .hasSizeLessThanOrEqualTo(LogTail.MAX_LINE)
          .doesNotContainPattern(Garbled.CONTROL)
          .doesNotContain(SECRET);
    }
  }

  @Example
  void aSecretThatAHighlighterHasColouredIsBlankedOutToo() {
    assertThat(read("token=\u001b[31mhunt\u001b[0mer2é\n", 100)).containsExactly("token=***");
  }

  @Example
  void ofTwoGigabytesInOneLineOnlyTheStartAndTheEndAreRead() {
    assertThat(bytesReadOfTwoGigabytes(true)).isBetween(64L << 20, 70L << 20);
    assertThat(bytesReadOfTwoGigabytes(false)).isBetween(8L << 20, 9L << 20);
  }

  private static long bytesReadOfTwoGigabytes(boolean followed) {
    String end = "\nthe last words";
    long size = 2L << 30;
    Lines lines = new Lines();
    LogTail tail = new LogTail("log", lines, List.of(), followed);
    long transferred = 0;

    do {
      WorkDir.Span span = tail.next();
      int length = (int) Math.min(span.length(), size - span.offset());
      String bytes =
          span.offset() + length < size
              ? "x".repeat(length)
              : "x".repeat(length - end.length()) + end;
      transferred += length;
      tail.accept(Optional.of(new WorkDir.Chunk(bytes, size)));
    } while (tail.isBehind());
    tail.flush();

    assertThat(lines.read).containsExactly("x".repeat(LogTail.MAX_LINE), "the last words");
    return transferred;
  }

  private static List<String> read(String log, int piece) {
    String bytes = new String(log.getBytes(UTF_8), ISO_8859_1);
    Lines lines = new Lines();
    LogTail tail = new LogTail("log", lines, List.of(SECRET), true);
    while (tail.next().offset() < bytes.length()) {
      int from = (int) tail.next().offset();
      int to = from + Math.min(piece, bytes.length() - from);
      tail.accept(Optional.of(new WorkDir.Chunk(bytes.substring(from, to), to)));
    }
    tail.flush();
    return lines.read;
  }
}
