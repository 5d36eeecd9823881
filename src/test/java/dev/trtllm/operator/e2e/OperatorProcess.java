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
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The packaged operator as a process of its own, started by its launcher with the chart's
 * ServiceAccount, roles and arguments.
 */
public final class OperatorProcess implements AutoCloseable {
  private static final Pattern PORT = Pattern.compile("metrics are on port (\\d+)");
  private static final HttpClient HTTP = HttpClient.newHttpClient();
  private static final Path LAUNCHER = Path.of("bin/trtllm-operator");

  /** No kubelet would restart an operator that had lost its Lease to an outage. */
  private static final String ALONE =
      "{replicas: 1, leaderElection: {enabled: false}, files: {enabled: false}}";

  private static final Map<Tenant, Installation> INSTALLED = new ConcurrentHashMap<>();

  private final Process process;
  private final Path log;

  private OperatorProcess(Path launcher, Installation chart, String name, List<String> flags)
      throws IOException {
    log =
        Files.createDirectories(Path.of("target", "operator-logs"))
            .resolve(Sandbox.unique(name) + ".log");
    List<String> command = new ArrayList<>(List.of(launcher.toAbsolutePath().toString()));
    // The chart's address for links is a name that only pods could look up.
    chart.arguments().stream()
        .filter(argument -> !argument.startsWith("--files-url="))
        .map(
            argument ->
                argument.replaceFirst(
                    "--files-bind-address=.*", "--files-bind-address=127.0.0.1:0"))
        .forEach(command::add);
    command.add("--metrics-bind-address=127.0.0.1:0");
    command.addAll(flags);
    ProcessBuilder builder =
        new ProcessBuilder(command)
            .directory(Sandbox.DIRECTORY.toFile())
            .redirectErrorStream(true)
            .redirectOutput(log.toAbsolutePath().toFile());
    builder.environment().put("KUBECONFIG", chart.kubeconfig().toString());
    builder.environment().put("JAVA_HOME", System.getProperty("java.home"));
    // As if under the chart's memory limit.
    builder.environment().put("JAVA_OPTS", "-XX:MaxRAM=768m");
    process = builder.start();
    Runtime.getRuntime().addShutdownHook(new Thread(process::destroyForcibly));
  }

  /** With Roles in the tenant's namespace. Returns once it has started. */
  public static OperatorProcess start(Tenant tenant, String... flags) {
    return start(LAUNCHER, tenant, flags);
  }

  public static OperatorProcess start(Path launcher, Tenant tenant, String... flags) {
    Installation chart =
        INSTALLED.computeIfAbsent(
            tenant,
            absent -> Installation.create("operators", Installation.watching(tenant), ALONE));
    return start(launcher, chart, tenant.namespace(), List.of(flags));
  }

  /** With the chart's ClusterRole, which unlike a Role survives the deletion of the namespace. */
  public static OperatorProcess startWithClusterRole(Tenant tenant, String... flags) {
    return start(
        LAUNCHER,
        Installation.create("operators", "rbac: {aggregate: false}", ALONE),
        tenant.namespace(),
        Stream.concat(Stream.of("--namespaces=" + tenant.namespace()), Stream.of(flags)).toList());
  }

  /** One replica of an installation. Returns once it leads or stands by. */
  public static OperatorProcess start(Installation chart, String... flags) {
    return start(LAUNCHER, chart, chart.name(), List.of(flags));
  }

  private static OperatorProcess start(
      Path launcher, Installation chart, String name, List<String> flags) {
    try {
      OperatorProcess operator = new OperatorProcess(launcher, chart, name, flags);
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

  /** Where it serves its metrics, as host:port. */
  public String address() {
    return "127.0.0.1:" + PORT.matcher(log()).results().findFirst().orElseThrow().group(1);
  }

  public int filesPort() {
    return Integer.parseInt(
        Pattern.compile("files at .*?:(\\d+)")
            .matcher(log())
            .results()
            .findFirst()
            .orElseThrow()
            .group(1));
  }

  public HttpResponse<String> get(String path) {
    try {
      return HTTP.send(
          HttpRequest.newBuilder(URI.create("http://" + address() + path))
              .timeout(Duration.ofSeconds(30))
              .build(),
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

  /** Sends a signal such as TERM, STOP or CONT. */
  public void signal(String name) {
    Program.output("sh", "-c", "kill -" + name + " " + pid());
  }

  public int awaitExit() {
    Sandbox.eventually("the operator's exit").until(() -> !process.isAlive());
    return process.exitValue();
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
