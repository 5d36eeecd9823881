package dev.trtllm.operator.controller;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.ConfigMapBuilder;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.server.mock.EnableKubernetesMockClient;
import io.javaoperatorsdk.operator.Operator;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import io.javaoperatorsdk.operator.api.reconciler.EventSourceContext;
import io.javaoperatorsdk.operator.api.reconciler.Reconciler;
import io.javaoperatorsdk.operator.api.reconciler.UpdateControl;
import io.javaoperatorsdk.operator.processing.event.source.EventSource;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;

@EnableKubernetesMockClient(crud = true)
class WakeupSourceTest {
  KubernetesClient client;

  private final List<String> seen = new CopyOnWriteArrayList<>();

  /** Creates the resource again while its deletion is being reconciled. */
  private final class Recreating implements Reconciler<ConfigMap> {
    private final WakeupSource<ConfigMap> source = new WakeupSource<>("test");

    @Override
    public List<EventSource<?, ConfigMap>> prepareEventSources(
        EventSourceContext<ConfigMap> context) {
      return List.of(source);
    }

    @Override
    public UpdateControl<ConfigMap> reconcile(ConfigMap map, Context<ConfigMap> context) {
      if (context.isPrimaryResourceDeleted()) {
        create("second");
        // The informer hands events on in order, so once this one is reconciled that one was
        // dropped.
        client
            .resource(
                new ConfigMapBuilder()
                    .withNewMetadata()
                    .withName("later")
                    .endMetadata()
                    .addToData("life", "later")
                    .build())
            .create();
        await().atMost(Duration.ofMinutes(1)).until(() -> seen.contains("later"));
        source.checkForRecreation(map, context);
      } else {
        seen.add(map.getData().get("life"));
      }
      return UpdateControl.noUpdate();
    }
  }

  @Test
  void aResourceCreatedAgainDuringItsDeletionIsReconciled() {
    Operator operator =
        new Operator(
            settings -> settings.withKubernetesClient(client).withCloseClientOnStop(false));
    operator.register(
        new Recreating(), settings -> settings.withTriggerReconcilerOnAllEvents(true));
    operator.start();
    try {
      create("first");
      await().atMost(Duration.ofMinutes(1)).until(() -> seen.contains("first"));

      client.configMaps().withName("one").delete();

      await()
          .atMost(Duration.ofMinutes(1))
          .untilAsserted(() -> assertThat(seen).contains("second"));
    } finally {
      operator.stop();
    }
  }

  private void create(String life) {
    client
        .resource(
            new ConfigMapBuilder()
                .withNewMetadata()
                .withName("one")
                .endMetadata()
                .addToData("life", life)
                .build())
        .create();
  }
}
