package dev.trtllm.operator.cli.exec;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.trtllm.operator.cli.core.Terminal;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** While this is open, each key goes to the cluster as it is typed, Ctrl-C included. */
final class RawMode implements AutoCloseable {
  private final String saved;
  private final Thread onExit = new Thread(this::restore);

  private RawMode(String saved) {
    this.saved = saved;
  }

  /** Null if the input is not this process's own. */
  @SuppressWarnings("ReferenceEquality")
  static @Nullable RawMode enter(Terminal terminal) throws IOException {
    if (terminal.in() != System.in) {
      return null;
    }
    RawMode mode = new RawMode(stty("-g"));
    Runtime.getRuntime().addShutdownHook(mode.onExit);
    stty("raw", "-echo", "-iexten");
    return mode;
  }

  @Override
  public void close() {
    Runtime.getRuntime().removeShutdownHook(onExit);
    restore();
  }

  private void restore() {
    try {
      stty(saved);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static String stty(String... settings) throws IOException {
    Process stty =
        new ProcessBuilder(Stream.concat(Stream.of("stty"), Stream.of(settings)).toList())
            .redirectInput(ProcessBuilder.Redirect.INHERIT)
            .start();
    return new String(stty.getInputStream().readAllBytes(), UTF_8).strip();
  }
}
