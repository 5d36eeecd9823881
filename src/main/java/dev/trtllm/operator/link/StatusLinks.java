package dev.trtllm.operator.link;

import dev.trtllm.operator.api.Run;
import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.api.RunStatusBuilder;
import dev.trtllm.operator.api.RunStatusResultBuilder;
import dev.trtllm.operator.api.SlurmCluster;
import dev.trtllm.operator.api.SlurmClusterStatus;
import dev.trtllm.operator.api.SlurmClusterStatusBuilder;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Puts links into statuses.
 *
 * @param address what links begin with; null if this operator serves no files
 * @param service the Service in front of the operator, as NAMESPACE/NAME
 */
public record StatusLinks(@Nullable String address, @Nullable String service) {
  /** The status with the links that the run should have, and no others. */
  public RunStatus addTo(RunStatus status, Run<?> run, boolean served) {
    Optional<String> token =
        served && address != null
            ? Tokens.of(run).or(() -> Optional.of(Tokens.create(run)))
            : Optional.empty();
    RunStatus.Result result = status.result();
    return RunStatusBuilder.builder(status)
        .logUrl(token.map(own -> address + Link.of(run, own, Link.LOG).path()).orElse(null))
        .result(
            result == null
                ? null
                : RunStatusResultBuilder.builder(result)
                    .url(
                        token
                            .flatMap(
                                own ->
                                    status
                                        .wheel()
                                        .map(
                                            wheel ->
                                                address + Link.of(run, own, wheel.name()).path()))
                            .orElse(null))
                    .build())
        .build();
  }

  public SlurmClusterStatus addTo(SlurmClusterStatus status, SlurmCluster cluster) {
    SlurmClusterStatus.Links links = linksOf(cluster);
    String seed = links == null ? null : links.seed();
    return SlurmClusterStatusBuilder.builder(status)
        .links(links)
        .channels(
            status.channels().stream()
                .map(
                    channel ->
                        channel.withUrl(seed == null ? null : url(cluster, channel.name(), seed)))
                .toList())
        .build();
  }

  private SlurmClusterStatus.@Nullable Links linksOf(SlurmCluster cluster) {
    if (!cluster.servesFiles()) {
      return null;
    }
    return address == null
        ? new SlurmClusterStatus.Links(
            null,
            null,
            "serveFiles is set, but this operator serves no files. Set the chart's files.enabled,"
                + " or start it with --files-bind-address.")
        : new SlurmClusterStatus.Links(
            service, Tokens.seedOf(cluster).orElseGet(() -> Tokens.create(cluster)), null);
  }

  private String url(SlurmCluster cluster, String channel, String seed) {
    ObjectMeta meta = cluster.getMetadata();
    return address
        + new Link(
                Link.Kind.CHANNELS,
                meta.getNamespace(),
                meta.getName(),
                Tokens.ofChannel(seed, channel),
                channel + "/")
            .path();
  }
}
