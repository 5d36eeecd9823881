package dev.trtllm.operator.bench;

import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.api.TrtllmBuild;
import dev.trtllm.operator.e2e.Sandbox;
import dev.trtllm.operator.e2e.Tenant;
import dev.trtllm.operator.e2e.Workspace;
import dev.trtllm.operator.text.Script;
import io.fabric8.kubernetes.client.informers.ResourceEventHandler;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import java.io.IOException;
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
 */
final class Fleet implements AutoCloseable, ResourceEventHandler<TrtllmBuild> {
  /** Stays in the queue until told to start. */
  static final String WAITING = "slurm: {extraArgs: [--begin=now+1day]}";

  private final Tenant tenant;
  private final Path root = Workspace.empty().root();
  private final Map<String, Instant> queued = new ConcurrentHashMap<>();
  private final Map<String, Instant> finished = new ConcurrentHashMap<>();
  private final Map<String, RunStatus> statuses = new ConcurrentHashMap<>();
  private final SharedIndexInformer<TrtllmBuild> informer;

  Fleet(Tenant tenant) {
    this.tenant = tenant;
    Sandbox.write(
        root.resolve("scripts/build_wheel.py"), Script.load(Fleet.class, "build_wheel.py").text());
    this.informer =
        Sandbox.API.resources(TrtllmBuild.class).inNamespace(tenant.namespace()).inform(this);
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

  void create(String name, String spec) {
    tenant.namedBuild(
        name,
        "{source: {path: %s}, container: {runtime: None}, slurm: {gpusPerNode: 0, memory: 1G}}"
            .formatted(root.resolve(name)),
        spec);
  }

  void letEnd(String name) {
    Sandbox.write(root.resolve(name).resolve("go"), "");
  }

  Instant lastLine(String name) {
    return Instant.EPOCH.plusNanos(
        Long.parseLong(Sandbox.read(root.resolve(name).resolve("ended"))));
  }

  RunStatus status(String name) {
    return statuses.getOrDefault(name, RunStatus.NEW);
  }

  /** When the last of them showed a job id. */
  Instant awaitQueued(List<String> names) {
    return awaitAll(queued, names);
  }

  Instant awaitFinished(List<String> names) {
    return awaitAll(finished, names);
  }

  void awaitStatus(List<String> names, Predicate<RunStatus> condition) {
    Sandbox.eventually("all of " + names.size())
        .atMost(Duration.ofMinutes(10))
        .until(() -> names.stream().map(this::status).allMatch(condition));
  }

  @Override
  public void onAdd(TrtllmBuild build) {
    Instant now = Instant.now();
    String name = build.getMetadata().getName();
    RunStatus status = build.statusOrNew();
    statuses.put(name, status);
    if (status.jobId() != null) {
      queued.putIfAbsent(name, now);
    }
    if (status.hasFinished()) {
      finished.putIfAbsent(name, now);
    }
  }

  @Override
  public void onUpdate(TrtllmBuild before, TrtllmBuild build) {
    onAdd(build);
  }

  @Override
  public void onDelete(TrtllmBuild build, boolean finalStateUnknown) {}

  @Override
  public void close() {
    informer.close();
  }

  private static Instant awaitAll(Map<String, Instant> times, List<String> names) {
    Sandbox.eventually("all of " + names.size())
        .atMost(Duration.ofMinutes(10))
        .until(() -> times.keySet().containsAll(names));
    return names.stream().map(times::get).max(Comparator.naturalOrder()).orElseThrow();
  }
}
