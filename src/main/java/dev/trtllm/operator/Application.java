package dev.trtllm.operator;

import dev.trtllm.operator.controller.Controllers;
import dev.trtllm.operator.metrics.Endpoints;
import dev.trtllm.operator.metrics.Meters;
import dev.trtllm.operator.site.Sites;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.javaoperatorsdk.operator.Operator;
import io.javaoperatorsdk.operator.RuntimeInfo;
import io.javaoperatorsdk.operator.monitoring.micrometer.MicrometerMetricsV2;
import io.micrometer.core.instrument.binder.jvm.JvmMemoryMetrics;
import io.micrometer.core.instrument.binder.jvm.JvmThreadMetrics;
import io.micrometer.core.instrument.binder.system.FileDescriptorMetrics;
import io.micrometer.core.instrument.binder.system.ProcessorMetrics;
import io.micrometer.core.instrument.binder.system.UptimeMetrics;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import java.util.stream.Stream;

/** The running operator: everything, wired together. */
final class Application implements Closeable {
  /** Reconciles wait on the API server only. */
  private static final int RECONCILE_THREADS = 10;

  private final Flags flags;
  private final Sites sites;
  private final Controllers controllers;
  private final Operator operator;
  private final Endpoints endpoints;

  Application(KubernetesClient client, Flags flags) throws IOException {
    PrometheusMeterRegistry registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
    Stream.of(
            new JvmMemoryMetrics(),
            new JvmThreadMetrics(),
            new ProcessorMetrics(),
            new UptimeMetrics(),
            new FileDescriptorMetrics())
        .forEach(binder -> binder.bindTo(registry));
    Meters meters = new Meters(registry);
    this.flags = flags;
    this.sites = new Sites(meters::site, flags.slurmTimeout);
    this.controllers = new Controllers(client, sites, meters, flags.fileLag);
    this.operator =
        new Operator(
            configuration ->
                configuration
                    .withKubernetesClient(client)
                    .withMetrics(MicrometerMetricsV2.newBuilder(registry).build())
                    .withConcurrentReconciliationThreads(RECONCILE_THREADS)
                    .withReconciliationTerminationTimeout(Duration.ofSeconds(5)));
    RuntimeInfo state = operator.getRuntimeInfo();
    this.endpoints =
        new Endpoints(
            flags.metricsAddress,
            registry,
            () -> !state.isStarted() || isWatching(state),
            () -> state.isStarted() && isWatching(state));
  }

  void start() {
    controllers.start(operator, flags.namespaces);
  }

  int metricsPort() {
    return endpoints.port();
  }

  /** Jobs are left as they are: the next process adopts them. */
  @Override
  public void close() {
    operator.stop();
    sites.close();
    controllers.close();
    endpoints.close();
  }

  private static boolean isWatching(RuntimeInfo state) {
    return state.unhealthyInformerWrappingEventSourceHealthIndicator().values().stream()
        .allMatch(Map::isEmpty);
  }
}
