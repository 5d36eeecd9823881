package dev.trtllm.operator.sizing;

import static java.util.Objects.requireNonNullElse;

import dev.trtllm.operator.api.SlurmClusterStatus;
import dev.trtllm.operator.run.TimeLimit;
import dev.trtllm.operator.step.SbatchOptions;
import dev.trtllm.operator.text.Megabytes;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The most that one job can get where it is going: the lowest of every limit that holds there.
 *
 * @param place where that is, for messages
 * @param nodes empty if Slurm does not show them
 */
record Capacity(
    String place,
    List<Node> nodes,
    long cpus,
    long megabytes,
    long megabytesPerCpu,
    long gpus,
    long minGpus,
    Duration time,
    boolean exclusive) {
  /** More than any cluster has, and small enough to multiply. */
  static final long UNLIMITED = Integer.MAX_VALUE;

  /**
   * One kind of node.
   *
   * @param usableGpus those of the type that the job asks for
   */
  record Node(long cpus, long megabytes, int gpus, int usableGpus) {
    /** A site that does not schedule memory leaves each node's at Slurm's default, 1M. */
    boolean countsMemory() {
      return megabytes >= 1024;
    }
  }

  static Capacity of(SlurmClusterStatus cluster, SbatchOptions given) {
    List<SlurmClusterStatus.Partition> partitions =
        cluster.partitions(given.get("partition").orElse(null));
    List<SlurmClusterStatus.Limit> limits = limits(cluster, given, partitions);
    return new Capacity(
        partitions.stream()
            .map(SlurmClusterStatus.Partition::name)
            .collect(Collectors.joining(",")),
        partitions.stream()
            .flatMap(partition -> partition.nodeTypes().stream())
            .map(type -> node(type, given.gpuType()))
            .toList(),
        lowest(limits.stream().flatMap(limit -> Stream.ofNullable(limit.cpus()))),
        lowest(limits.stream().flatMap(limit -> Megabytes.parse(limit.memory()).stream())),
        lowest(
            partitions.stream()
                .flatMap(partition -> Megabytes.parse(partition.maxMemoryPerCpu()).stream())),
        lowest(limits.stream().flatMap(limit -> Stream.ofNullable(limit.gpus()))),
        limits.stream().mapToLong(limit -> requireNonNullElse(limit.minGpus(), 0L)).max().orElse(0),
        Duration.ofSeconds(
            lowest(
                Stream.concat(
                        partitions.stream()
                            .flatMap(partition -> TimeLimit.parse(partition.timeLimit()).stream()),
                        limits.stream()
                            .flatMap(limit -> TimeLimit.parse(limit.timeLimit()).stream()))
                    .map(Duration::toSeconds))),
        partitions.stream().anyMatch(partition -> Boolean.TRUE.equals(partition.exclusive())));
  }

  /** Slurm lets some of these override others. The lowest is within all of them. */
  private static List<SlurmClusterStatus.Limit> limits(
      SlurmClusterStatus cluster,
      SbatchOptions given,
      List<SlurmClusterStatus.Partition> partitions) {
    String account = given.get("account").orElse(requireNonNullElse(cluster.defaultAccount(), ""));
    List<SlurmClusterStatus.Limit> ofAccount =
        cluster.limits().stream()
            .filter(limit -> account.equalsIgnoreCase(limit.account()))
            .filter(
                limit ->
                    limit.partition() == null
                        || partitions.stream()
                            .anyMatch(partition -> partition.name().equals(limit.partition())))
            .toList();
    List<String> qos =
        Stream.concat(
                partitions.stream().flatMap(partition -> Stream.ofNullable(partition.qos())),
                given
                    .get("qos")
                    .map(names -> Stream.of(names.split(",", -1)))
                    .orElseGet(
                        () ->
                            ofAccount.isEmpty()
                                ? Stream.of("normal")
                                : ofAccount.stream()
                                    .flatMap(limit -> Stream.ofNullable(limit.qos()))))
            .toList();
    return Stream.concat(
            ofAccount.stream(),
            cluster.limits().stream()
                .filter(
                    limit ->
                        limit.account() == null
                            && qos.stream().anyMatch(name -> name.equalsIgnoreCase(limit.qos()))))
        .toList();
  }

  private static Node node(SlurmClusterStatus.NodeType type, Optional<String> gpuType) {
    return new Node(
        type.cpus(),
        Megabytes.parse(type.memory()).orElse(0L),
        type.gpus(),
        gpuType.map(name -> type.gpusByType().getOrDefault(name, 0)).orElse(type.gpus()));
  }

  private static long lowest(Stream<Long> limits) {
    return limits.reduce(UNLIMITED, Math::min);
  }
}
