package dev.trtllm.operator.controller;

import static java.util.Objects.requireNonNullElse;

import dev.trtllm.operator.api.Api;
import dev.trtllm.operator.api.Run;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import io.fabric8.kubernetes.client.dsl.base.ResourceDefinitionContext;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import io.javaoperatorsdk.operator.api.reconciler.UpdateControl;
import java.net.HttpURLConnection;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Every write to one of our resources. Each carries the resourceVersion that it was decided on, so
 * neither a stale cache nor a deposed leader can overwrite what it has not seen.
 */
final class ResourceWrites {
  private static final Duration AFTER_CONFLICT = Duration.ofMillis(100);

  private ResourceWrites() {}

  /** Stores the status that the resource has been given. */
  static <P extends HasMetadata> P status(P resource, Context<P> context) {
    return context.resourceOperations().updatePrimaryStatus(resource);
  }

  /**
   * Stores only the reason, message and conditions, so that what a later release stored stays
   * whole.
   */
  static void statusSummary(Run<?> run, KubernetesClient client) {
    var resources =
        client
            .genericKubernetesResources(ResourceDefinitionContext.fromResourceType(run.getClass()))
            .inNamespace(run.getMetadata().getNamespace());
    // The operator has the right to list and to update, but not to get or to patch a status.
    for (GenericKubernetesResource stored :
        resources.withField("metadata.name", run.getMetadata().getName()).list().getItems()) {
      Map<String, @Nullable Object> status =
          new HashMap<>(requireNonNullElse(stored.get("status"), Map.of()));
      status.put("reason", run.statusOrNew().reason());
      status.put("message", run.statusOrNew().message());
      status.put("conditions", run.statusOrNew().conditions());
      stored.setAdditionalProperty("status", status);
      stored.getMetadata().setResourceVersion(run.getMetadata().getResourceVersion());
      resources.resource(stored).updateStatus();
    }
  }

  /**
   * Adds or removes our finalizer, and adds annotations. A patch, since the spec is not ours to
   * write.
   */
  static <P extends HasMetadata> P metadata(
      P resource, boolean finalizer, Map<String, String> annotations, Context<P> context) {
    ObjectMeta meta = resource.getMetadata();
    if (resource.hasFinalizer(Api.FINALIZER) == finalizer
        && meta.getAnnotations().entrySet().containsAll(annotations.entrySet())) {
      return resource;
    }
    Set<String> finalizers = new LinkedHashSet<>(meta.getFinalizers());
    if (finalizer) {
      finalizers.add(Api.FINALIZER);
    } else {
      finalizers.remove(Api.FINALIZER);
    }
    KubernetesClient client = context.getClient();
    String patch =
        client
            .getKubernetesSerialization()
            .asJson(
                Map.of(
                    "metadata",
                    Map.of(
                        "resourceVersion",
                        meta.getResourceVersion(),
                        "finalizers",
                        finalizers,
                        "annotations",
                        annotations)));
    return context
        .resourceOperations()
        .resourcePatch(
            resource,
            current ->
                requireNonNullElse(
                    client.resource(current).patch(PatchContext.of(PatchType.JSON_MERGE), patch),
                    current),
            context.eventSourceRetriever().getControllerEventSource());
  }

  static <P extends HasMetadata> void delete(P resource, Context<P> context) {
    context
        .getClient()
        .resource(resource)
        .lockResourceVersion(resource.getMetadata().getResourceVersion())
        .delete();
  }

  /** Losing a race is ordinary: look again. Any other failure is for the SDK to log and retry. */
  static <P extends HasMetadata> UpdateControl<P> afterFailure(KubernetesClientException e) {
    if (e.getCode() == HttpURLConnection.HTTP_CONFLICT
        || e.getCode() == HttpURLConnection.HTTP_NOT_FOUND) {
      return UpdateControl.<P>noUpdate().rescheduleAfter(AFTER_CONFLICT);
    }
    throw e;
  }
}
