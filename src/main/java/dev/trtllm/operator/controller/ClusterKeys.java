package dev.trtllm.operator.controller;

import dev.trtllm.operator.api.Run;
import dev.trtllm.operator.api.SlurmCluster;
import dev.trtllm.operator.site.Sites;

/** Which site a resource means. */
public final class ClusterKeys {
  private ClusterKeys() {}

  public static Sites.Key of(Run<?> run) {
    return new Sites.Key(run.getMetadata().getNamespace(), run.getSpec().cluster());
  }

  static Sites.Key of(SlurmCluster cluster) {
    return new Sites.Key(cluster.getMetadata().getNamespace(), cluster.getMetadata().getName());
  }
}
