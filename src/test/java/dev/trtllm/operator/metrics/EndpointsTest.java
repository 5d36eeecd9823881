package dev.trtllm.operator.metrics;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.api.SlurmJob;
import dev.trtllm.operator.controller.RunKey;
import dev.trtllm.operator.site.Sites;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.util.List;
import org.junit.jupiter.api.Test;

class EndpointsTest {
  private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();
  private final PrometheusMeterRegistry registry =
      new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);

  @Test
  void clientsThatStopInTheMiddleOfARequestBlockNoProbeAndAreDropped() throws IOException {
    try (Endpoints endpoints =
            new Endpoints(new InetSocketAddress(LOOPBACK, 0), registry, () -> true, () -> true);
        Socket one = send(endpoints, "GET /hea");
        Socket two = send(endpoints, "GET /hea");
        Socket three = send(endpoints, "GET /hea");
        Socket probe = send(endpoints, "GET /healthz HTTP/1.0\r\n\r\n")) {
      assertThat(new String(probe.getInputStream().readAllBytes(), UTF_8)).endsWith("ok\n");
      for (Socket stalled : List.of(one, two, three)) {
        assertThat(stalled.getInputStream().read()).isEqualTo(-1);
      }
    }
  }

  @Test
  void aClusterThatDoesNotExistHasGaugesOnly() {
    Meters meters = new Meters(registry);
    SlurmJob job =
        new KubernetesSerialization()
            .unmarshal(
                "{\"metadata\": {\"namespace\": \"a\", \"name\": \"j\", \"creationTimestamp\":"
                    + " \"2026-01-01T00:00:00Z\"}, \"spec\": {\"clusterName\": \"typo\"}}",
                SlurmJob.class);

    meters.runSeen(new RunKey("a", job.runName()), job);
    assertThat(registry.scrape())
        .contains("trtllm_jobs_stalled")
        .doesNotContain("_total", "_bucket");

    meters.clusterSeen(new Sites.Key("a", "typo"), true, null);
    assertThat(registry.scrape())
        .contains("trtllm_jobs_finished_total", "trtllm_slurm_last_watch_timestamp_seconds");
  }

  private static Socket send(Endpoints endpoints, String text) throws IOException {
    Socket socket = new Socket(LOOPBACK, endpoints.port());
    socket.setSoTimeout(30_000);
    socket.getOutputStream().write(text.getBytes(UTF_8));
    return socket;
  }
}
