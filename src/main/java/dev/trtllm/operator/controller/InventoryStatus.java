package dev.trtllm.operator.controller;

import dev.trtllm.operator.api.SlurmClusterStatus;
import dev.trtllm.operator.api.SlurmClusterStatusBuilder;
import dev.trtllm.operator.api.SlurmClusterStatusPartitionBuilder;
import dev.trtllm.operator.sizing.Workload;
import dev.trtllm.operator.slurm.Associations;
import dev.trtllm.operator.slurm.ClusterInventory;
import dev.trtllm.operator.slurm.Partition;
import dev.trtllm.operator.text.Megabytes;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Writes what a cluster offers into a SlurmCluster's status. */
final class InventoryStatus {
  private InventoryStatus() {}

  static SlurmClusterStatusBuilder with(
      ClusterInventory inventory, SlurmClusterStatusBuilder status) {
    Associations associations = inventory.associations();
    return status
        .partitions(inventory.partitions().stream().map(InventoryStatus::partition).toList())
        .accounts(associations.accounts())
        .qos(associations.qos())
        .defaultAccount(associations.defaultAccount())
        .limits(associations.limits().stream().map(InventoryStatus::limit).toList())
        .sbatchVariables(inventory.sbatchVariables());
  }

  private static SlurmClusterStatus.Partition partition(Partition partition) {
    List<Partition.NodeType> types = partition.nodeTypes();
    int buildGpus =
        Math.min(
            Workload.COMPILE.gpus(),
            types.stream().mapToInt(InventoryStatus::gpus).max().orElse(0));
    SlurmClusterStatusPartitionBuilder status =
        SlurmClusterStatusPartitionBuilder.builder()
            .name(partition.name())
            .isDefault(partition.isDefault() ? true : null)
            .timeLimit(partition.timeLimit().isEmpty() ? null : partition.timeLimit())
            .nodes(partition.nodes())
            .gpuTypes(
                types.stream()
                    .flatMap(type -> typedGpus(type).keySet().stream())
                    .distinct()
                    .sorted()
                    .toList())
            .cpuArchitecture(partition.cpuArchitecture())
            .nodeTypes(
                types.stream()
                    .map(
                        type ->
                            new SlurmClusterStatus.NodeType(
                                type.cpus(),
                                Megabytes.format(type.megabytes()),
                                gpus(type),
                                typedGpus(type)))
                    .toList())
            .maxMemoryPerCpu(memory(partition.maxMegabytesPerCpu()))
            .qos(partition.qos())
            .exclusive(partition.exclusive() ? true : null);
    types.stream()
        .filter(type -> gpus(type) >= buildGpus)
        .min(
            Comparator.comparing(Partition.NodeType::cpus)
                .thenComparing(Partition.NodeType::megabytes))
        .ifPresent(
            type ->
                status
                    .cpusPerNode(type.cpus())
                    .memoryPerNode(memory(type.megabytes()))
                    .gpusPerNode(gpus(type)));
    return status.build();
  }

  private static SlurmClusterStatus.Limit limit(Associations.Limit limit) {
    return new SlurmClusterStatus.Limit(
        limit.account(),
        limit.partition(),
        limit.qos(),
        limit.cpus(),
        memory(limit.megabytes()),
        limit.gpus(),
        limit.minGpus(),
        limit.timeLimit());
  }

  private static int gpus(Partition.NodeType type) {
    return type.gpus().values().stream().mapToInt(Integer::intValue).sum();
  }

  private static Map<String, Integer> typedGpus(Partition.NodeType type) {
    Map<String, Integer> typed = new TreeMap<>(type.gpus());
    typed.remove("");
    return typed;
  }

  private static @Nullable String memory(@Nullable Long megabytes) {
    return megabytes == null ? null : Megabytes.format(megabytes);
  }
}
