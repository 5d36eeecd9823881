package dev.trtllm.operator.faults;

import dev.trtllm.operator.e2e.OperatorProcess;
import dev.trtllm.operator.e2e.Sandbox;
import dev.trtllm.operator.e2e.Tenant;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** The soak's operator and clusters, and the sandbox's services, shared by all of its threads. */
final class Stage implements AutoCloseable {
  private static final Duration STUCK_AFTER = Duration.ofMinutes(5);

  final Tenant tenant = Tenant.create("soak", "");
  final List<FaultyCluster> clusters =
      Stream.generate(() -> FaultyCluster.create(tenant)).limit(4).toList();

  /** Outages come one at a time, and keep the soak's own calls waiting instead of failing. */
  private final ReadWriteLock services = new ReentrantReadWriteLock(true);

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
    clusters.forEach(FaultyCluster::close);
  }

  private OperatorProcess startOperator() {
    return OperatorProcess.start(tenant, "--slurm-timeout-seconds=10");
  }
}
