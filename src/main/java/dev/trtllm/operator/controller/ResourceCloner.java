package dev.trtllm.operator.controller;

import dev.trtllm.operator.api.OwnResource;
import dev.trtllm.operator.api.SlurmCluster;
import dev.trtllm.operator.api.SlurmJob;
import dev.trtllm.operator.api.TrtllmBuild;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import io.javaoperatorsdk.operator.api.config.Cloner;

/**
 * The copy of a resource that each reconcile gets. The SDK's goes through JSON, whereas our specs
 * and statuses are values that nobody changes, and can be shared.
 */
public final class ResourceCloner implements Cloner {
  @Override
  @SuppressWarnings("unchecked") // Each copy has the class of its original.
  public <R extends HasMetadata> R clone(R resource) {
    if (resource instanceof TrtllmBuild build) {
      return (R) fill(new TrtllmBuild(), build);
    }
    if (resource instanceof SlurmJob job) {
      return (R) fill(new SlurmJob(), job);
    }
    return resource instanceof SlurmCluster cluster
        ? (R) fill(new SlurmCluster(), cluster)
        : new KubernetesSerialization().clone(resource);
  }

  private static <S, T> HasMetadata fill(OwnResource<S, T> copy, OwnResource<S, T> original) {
    copy.unknownValues().addAll(original.unknownValues());
    copy.setMetadata(new ObjectMetaBuilder(original.getMetadata()).build());
    copy.setSpec(original.getSpec());
    copy.setStatus(original.getStatus());
    return copy;
  }
}
