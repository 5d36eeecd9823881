package dev.trtllm.operator.api;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import dev.trtllm.operator.api.schema.ResourcePart;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Whether a site can be used, and what it offers. */
@ResourcePart
@RecordBuilder
public record SlurmClusterStatus(
    @JsonPropertyDescription("Ready: True, or why not and what to do.") List<Condition> conditions,
    @JsonPropertyDescription("The generation of the spec that this status describes.")
        @Nullable Long observedGeneration,
    @JsonPropertyDescription("Slurm's own name for the cluster.") @Nullable String clusterName,
    @JsonPropertyDescription("Slurm's version.") @Nullable String slurmVersion,
    @JsonPropertyDescription("Whether the cluster keeps accounting records, which sacct reads.")
        @Nullable Boolean accounting,
    @JsonPropertyDescription("Array indices must be below this.") @Nullable Integer maxArraySize,
    @JsonPropertyDescription("The partitions that the account can see. Refreshed hourly.")
        List<Partition> partitions,
    @JsonPropertyDescription("The accounts that it may charge.") List<String> accounts,
    @JsonPropertyDescription("The qualities of service that it may ask for.") List<String> qos,
    @JsonPropertyDescription("The account that jobs are charged to unless they name one.")
        @Nullable String defaultAccount,
    @JsonPropertyDescription(
            "The limits of those accounts and qualities of service, as far as Slurm shows them.")
        List<Limit> limits,
    @JsonPropertyDescription("The login's SBATCH_* variables that bear on a job's place or size.")
        Map<String, String> sbatchVariables,
    @JsonPropertyDescription("When the SSH certificate expires, if one is used.")
        @Nullable Instant credentialExpiryTime,
    @JsonPropertyDescription("True if it takes a person to log in.") @Nullable Boolean secondFactor,
    @JsonPropertyDescription("The latest `kubectl trtllm login`.") @Nullable LoginStatus login,
    @JsonPropertyDescription("The channels that this cluster's builds are labelled with, by name.")
        List<Channel> channels,
    @JsonPropertyDescription("The channels and their builds, in one line.")
        @Nullable String channelSummary,
    @JsonPropertyDescription("How links are served, if serveFiles is set.") @Nullable Links links,
    @JsonPropertyDescription("The latest removal of files, by retention or `kubectl trtllm prune`.")
        @Nullable Removal removal) {
  public static final String READY = "Ready";
  public static final SlurmClusterStatus NEW = SlurmClusterStatusBuilder.builder().build();

  /** A name for the newest good build among those with one label. */
  @ResourcePart
  public record Channel(
      @JsonPropertyDescription("The value of the builds' channel label.") String name,
      @JsonPropertyDescription("Its build. Unset until one is good.") @Nullable String build,
      @JsonPropertyDescription("That build's commit.") @Nullable String commit,
      @JsonPropertyDescription("The SHA-256 of that build's wheel.") @Nullable String sha256,
      @JsonPropertyDescription(
              "A page for pip install --find-links, if serveFiles is set. Whoever has it can fetch"
                  + " the wheel.")
          @Nullable String url,
      @JsonPropertyDescription(
              "When its build finished. Without a build, since when it has had none.")
          Instant updateTime,
      @JsonPropertyDescription(
              "Why its newest build is not the channel's, or what has gone wrong with it since.")
          @Nullable String message) {
    public Channel withUrl(@Nullable String link) {
      return new Channel(name, build, commit, sha256, link, updateTime, message);
    }
  }

  /** How links are served. */
  @ResourcePart
  public record Links(
      @JsonPropertyDescription(
              "The Service, as NAMESPACE/NAME, through which the plugin reaches them.")
          @Nullable String service,
      @JsonPropertyDescription(
              "What the channels' tokens are derived from. It is as secret as they are.")
          @Nullable String seed,
      @JsonPropertyDescription("Why there are no links.") @Nullable String message) {}

  /** What the latest removal of files did. */
  @ResourcePart
  public record Removal(
      @JsonPropertyDescription("When it ended.") Instant time,
      @JsonPropertyDescription("What was removed.") String message,
      @JsonPropertyDescription("What could not be removed, and why.") @Nullable String problem,
      @JsonPropertyDescription("The id of the last `kubectl trtllm prune` that was carried out.")
          @Nullable String request) {}

  /** One partition. */
  @ResourcePart
  @RecordBuilder
  public record Partition(
      @JsonPropertyDescription("Its name.") String name,
      @JsonPropertyDescription("Whether jobs that name no partition go here.")
          @JsonProperty("default")
          @Nullable Boolean isDefault,
      @JsonPropertyDescription("The longest time limit that a job can have.")
          @Nullable String timeLimit,
      @JsonPropertyDescription("How many nodes it has.") @Nullable Integer nodes,
      @JsonPropertyDescription("Values for slurm.gpuType.") List<String> gpuTypes,
      @JsonPropertyDescription("Its nodes' CPU architecture, unless they differ.")
          @Nullable String cpuArchitecture,
      @JsonPropertyDescription(
              "The CPUs of the smallest kind of node that has a default build's GPUs.")
          @Nullable Integer cpusPerNode,
      @JsonPropertyDescription("The memory of that kind of node.") @Nullable String memoryPerNode,
      @JsonPropertyDescription("The GPUs of that kind of node.") @Nullable Integer gpusPerNode,
      @JsonPropertyDescription("What one job can have of each kind of node.")
          List<NodeType> nodeTypes,
      @JsonPropertyDescription("The most memory that a job can have for each CPU.")
          @Nullable String maxMemoryPerCpu,
      @JsonPropertyDescription("The partition's own QoS, whose limits hold for all its jobs.")
          @Nullable String qos,
      @JsonPropertyDescription("Whether each job gets whole nodes.") @Nullable Boolean exclusive) {
    public Partition {
      gpuTypes = Api.orEmpty(gpuTypes);
      nodeTypes = Api.orEmpty(nodeTypes);
    }
  }

  /** One kind of node. */
  @ResourcePart
  public record NodeType(
      @JsonPropertyDescription("Its CPUs.") int cpus,
      @JsonPropertyDescription("Its memory.") String memory,
      @JsonPropertyDescription("Its GPUs, of all types.") int gpus,
      @JsonPropertyDescription("Those of its GPUs that have a type.")
          Map<String, Integer> gpusByType) {
    public NodeType {
      gpusByType = Api.orEmpty(gpusByType);
    }
  }

  /** The most that one job can get. */
  @ResourcePart
  public record Limit(
      @JsonPropertyDescription("The account that it holds for. Unset, it holds for the QoS.")
          @Nullable String account,
      @JsonPropertyDescription("Set if an account's limit holds in this partition only.")
          @Nullable String partition,
      @JsonPropertyDescription(
              "The QoS that it holds for, or with an account that account's default QoS.")
          @Nullable String qos,
      @JsonPropertyDescription("The most CPUs.") @Nullable Long cpus,
      @JsonPropertyDescription("The most memory.") @Nullable String memory,
      @JsonPropertyDescription("The most GPUs.") @Nullable Long gpus,
      @JsonPropertyDescription("The fewest GPUs.") @Nullable Long minGpus,
      @JsonPropertyDescription("The longest time limit.") @Nullable String timeLimit) {}

  public SlurmClusterStatus {
    conditions = Api.orEmpty(conditions);
    partitions = Api.orEmpty(partitions);
    accounts = Api.orEmpty(accounts);
    qos = Api.orEmpty(qos);
    limits = Api.orEmpty(limits);
    sbatchVariables = Api.orEmpty(sbatchVariables);
    channels = Api.orEmpty(channels);
  }

  public Optional<Channel> channel(String name) {
    return channels.stream().filter(channel -> channel.name().equals(name)).findFirst();
  }

  /** Where a job goes that names these partitions, or with null names none. */
  public List<Partition> partitions(@Nullable String names) {
    String asked = Api.either(names, sbatchVariables.get("SBATCH_PARTITION"));
    return asked == null
        ? partitions.stream().filter(p -> Boolean.TRUE.equals(p.isDefault())).toList()
        : Stream.of(asked.split(",", -1))
            .flatMap(name -> partitions.stream().filter(p -> p.name().equals(name)))
            .toList();
  }

  /** The first of those. */
  public Optional<Partition> partition(@Nullable String names) {
    return partitions(names).stream().findFirst();
  }
}
