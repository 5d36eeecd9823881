package dev.trtllm.operator.cli.core;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.trtllm.operator.text.Printable;
import java.io.IOException;
import java.util.List;

/** Asks the caller's own OpenSSH tools, which alone know all of their configuration's rules. */
public final class OpenSsh {
  private OpenSsh() {}

  /** How a tool ended. */
  public record Answer(int status, String out, String err) {}

  public static Answer ask(List<String> command) throws IOException, InterruptedException {
    Process process = start(command);
    process.getOutputStream().close();
    // These tools print too little on stderr to fill a pipe meanwhile.
    String out = new String(process.getInputStream().readAllBytes(), UTF_8);
    String err = new String(process.getErrorStream().readAllBytes(), UTF_8);
    return new Answer(process.waitFor(), out, Printable.lastWords(err, 300));
  }

  static Process start(List<String> command) {
    try {
      return new ProcessBuilder(command).start();
    } catch (IOException e) {
      throw new Problem(
          Exit.FAILED,
          "Cannot run " + command.get(0) + ". Install the OpenSSH client, and put it on PATH.");
    }
  }
}
