package dev.trtllm.operator.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The packaged operator, as a process of its own that watches one namespace. */
public final class OperatorProcess implements AutoCloseable {
  private static final Pattern PORT = Pattern.compile("metrics are on port (\\d+)");
  private static final HttpClient HTTP = HttpClient.newHttpClient();

  private final Process process;
  private final Path log;

  private OperatorProcess(String namespace, List<String> flags) throws IOException {
    log =
        Files.createDirectories(Path.of("target", "operator-logs"))
            .resolve(Sandbox.unique(namespace) + ".log");
    List<String> command =
        new ArrayList<>(
            List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xmx192m",
                "-XX:+UseSerialGC",
                "-XX:TieredStopAtLevel=1",
                "-jar",
                "target/trtllm-operator.jar",
                "--metrics-bind-address=127.0.0.1:0",
                "--namespaces=" + namespace));
    command.addAll(flags);
    process =
        new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(log.toFile()).start();
    Runtime.getRuntime().addShutdownHook(new Thread(process::destroyForcibly));
  }

  /** Returns once it has started. */
  public static OperatorProcess start(Tenant tenant, String... flags) {
    try {
      OperatorProcess operator = new OperatorProcess(tenant.namespace(), List.of(flags));
      Sandbox.eventually("the operator's start")
          .failFast(() -> assertThat(operator.process.isAlive()).as(operator::log).isTrue())
          .until(() -> PORT.matcher(operator.log()).find());
      return operator;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public long pid() {
    return process.pid();
  }

  public String log() {
    return Sandbox.read(log);
  }

  public HttpResponse<String> get(String path) {
    String port = PORT.matcher(log()).results().findFirst().orElseThrow().group(1);
    try {
      return HTTP.send(
          HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + path)).build(),
          HttpResponse.BodyHandlers.ofString());
    } catch (IOException | InterruptedException e) {
      throw new IllegalStateException(e);
    }
  }

  /**
   * The sum of the series of this name that have all these labels, written as {@code key="value"}.
   */
  public double metric(String name, String... labels) {
    List<String> series =
        get("/metrics")
            .body()
            .lines()
            .filter(line -> line.startsWith(name + "{") || line.startsWith(name + " "))
            .filter(line -> Stream.of(labels).allMatch(line::contains))
            .toList();
    assertThat(series).as("series %s%s", name, List.of(labels)).isNotEmpty();
    return series.stream()
        .mapToDouble(line -> Double.parseDouble(line.substring(line.lastIndexOf(' ') + 1)))
        .sum();
  }

  /** As kill -9. */
  public void kill() {
    process.destroyForcibly().onExit().join();
  }

  @Override
  public void close() {
    kill();
  }
}
