package dev.trtllm.operator.controller;

import dev.trtllm.operator.api.Run;
import dev.trtllm.operator.api.SlurmCluster;
import dev.trtllm.operator.channel.RunGraph;
import dev.trtllm.operator.site.SiteFiles;
import dev.trtllm.operator.site.Sites;
import java.io.IOException;
import java.util.Optional;

/** The leader's view of the resources and their sites, for those who serve links. */
public final class ResourceCache {
  private final ReconcilerServices shared;

  ResourceCache(ReconcilerServices shared) {
    this.shared = shared;
  }

  public Optional<SlurmCluster> cluster(String namespace, String name) {
    return shared.clusters().find(new Sites.Key(namespace, name));
  }

  /** Empty also if the cluster now leads to another account's files. */
  public Optional<SlurmCluster> clusterOf(Run<?> run) {
    return shared.clusters().of(run);
  }

  public RunGraph runs(String namespace) {
    return shared.runs().graph(namespace);
  }

  public SiteFiles filesOf(Run<?> run) throws IOException, InterruptedException {
    return shared
        .sites()
        .find(ClusterKeys.of(run))
        .orElseThrow(() -> new IOException("the operator is not logged in to the cluster"))
        .files();
  }
}
