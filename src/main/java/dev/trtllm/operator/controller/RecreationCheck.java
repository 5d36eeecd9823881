package dev.trtllm.operator.controller;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import io.javaoperatorsdk.operator.processing.event.ResourceID;
import io.javaoperatorsdk.operator.processing.event.source.Cache;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/**
 * Finds a resource that was created again straight after its deletion. The SDK drops whatever
 * events arrive for a name while its deletion is being reconciled.
 */
final class RecreationCheck {
  private RecreationCheck() {}

  static void afterDeletion(HasMetadata deleted, Context<?> context, Consumer<ResourceID> wake) {
    ResourceID id = ResourceID.fromResource(deleted);
    Cache<?> cache = context.eventSourceRetriever().getControllerEventSource();
    CompletableFuture.delayedExecutor(1, TimeUnit.SECONDS)
        .execute(() -> cache.get(id).ifPresent(again -> wake.accept(id)));
  }
}
