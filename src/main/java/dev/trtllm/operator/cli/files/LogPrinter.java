package dev.trtllm.operator.cli.files;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.trtllm.operator.text.Printable;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.nio.ByteBuffer;

/** Passes a log on: byte for byte to a pipe or file, and made harmless to a terminal. */
public final class LogPrinter {
  private static final int LONGEST_LINE = 64 << 10;

  private final PrintStream out;
  private final boolean terminal;
  private final ByteArrayOutputStream line = new ByteArrayOutputStream();

  public LogPrinter(PrintStream out, boolean terminal) {
    this.out = out;
    this.terminal = terminal;
  }

  /**
   * A terminal gets whole lines, since a chunk can end inside a character or an escape sequence.
   */
  public void write(ByteBuffer bytes) {
    if (!terminal) {
      out.write(bytes.array(), bytes.arrayOffset() + bytes.position(), bytes.remaining());
    }
    while (terminal && bytes.hasRemaining()) {
      byte next = bytes.get();
      if (next != '\n') {
        line.write(next);
      }
      if (next == '\n' || line.size() >= LONGEST_LINE) {
        printLine();
      }
    }
    out.flush();
  }

  public void finish() {
    if (line.size() > 0) {
      printLine();
    }
    out.flush();
  }

  /** Whether the reader has gone, as {@code head} does. */
  boolean isClosed() {
    return out.checkError();
  }

  /** Of a line that a progress bar redrew, only the last state is shown. */
  private void printLine() {
    String text = line.toString(UTF_8);
    int end = text.length();
    while (end > 0 && text.charAt(end - 1) == '\r') {
      end--;
    }
    out.println(Printable.of(text.substring(text.lastIndexOf('\r', end - 1) + 1, end)));
    line.reset();
  }
}
