package dev.trtllm.operator.controller;

import dev.trtllm.operator.api.Api;
import dev.trtllm.operator.api.Condition;
import dev.trtllm.operator.api.InheritedSettings;
import dev.trtllm.operator.api.Phase;
import dev.trtllm.operator.api.SlurmCluster;
import dev.trtllm.operator.api.SlurmClusterStatus;
import dev.trtllm.operator.api.SlurmClusterStatusBuilder;
import dev.trtllm.operator.run.ClusterFacts;
import dev.trtllm.operator.run.StatusSummary;
import dev.trtllm.operator.site.Health;
import dev.trtllm.operator.site.SiteProblem;
import dev.trtllm.operator.slurm.SlurmConfig;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What is known of a SlurmCluster, as its status and its runs see it.
 *
 * @param objection what keeps new runs away whatever the site's health: a Secret, or deletion
 */
record ClusterReport(SlurmCluster cluster, Health health, @Nullable SiteProblem objection) {
  SlurmClusterStatus status(Instant now) {
    SlurmClusterStatus before = cluster.statusOrNew();
    long generation = cluster.getMetadata().getGeneration();
    SiteProblem trouble = objection != null ? objection : troubleOfSite();
    SlurmConfig config = health.config();
    if (trouble == null
        && !health.isReady()
        && Objects.equals(before.observedGeneration(), generation)) {
      // A restart or a rotated key is no news until it has been tried.
      return before;
    }
    Condition ready =
        trouble != null
            ? new Condition(
                SlurmClusterStatus.READY,
                Condition.FALSE,
                trouble.reason(),
                trouble.message(),
                now,
                generation)
            : health.isReady() && config != null
                ? new Condition(
                    SlurmClusterStatus.READY,
                    Condition.TRUE,
                    "Connected",
                    "Slurm %s answers as cluster %s.%s"
                        .formatted(
                            config.version(),
                            config.clusterName(),
                            health.loginEnd() == null
                                ? ""
                                : " The login ends at "
                                    + health.loginEnd().truncatedTo(ChronoUnit.SECONDS)
                                    + "."),
                    now,
                    generation)
                : new Condition(
                    SlurmClusterStatus.READY,
                    Condition.UNKNOWN,
                    "Connecting",
                    "Logging in.",
                    now,
                    generation);
    List<Condition> conditions = List.of(ready.following(before.conditions()));

    Instant expiry = health.checked() ? health.credentialExpiry() : before.credentialExpiryTime();
    SlurmClusterStatusBuilder status =
        SlurmClusterStatusBuilder.builder(before)
            .conditions(conditions)
            .observedGeneration(generation)
            .credentialExpiryTime(expiry);
    if (health.secondFactor() != null) {
      status.secondFactor(health.secondFactor() ? true : null);
    }
    if (config == null) {
      return status.build();
    }
    return InventoryStatus.with(health.inventory(), status)
        .clusterName(config.clusterName())
        .slurmVersion(config.version().isEmpty() ? null : config.version())
        .accounting(config.accounting())
        .maxArraySize(config.maxArraySize() > 0 ? config.maxArraySize() : null)
        .build();
  }

  Clusters.Entry forRuns(SlurmClusterStatus status) {
    ObjectMeta meta = cluster.getMetadata();
    SiteProblem ofSite = troubleOfSite();
    // With no site at all, the objection is all that there is to say.
    SiteProblem forStarted = ofSite != null || health.config() != null ? ofSite : objection;
    return new Clusters.Entry(
        meta.getUid(),
        meta.getGeneration(),
        facts(objection != null ? objection : ofSite, status),
        facts(forStarted, status));
  }

  /** The site knows no Kubernetes, so the command to run is added here. */
  private @Nullable SiteProblem troubleOfSite() {
    SiteProblem trouble = health.trouble();
    if (trouble == null || !trouble.needsLogin()) {
      return trouble;
    }
    String name = cluster.getMetadata().getName();
    return new SiteProblem(
        trouble.reason(),
        "%s Run `kubectl trtllm login%s -n %s`."
            .formatted(
                trouble.message(),
                name.equals(Api.DEFAULT_CLUSTER) ? "" : " --cluster " + name,
                cluster.getMetadata().getNamespace()),
        true);
  }

  private ClusterFacts facts(@Nullable SiteProblem trouble, SlurmClusterStatus status) {
    SlurmConfig config = health.config();
    return new ClusterFacts(
        InheritedSettings.from(cluster.getSpec()),
        trouble == null && health.isReady() && config != null ? config.clusterName() : null,
        trouble == null
            ? null
            : new StatusSummary(
                Phase.PENDING,
                "ClusterNotReady",
                "SlurmCluster %s is not ready (%s): %s"
                    .formatted(
                        cluster.getMetadata().getName(), trouble.reason(), trouble.message()),
                trouble.needsPerson()),
        health.watching(),
        // Otherwise each prompt, and each move of a channel, would wake every run.
        SlurmClusterStatusBuilder.builder(status)
            .login(null)
            .channels(List.of())
            .channelSummary(null)
            .links(null)
            .removal(null)
            .build());
  }
}
