package dev.trtllm.operator.bench;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.trtllm.operator.e2e.Sandbox;
import dev.trtllm.operator.e2e.Tenant;
import dev.trtllm.operator.e2e.Workspace;
import dev.trtllm.operator.text.Script;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/**
 * Builds of a stand-in build_wheel.py, each with a checkout of its own, and when each reached what.
 * It speaks plain HTTP: a typed client would take a good share of the cores that it measures.
 */
final class Fleet implements AutoCloseable {
  /** Stays in the queue until told to start. */
  static final String WAITING =
      "\"slurm\": {\"gpusPerNode\": 0, \"memory\": \"1G\", \"extraArgs\": [\"--begin=now+1day\"]}";

  static final String AT_ONCE = "\"slurm\": {\"gpusPerNode\": 0, \"memory\": \"1G\"}";

  private static final String MANIFEST =
      """
      {"apiVersion": "trtllm-operator.dev/v1alpha1", "kind": "TrtllmBuild", "metadata": {"name": "%s"},
       "spec": {"source": {"path": "%s"}, "container": {"runtime": "None"}, %s}}
      """;

  private final io.fabric8.kubernetes.client.http.HttpClient http = Sandbox.API.getHttpClient();
  private final String url;
  private final Path root = Workspace.empty().root();
  private final Map<String, Instant> queued = new ConcurrentHashMap<>();
  private final Map<String, Instant> finished = new ConcurrentHashMap<>();
  private final Map<String, Status> statuses = new ConcurrentHashMap<>();
  private final String path;
  private volatile Process watch;
  private volatile boolean closed;
  private String version = "";

  /** What the benchmark needs of a status. A field that is not set is empty. */
  record Status(String phase, String reason, String jobId) {}

  Fleet(Tenant tenant) {
    Sandbox.write(
        root.resolve("scripts/build_wheel.py"), Script.load(Fleet.class, "build_wheel.py").text());
    this.path =
        "apis/trtllm-operator.dev/v1alpha1/namespaces/" + tenant.namespace() + "/trtllmbuilds";
    this.url = Sandbox.API.getMasterUrl() + path;
    new Thread(this::follow, "watch").start();
  }

  /** Makes the checkouts, which is no part of what is timed. */
  List<String> prepare(String prefix, int count) throws IOException {
    List<String> names = IntStream.range(0, count).mapToObj(i -> prefix + "-" + i).toList();
    for (String name : names) {
      Files.createSymbolicLink(
          Files.createDirectory(root.resolve(name)).resolve("scripts"), root.resolve("scripts"));
    }
    return names;
  }

  /** {@code spec} holds further members of the spec, in JSON. */
  void create(String name, String spec) {
    var answer =
        http.sendAsync(
                http.newHttpRequestBuilder()
                    .uri(url + "?fieldValidation=Strict")
                    .post("application/json", MANIFEST.formatted(name, root.resolve(name), spec))
                    .build(),
                String.class)
            .join();
    assertThat(answer.code()).as(answer::body).isEqualTo(201);
  }

  void letEnd(String name) {
    Sandbox.write(root.resolve(name).resolve("go"), "");
  }

  Instant lastLine(String name) {
    return Instant.EPOCH.plusNanos(
        Long.parseLong(Sandbox.read(root.resolve(name).resolve("ended"))));
  }

  Status status(String name) {
    return statuses.getOrDefault(name, new Status("", "", ""));
  }

  /** When the last of them showed a job id. */
  Instant awaitQueued(List<String> names) {
    return awaitAll(queued, names);
  }

  Instant awaitFinished(List<String> names) {
    return awaitAll(finished, names);
  }

  void awaitStatus(List<String> names, Predicate<Status> condition) {
    Sandbox.eventually("all of " + names.size())
        .atMost(Duration.ofMinutes(10))
        .until(() -> names.stream().map(this::status).allMatch(condition));
  }

  @Override
  public void close() {
    closed = true;
    watch.toHandle().destroy();
  }

  /** The API server ends a watch that falls behind, so it is taken up again where it was. */
  private void follow() {
    ObjectMapper json = new ObjectMapper();
    try {
      while (!closed) {
        watch =
            new ProcessBuilder(
                    "kubectl",
                    "get",
                    "--raw",
                    "/" + path + "?watch=true&resourceVersion=" + version)
                .redirectError(ProcessBuilder.Redirect.DISCARD)
                .start();
        try (BufferedReader events = watch.inputReader(UTF_8)) {
          for (String line = events.readLine(); line != null; line = events.readLine()) {
            note(json.readTree(line).path("object"));
          }
        }
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void note(JsonNode build) {
    Instant now = Instant.now();
    version = build.at("/metadata/resourceVersion").asText();
    String name = build.at("/metadata/name").asText();
    Status status =
        new Status(
            build.at("/status/phase").asText(),
            build.at("/status/reason").asText(),
            build.at("/status/jobId").asText());
    statuses.put(name, status);
    if (!status.jobId().isEmpty()) {
      queued.putIfAbsent(name, now);
    }
    if (!build.at("/status/completionTime").isMissingNode()) {
      finished.putIfAbsent(name, now);
    }
  }

  private static Instant awaitAll(Map<String, Instant> times, List<String> names) {
    Sandbox.eventually("all of " + names.size())
        .atMost(Duration.ofMinutes(10))
        .until(() -> times.keySet().containsAll(names));
    return names.stream().map(times::get).max(Comparator.naturalOrder()).orElseThrow();
  }
}
