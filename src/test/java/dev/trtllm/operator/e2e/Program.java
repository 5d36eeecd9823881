package dev.trtllm.operator.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** A local program that has run to its end. {@code output} holds both streams. */
public record Program(int status, String output) {
  public static Program run(String... command) {
    return withInput("", command);
  }

  public static Program withInput(String input, String... command) {
    try {
      Path output = Files.createTempFile("program", ".out");
      Process process =
          new ProcessBuilder(command)
              .redirectErrorStream(true)
              .redirectOutput(output.toFile())
              .start();
      try {
        try (OutputStream stdin = process.getOutputStream()) {
          stdin.write(input.getBytes(UTF_8));
        }
        assertThat(process.waitFor(3, TimeUnit.MINUTES)).as("%s ends", List.of(command)).isTrue();
        return new Program(process.exitValue(), new String(Files.readAllBytes(output), UTF_8));
      } finally {
        process.destroyForcibly();
        Files.delete(output);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } catch (InterruptedException e) {
      throw new IllegalStateException(e);
    }
  }

  /** The output of a program that must succeed. */
  public static String output(String... command) {
    Program program = run(command);
    assertThat(program.status()).as("%s said: %s", List.of(command), program.output()).isZero();
    return program.output().strip();
  }
}
