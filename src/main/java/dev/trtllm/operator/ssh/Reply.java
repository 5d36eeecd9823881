package dev.trtllm.operator.ssh;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.trtllm.operator.text.Printable;

/** What one command printed, with its streams kept apart, and how it ended. */
public final class Reply {
  private final int status;
  private final byte[] stdout;
  private final String stderr;

  public Reply(int status, byte[] stdout, String stderr) {
    this.status = status;
    this.stdout = stdout;
    this.stderr = stderr;
  }

  public int status() {
    return status;
  }

  public boolean ok() {
    return status == 0;
  }

  public byte[] bytes() {
    return stdout;
  }

  public String stdout() {
    return new String(stdout, UTF_8);
  }

  public String stderr() {
    return stderr;
  }

  /** Why the command failed, in its own words and fit for a status message. */
  public String complaint() {
    String words = Printable.lastWords(stderr.isBlank() ? stdout() : stderr, 600);
    return words.isEmpty() ? "exit status " + status : words;
  }
}
