package dev.trtllm.operator.cli.core;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.trtllm.operator.ssh.Prompter;
import dev.trtllm.operator.text.Printable;
import java.io.ByteArrayOutputStream;
import java.io.Closeable;
import java.io.IOException;

/**
 * Shows a site's prompts on standard error, and takes one answer from each line of standard input.
 */
public final class TerminalPrompter implements Prompter {
  private static final int MAX_ANSWER_BYTES = 4096;

  private final Terminal terminal;
  private String lastHost = "";

  public TerminalPrompter(Terminal terminal) {
    this.terminal = terminal;
  }

  @Override
  public String ask(Prompt prompt) throws Unanswered {
    if (!prompt.host().equals(lastHost)) {
      lastHost = prompt.host();
      terminal.tell(prompt.host() + " asks:");
    }
    boolean typed = terminal.isTerminal(Terminal.Channel.IN);
    try (Closeable hidden = typed && !prompt.echo() ? withoutEcho() : () -> {}) {
      terminal.err().print(Printable.of(prompt.text()));
      terminal.err().flush();
      return line();
    } catch (IOException e) {
      throw new Unanswered("Cannot read the answer: " + Problem.why(e) + ".");
    } finally {
      if (!typed || !prompt.echo()) {
        terminal.tell("");
      }
    }
  }

  @Override
  public void show(String text) {
    terminal.tell(text);
  }

  /** Unbuffered, so that the next answer stays in the stream. */
  private String line() throws IOException, Unanswered {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    int c = terminal.in().read();
    if (c < 0) {
      throw new Unanswered(
          "Standard input has no line for this prompt, so no answer was sent. Give one line for"
              + " each prompt, or use a terminal.");
    }
    for (; c >= 0 && c != '\n'; c = terminal.in().read()) {
      bytes.write(c);
      if (bytes.size() > MAX_ANSWER_BYTES) {
        throw new Unanswered(
            "The answer is longer than %d bytes, so it was not sent.".formatted(MAX_ANSWER_BYTES));
      }
    }
    // Spaces stay, as a password may end in one.
    return bytes.toString(UTF_8).replaceAll("\\A\ufeff|\r\\z", "");
  }

  /** Java's own Console is not there once standard output is redirected, as in `logs > file`. */
  private Closeable withoutEcho() throws IOException {
    if (!terminal.in().equals(System.in)) {
      return () -> {};
    }
    Thread onInterrupt =
        new Thread(
            () -> {
              try {
                stty("echo");
              } catch (IOException e) {
                terminal.tell("Run `stty echo` to see what you type again.");
              }
            });
    stty("-echo");
    Runtime.getRuntime().addShutdownHook(onInterrupt);
    return () -> {
      stty("echo");
      Runtime.getRuntime().removeShutdownHook(onInterrupt);
    };
  }

  private static void stty(String setting) throws IOException {
    new ProcessBuilder("stty", setting).inheritIO().start().onExit().join();
  }
}
