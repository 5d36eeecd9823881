package dev.trtllm.operator.cli.files;

import dev.trtllm.operator.cli.core.Style;
import dev.trtllm.operator.cli.core.Terminal;
import dev.trtllm.operator.cli.core.TextFormat;
import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** A download's progress, on one line of standard error. */
final class TransferBar {
  private static final int WIDTH = 20;

  private final Terminal terminal;
  private final Style style;
  private final long total;
  private @Nullable Instant started;
  private long doneAtStart;
  private boolean drawn;

  TransferBar(Terminal terminal, long total) {
    this.terminal = terminal;
    this.style = terminal.style(Terminal.Channel.ERR);
    this.total = total;
  }

  /** The rate is measured from the first call, which leaves out the login and any resumed part. */
  void show(long done) {
    Instant now = Instant.now();
    if (started == null) {
      started = now;
      doneAtStart = done;
    }
    if (style.fancy()) {
      terminal
          .err()
          .print(
              "\r\u001b[2K"
                  + line(
                      style,
                      done,
                      total,
                      (done - doneAtStart)
                          * 1000
                          / Math.max(1, Duration.between(started, now).toMillis())));
      terminal.err().flush();
      drawn = true;
    }
  }

  void remark(String text) {
    end();
    terminal.tell(text);
  }

  void end() {
    if (drawn) {
      terminal.tell("");
      drawn = false;
    }
  }

  static String line(Style style, long done, long total, long bytesPerSecond) {
    String rate =
        bytesPerSecond <= 0
            ? ""
            : "  "
                + TextFormat.bytes(bytesPerSecond)
                + "/s"
                + (done >= total
                    ? ""
                    : "  "
                        + TextFormat.duration(Duration.ofSeconds((total - done) / bytesPerSecond))
                        + " left");
    return style.bar(done, total, WIDTH)
        + done * 100 / Math.max(1, total)
        + "%  "
        + TextFormat.bytes(done)
        + " of "
        + TextFormat.bytes(total)
        + rate;
  }
}
