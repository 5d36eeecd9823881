package dev.trtllm.operator.faults;

import dev.trtllm.operator.e2e.OperatorProcess;
import dev.trtllm.operator.e2e.Program;
import dev.trtllm.operator.e2e.Sandbox;
import dev.trtllm.operator.e2e.Tenant;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** The soak's operator and clusters, and the sandbox's services, shared by all of its threads. */
final class Stage implements AutoCloseable {
  private static final Duration STUCK_AFTER = Duration.ofMinutes(5);

  final Tenant tenant = Tenant.create("soak", "");
  final List<FaultyCluster> clusters = Stream.generate(this::cluster).limit(4).toList();

  /** Gets the faults of single runs, and no others that are aimed at one cluster. */
  final FaultyCluster troubled = cluster();

  /** Shows how fast a build is without them, under the same outages. */
  final FaultyCluster untroubled = cluster();

  final List<String> delayedByNeighbour = new CopyOnWriteArrayList<>();

  /** Outages come one at a time, and keep the soak's own calls waiting instead of failing. */
  private final ReadWriteLock services = new ReentrantReadWriteLock(true);

  /** Without this, finding no secrets file at the end would prove nothing. */
  volatile boolean sawSecretsFile;

  private volatile OperatorProcess operator = startOperator();

  OperatorProcess operator() {
    return operator;
  }

  <T> T ask(Supplier<T> call) {
    services.readLock().lock();
    try {
      return call.get();
    } finally {
      services.readLock().unlock();
    }
  }

  void act(Runnable call) {
    ask(
        () -> {
          call.run();
          return true;
        });
  }

  void await(String what, Supplier<Boolean> condition) {
    Sandbox.eventually(what)
        .atMost(STUCK_AFTER)
        .pollInterval(Duration.ofMillis(500))
        .until(() -> ask(condition));
  }

  void outage(String service, Duration length) {
    services.writeLock().lock();
    try {
      Sandbox.stop(service);
      Thread.sleep(length.toMillis());
    } catch (InterruptedException e) {
      throw new IllegalStateException(e);
    } finally {
      try {
        Sandbox.start(service);
      } finally {
        services.writeLock().unlock();
      }
    }
  }

  synchronized void killOperator() {
    operator.kill();
    operator = ask(this::startOperator);
  }

  @Override
  public void close() {
    operator.close();
    all().forEach(FaultyCluster::close);
  }

  List<Path> secretsFiles() {
    return all()
        .flatMap(
            cluster ->
                Program.run("find", cluster.workDir().toString(), "-name", "secrets")
                    .output()
                    .lines())
        .filter(line -> line.endsWith("/secrets"))
        .map(Path::of)
        .toList();
  }

  private Stream<FaultyCluster> all() {
    return Stream.concat(clusters.stream(), Stream.of(troubled, untroubled));
  }

  /** Each job on it has a secrets file. */
  private FaultyCluster cluster() {
    tenant.secret("token", Map.of("value", "hush-hush"));
    FaultyCluster cluster = FaultyCluster.create(tenant);
    cluster
        .handle()
        .edit(
            "defaults: {env: [{name: TOKEN, valueFrom: {secretKeyRef: {name: token, key:"
                + " value}}}]}");
    return cluster;
  }

  private OperatorProcess startOperator() {
    return OperatorProcess.start(tenant, "--slurm-timeout-seconds=10");
  }
}
