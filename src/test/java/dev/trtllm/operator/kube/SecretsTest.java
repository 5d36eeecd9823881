package dev.trtllm.operator.kube;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.server.mock.EnableKubernetesMockClient;
import io.fabric8.kubernetes.client.server.mock.KubernetesMockServer;
import java.time.Duration;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@EnableKubernetesMockClient(https = false)
class SecretsTest {
  KubernetesClient client;
  KubernetesMockServer server;

  @ParameterizedTest
  @ValueSource(ints = {403, 404})
  void manyRunsThatWaitForOneSecretAskOnceASecond(int code) {
    server.expect().withPath("/api/v1/namespaces/team/secrets/token").andReturn(code, "").always();
    Secrets secrets = new Secrets(client);
    long began = System.nanoTime();

    for (int run = 0; run < 1000; run++) {
      assertThat(secrets.read("team", "token")).isEmpty();
    }

    int seconds = (int) Duration.ofNanos(System.nanoTime() - began).toSeconds();
    assertThat(server.getRequestCount()).isBetween(1, seconds + 2);
  }
}
