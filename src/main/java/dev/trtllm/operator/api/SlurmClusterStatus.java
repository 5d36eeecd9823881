package dev.trtllm.operator.api;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import dev.trtllm.operator.api.schema.Part;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Whether a site can be used, and what it offers. */
@Part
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
    @JsonPropertyDescription("When the SSH certificate expires, if one is used.")
        @Nullable Instant credentialExpiryTime) {
  public static final String READY = "Ready";
  public static final SlurmClusterStatus NEW = SlurmClusterStatusBuilder.builder().build();

  /** One partition. */
  @Part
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
          @Nullable String cpuArchitecture) {
    public Partition {
      gpuTypes = Api.orEmpty(gpuTypes);
    }
  }

  public SlurmClusterStatus {
    conditions = Api.orEmpty(conditions);
    partitions = Api.orEmpty(partitions);
    accounts = Api.orEmpty(accounts);
    qos = Api.orEmpty(qos);
  }

  /** The partition of this name, or with no name the default one. Of several, the first. */
  public Optional<Partition> partition(@Nullable String names) {
    return partitions.stream()
        .filter(
            p ->
                names == null
                    ? Boolean.TRUE.equals(p.isDefault())
                    : p.name().equals(names.split(",", 2)[0]))
        .findFirst();
  }
}
