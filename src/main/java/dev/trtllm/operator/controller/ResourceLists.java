package dev.trtllm.operator.controller;

import dev.trtllm.operator.api.Run;
import dev.trtllm.operator.api.SlurmCluster;
import dev.trtllm.operator.api.SlurmJob;
import dev.trtllm.operator.api.TrtllmBuild;
import dev.trtllm.operator.retention.Needs;
import dev.trtllm.operator.site.Sites;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.KubernetesResourceList;
import io.fabric8.kubernetes.api.model.ListOptionsBuilder;
import io.fabric8.kubernetes.client.KubernetesClient;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Predicate;

/** All the resources that could need a SlurmCluster's files. */
record ResourceLists(KubernetesClient client, RunIndex runs, Clusters clusters) {
  private static final long PAGE = 100;

  /**
   * Empty if that very SlurmCluster is gone or going, or has values of a later release.
   *
   * @param fresh whether to ask the API server for the cluster's namespace, since a cache can lag
   */
  Optional<Needs> needs(Sites.Key key, String uid, boolean fresh) {
    List<SlurmCluster> allClusters = new ArrayList<>(clusters.all());
    List<Run<?>> allRuns = new ArrayList<>(runs.all());
    if (fresh) {
      Predicate<HasMetadata> local =
          resource -> resource.getMetadata().getNamespace().equals(key.namespace());
      allClusters.removeIf(local);
      allRuns.removeIf(local);
      list(SlurmCluster.class, key.namespace(), allClusters::add);
      list(TrtllmBuild.class, key.namespace(), run -> allRuns.add(cachedIfSame(run)));
      list(SlurmJob.class, key.namespace(), run -> allRuns.add(cachedIfSame(run)));
    }
    return allClusters.stream()
        .filter(
            cluster ->
                cluster.getMetadata().getUid().equals(uid)
                    && !cluster.isMarkedForDeletion()
                    && cluster.unknownValues().isEmpty())
        .findFirst()
        .map(cluster -> new Needs(cluster, allClusters, allRuns));
  }

  /** So that a namespace is not in memory twice. */
  private Run<?> cachedIfSame(Run<?> run) {
    return runs.find(RunKey.of(run))
        .filter(
            cached ->
                cached
                    .getMetadata()
                    .getResourceVersion()
                    .equals(run.getMetadata().getResourceVersion()))
        .orElse(run);
  }

  private <T extends HasMetadata> void list(Class<T> type, String namespace, Consumer<T> each) {
    String next = null;
    do {
      KubernetesResourceList<T> page =
          client
              .resources(type)
              .inNamespace(namespace)
              .list(new ListOptionsBuilder().withLimit(PAGE).withContinue(next).build());
      page.getItems().forEach(each);
      next = page.getMetadata().getContinue();
    } while (next != null && !next.isEmpty());
  }
}
