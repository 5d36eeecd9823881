package dev.trtllm.operator.controller;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import io.javaoperatorsdk.operator.processing.event.ResourceID;
import io.javaoperatorsdk.operator.processing.event.source.Cache;
import io.javaoperatorsdk.operator.processing.event.source.ResourceAction;
import io.javaoperatorsdk.operator.processing.event.source.controller.ResourceEvent;
import io.javaoperatorsdk.operator.processing.event.source.inbound.SimpleInboundEventSource;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** Has a resource reconciled for a reason that the API server knows nothing of. */
final class WakeupSource<P extends HasMetadata> extends SimpleInboundEventSource<P> {
  WakeupSource(String name) {
    super(name);
  }

  /**
   * Finds a resource that was created again straight after its deletion. The SDK drops whatever
   * arrives for a name while its deletion is being reconciled, and then all but a ResourceEvent.
   */
  void checkForRecreation(P deleted, Context<P> context) {
    ResourceID id = ResourceID.fromResource(deleted);
    Cache<P> cache = context.eventSourceRetriever().getControllerEventSource();
    CompletableFuture.delayedExecutor(1, TimeUnit.SECONDS)
        .execute(
            () ->
                cache
                    .get(id)
                    .filter(any -> isRunning())
                    .ifPresent(
                        again ->
                            getEventHandler()
                                .handleEvent(new ResourceEvent(ResourceAction.ADDED, id, again))));
  }
}
