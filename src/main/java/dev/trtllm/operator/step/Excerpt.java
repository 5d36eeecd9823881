package dev.trtllm.operator.step;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.trtllm.operator.text.Printable;
import java.util.List;
import java.util.regex.Pattern;

/** The line of an error with those around it. It grows as the log goes on, up to 4 KiB. */
final class Excerpt {
  static final int MAX_BYTES = 4096;
  static final int BEFORE = 4;
  static final int MOST_BEFORE = 14;
  private static final int LINES = 20;

  /** So that the line that matters always fits. */
  static final int LINE_BYTES = 600;

  static final int CONTEXT_BYTES = 240;

  private static final Pattern UNFINISHED =
      Pattern.compile(
          "(?:,| (?:a|an|and|are|be|but|by|cannot|for|from|in|is|not|of|on|or|that|the|to|with))$");

  private final StringBuilder text = new StringBuilder();
  private String headline;
  private int wanted;
  private boolean wrapping = true;

  Excerpt(List<String> before, LogLine line) {
    before.forEach(earlier -> text.append(earlier).append('\n'));
    text.append(fit(line.text(), LINE_BYTES));
    headline = Printable.clip(line.body().strip(), LINE_BYTES);
    wanted = LINES - 1 - before.size();
  }

  /** Drops the middle of a long line, since nested messages have their cause at the end. */
  static String fit(String line, int maxBytes) {
    byte[] bytes = line.getBytes(UTF_8);
    if (bytes.length <= maxBytes) {
      return line;
    }
    int end = bytes.length - maxBytes / 3;
    while (end < bytes.length && (bytes[end] & 0xc0) == 0x80) {
      end++;
    }
    return Printable.clip(line, maxBytes - maxBytes / 3)
        + new String(bytes, end, bytes.length - end, UTF_8);
  }

  /** Takes the next line of the log, if there is room. */
  void add(LogLine line) {
    if (wanted == 0) {
      return;
    }
    wanted--;
    String next = "\n" + fit(line.text(), CONTEXT_BYTES);
    if ((text + next).getBytes(UTF_8).length > MAX_BYTES) {
      wanted = 0;
      return;
    }
    text.append(next);
    String more = line.body().strip();
    wrapping &=
        headline.endsWith(":") ? line.body().startsWith(" ") : UNFINISHED.matcher(headline).find();
    if (wrapping) {
      headline = Printable.clip(headline + " " + more, LINE_BYTES);
    }
  }

  boolean isFull() {
    return wanted == 0;
  }

  /** What follows is about something else. */
  void close() {
    wanted = 0;
  }

  /** The error's own line, with the rest of its sentence if that was wrapped. */
  String headline() {
    return headline;
  }

  String text() {
    return text.toString();
  }
}
