package dev.trtllm.operator;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.trtllm.operator.controller.Controllers;
import dev.trtllm.operator.controller.ResourceCloner;
import dev.trtllm.operator.http.FileServer;
import dev.trtllm.operator.link.StatusLinks;
import dev.trtllm.operator.metrics.Endpoints;
import dev.trtllm.operator.metrics.Meters;
import dev.trtllm.operator.metrics.ProcessMeters;
import dev.trtllm.operator.site.Sites;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.javaoperatorsdk.operator.Operator;
import io.javaoperatorsdk.operator.monitoring.micrometer.MicrometerMetricsV2;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.io.Closeable;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.URI;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** The running operator: everything, wired together. */
final class Application implements Closeable {
  private enum Stage {
    STARTING,
    STANDING_BY,
    LEADING
  }

  private final Flags flags;
  private final Preflight preflight;
  private final Sites sites;
  private final Controllers controllers;
  private final Operator operator;
  private final @Nullable Leadership leadership;
  private final Endpoints endpoints;
  private final @Nullable FileServer files;
  private volatile Stage stage = Stage.STARTING;

  Application(KubernetesClient client, Flags flags, Runnable onDeposed) {
    PrometheusMeterRegistry registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
    ProcessMeters.register(registry, () -> stage == Stage.LEADING);
    Meters meters = new Meters(registry);
    this.flags = flags;
    this.preflight = new Preflight(client);
    this.sites = new Sites(meters::site, flags.slurmTimeout);
    this.files = fileServer(flags);
    String filesUrl =
        files == null ? null : requireNonNullElse(flags.filesUrl, "http://" + files.address());
    this.controllers =
        new Controllers(
            client,
            sites,
            meters,
            new StatusLinks(filesUrl, flags.filesService),
            flags.fileLag,
            flags.channelDelay);
    this.operator =
        new Operator(
            configuration ->
                configuration
                    .withKubernetesClient(client)
                    .withResourceCloner(new ResourceCloner())
                    // The Lease is handed back after the reconcilers have stopped.
                    .withCloseClientOnStop(false)
                    .withMetrics(MicrometerMetricsV2.newBuilder(registry).build())
                    .withConcurrentReconciliationThreads(Controllers.THREADS)
                    .withReconciliationTerminationTimeout(Duration.ofSeconds(5)));
    this.leadership =
        flags.leaderElect
            ? new Leadership(
                client,
                requireNonNullElse(
                    flags.leaseNamespace, requireNonNullElse(client.getNamespace(), "default")),
                flags.leaseName,
                flags.leaseDuration,
                files == null ? null : files.address(),
                onDeposed)
            : null;
    try {
      this.endpoints =
          new Endpoints(
              flags.metricsAddress,
              registry,
              this::isLive,
              () -> stage != Stage.STARTING && isLive());
    } catch (IOException e) {
      throw cannotListen(flags.metricsAddress, "--metrics-bind-address", e);
    }
    if (files != null && filesUrl != null) {
      files.start(
          controllers.cache(),
          URI.create(filesUrl).getPath(),
          () -> stage == Stage.LEADING,
          leadership == null ? null : leadership::leadersFilesAddress);
    }
  }

  private static @Nullable FileServer fileServer(Flags flags) {
    InetSocketAddress address = flags.filesAddress;
    if (address == null && (flags.filesUrl != null || flags.filesService != null)) {
      throw new CannotStart(
          "--files-url and --files-service need --files-bind-address, such as :8090.");
    }
    try {
      return address == null ? null : new FileServer(address);
    } catch (IOException e) {
      throw cannotListen(
          requireNonNull(address), "--files-bind-address", requireNonNullElse(e.getCause(), e));
    }
  }

  private static CannotStart cannotListen(InetSocketAddress address, String flag, Throwable cause) {
    return new CannotStart(
        "Cannot listen on %s:%d (%s). Choose another address with %s."
            .formatted(address.getHostString(), address.getPort(), cause.getMessage(), flag));
  }

  /** Returns once this process reconciles. {@code onReady} runs then, or when it stands by. */
  void run(Runnable onReady) throws InterruptedException {
    if (leadership == null) {
      lead();
      onReady.run();
      return;
    }
    // A replica that could not take over must not pass for ready.
    preflight.watchable(flags.namespaces);
    leadership.campaign();
    stage = Stage.STANDING_BY;
    onReady.run();
    leadership.awaitElection();
    lead();
  }

  Optional<String> filesAddress() {
    return Optional.ofNullable(files).map(FileServer::address);
  }

  int metricsPort() {
    return endpoints.port();
  }

  /** Jobs are left as they are: the next process adopts them. */
  @Override
  public void close() {
    operator.stop();
    if (files != null) {
      files.close();
    }
    controllers.close();
    sites.close();
    if (leadership != null) {
      leadership.close();
    }
    endpoints.close();
  }

  private void lead() {
    controllers.start(operator, preflight.watchable(flags.namespaces));
    // The SDK's scheduler has no core thread, so with the JDK's keep-alive it wakes every 10 ms.
    if (operator.getConfigurationService().getExecutorServiceManager().scheduledExecutorService()
        instanceof ThreadPoolExecutor scheduler) {
      scheduler.setKeepAliveTime(10, TimeUnit.SECONDS);
    }
    stage = Stage.LEADING;
  }

  private boolean isLive() {
    return stage != Stage.LEADING
        || operator
            .getRuntimeInfo()
            .unhealthyInformerWrappingEventSourceHealthIndicator()
            .values()
            .stream()
            .allMatch(Map::isEmpty);
  }
}
