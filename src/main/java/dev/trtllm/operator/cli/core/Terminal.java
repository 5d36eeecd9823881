package dev.trtllm.operator.cli.core;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.trtllm.operator.text.Printable;
import java.io.BufferedOutputStream;
import java.io.File;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintStream;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The user's side of a command: its streams, which of them are terminals, and its environment. */
public record Terminal(
    InputStream in,
    PrintStream out,
    PrintStream err,
    Set<Channel> terminals,
    Map<String, String> environment) {
  /** A standard stream. */
  public enum Channel {
    IN,
    OUT,
    ERR
  }

  /** Output that goes to no terminal is never cut. */
  public record Size(int rows, int columns) {
    public static final Size UNBOUNDED = new Size(Integer.MAX_VALUE, Integer.MAX_VALUE);
  }

  /** Java 17 cannot tell which stream is a terminal, so the launcher says. */
  public static Terminal ofProcess() {
    String told = System.getProperty("trtllm.terminals", "");
    return new Terminal(
        System.in,
        stream(FileDescriptor.out),
        stream(FileDescriptor.err),
        Stream.of(Channel.values())
            .filter(channel -> told.contains(channel.name()))
            .collect(Collectors.toSet()),
        System.getenv());
  }

  public boolean isTerminal(Channel channel) {
    return terminals.contains(channel);
  }

  public boolean canAsk() {
    return isTerminal(Channel.IN) && isTerminal(Channel.ERR);
  }

  public Style style(Channel channel) {
    String locale =
        Stream.of("LC_ALL", "LC_CTYPE", "LANG")
            .map(this::variable)
            .filter(value -> !value.isEmpty())
            .findFirst()
            .orElse("");
    return new Style(
        isTerminal(channel) && variable("NO_COLOR").isEmpty() && !variable("TERM").equals("dumb"),
        isTerminal(channel) && locale.matches("(?i).*utf-?8.*"));
  }

  public Size size(Channel channel) {
    if (!isTerminal(channel)) {
      return Size.UNBOUNDED;
    }
    if (variable("COLUMNS").matches("[1-9]\\d{1,3}")
        && variable("LINES").matches("[1-9]\\d{0,3}")) {
      return new Size(Integer.parseInt(variable("LINES")), Integer.parseInt(variable("COLUMNS")));
    }
    try {
      Process stty = new ProcessBuilder("stty", "size").redirectInput(new File("/dev/tty")).start();
      Matcher size =
          Pattern.compile("([1-9]\\d{0,3}) ([1-9]\\d{1,3})\\s*")
              .matcher(new String(stty.getInputStream().readAllBytes(), UTF_8));
      return size.matches()
          ? new Size(Integer.parseInt(size.group(1)), Integer.parseInt(size.group(2)))
          : new Size(24, 80);
    } catch (IOException noControllingTerminal) {
      return new Size(24, 80);
    }
  }

  /** A result, on standard output. */
  public void print(String text) {
    out.println(text);
    out.flush();
  }

  /** A remark, on standard error. */
  public void tell(String text) {
    err.println(Printable.of(text));
    err.flush();
  }

  public boolean confirms(String question) throws IOException {
    return ask(question + " [y/N] ").matches("(?i)y|yes");
  }

  /** One line, without the spaces around it. Empty at the end of the input. */
  public String ask(String question) throws IOException {
    err.print(question);
    err.flush();
    // Unbuffered, so that the answer to the next question stays in the stream.
    StringBuilder answer = new StringBuilder();
    for (int c = in.read(); c >= 0 && c != '\n'; c = in.read()) {
      answer.append((char) c);
    }
    return answer.toString().strip();
  }

  String variable(String name) {
    return environment.getOrDefault(name, "");
  }

  private static PrintStream stream(FileDescriptor descriptor) {
    return new PrintStream(
        new BufferedOutputStream(new FileOutputStream(descriptor)), false, UTF_8);
  }
}
