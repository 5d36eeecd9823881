package dev.trtllm.operator.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.text.Printable;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/**
 * What curl made of a link.
 *
 * @param exit curl's own status, which is 0 for a refusal too
 */
public record Curl(int exit, int status, String headers, Path file) {
  public static Curl get(String url, String... options) {
    return into(Sandbox.DIRECTORY.resolve("var").resolve(Sandbox.unique("curl")), url, options);
  }

  public static Curl into(Path file, String url, String... options) {
    Program curl =
        Program.run(
            Stream.concat(
                    Stream.of(
                        "curl",
                        "--disable",
                        "--silent",
                        "--noproxy",
                        "*",
                        "--path-as-is",
                        "--dump-header",
                        "-",
                        "--output",
                        file.toString(),
                        url),
                    Stream.of(options))
                .toArray(String[]::new));
    return new Curl(
        curl.status(),
        Integer.parseInt((curl.output() + " 0").split(" ", 3)[1]),
        curl.output(),
        file);
  }

  public String body() {
    return Sandbox.read(file);
  }

  /** The body of an answer that must have come whole, with this status. */
  public String body(int expected) {
    assertThat(List.of(exit, status))
        .as(() -> headers + Printable.clip(body(), 300))
        .containsExactly(0, expected);
    return body();
  }
}
