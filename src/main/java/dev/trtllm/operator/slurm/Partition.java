package dev.trtllm.operator.slurm;

import static java.util.Objects.requireNonNullElse;

import dev.trtllm.operator.text.Printable;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One partition, from sinfo and scontrol.
 *
 * @param cpuArchitecture that of its sampled nodes, if they agree
 * @param qos the partition's own, whose limits hold beside those of the job's
 * @param exclusive whether each job gets whole nodes
 */
public record Partition(
    String name,
    boolean isDefault,
    String timeLimit,
    int nodes,
    @Nullable String cpuArchitecture,
    List<NodeType> nodeTypes,
    @Nullable Long maxMegabytesPerCpu,
    @Nullable String qos,
    boolean exclusive) {
  static final String SINFO_FORMAT =
      String.join(Table.SEPARATOR, "%a", "%P", "%l", "%D", "%G", "%c", "%m", "%N");

  private static final int MAX_NODE_TYPES = 32;
  private static final Pattern GPUS =
      Pattern.compile("\\bgpu:(?:([\\w.+-]{1,64}):)?(\\d{1,4})(?![\\w.:+-])");
  private static final Pattern SETTING = Pattern.compile("(\\w+) *= *(\\S+)");

  /**
   * What one job can have of one kind of node.
   *
   * @param gpus by type; those without one are under the empty name
   */
  public record NodeType(int cpus, long megabytes, Map<String, Integer> gpus) {}

  /** A line of sinfo: nodes that are alike, and the first of them. */
  private record Row(
      String partition,
      String timeLimit,
      String count,
      String gres,
      String cpus,
      String megabytes,
      String sample) {}

  /** One node of each kind. Asking after every node would be heavy on a large cluster. */
  static List<String> sampleNodes(String sinfo) {
    return ClusterInventory.names(rows(sinfo).map(Row::sample));
  }

  /** The last three are what {@code scontrol show} printed. */
  static List<Partition> parse(String sinfo, String nodes, String partitions, String config) {
    Map<String, Map<String, String>> byNode = byName("NodeName", nodes);
    Map<String, Map<String, String>> byPartition = byName("PartitionName", partitions);
    Map<String, String> cluster = settings(config);
    return rows(sinfo)
        .collect(Collectors.groupingBy(Row::partition, LinkedHashMap::new, Collectors.toList()))
        .values()
        .stream()
        .map(rows -> of(rows, byNode, byPartition, cluster))
        .filter(partition -> ClusterInventory.IS_NAME.test(partition.name()))
        .limit(ClusterInventory.MAX_ITEMS)
        .toList();
  }

  private static Partition of(
      List<Row> rows,
      Map<String, Map<String, String>> byNode,
      Map<String, Map<String, String>> byPartition,
      Map<String, String> cluster) {
    String name = rows.get(0).partition().replace("*", "");
    Map<String, String> own = byPartition.getOrDefault(name, Map.of());
    // A partition shows UNLIMITED where it leaves the limit on memory to the cluster.
    Map<String, String> memory =
        own.containsKey("MaxMemPerCPU") || number(own, "MaxMemPerNode").isPresent() ? own : cluster;
    Function<Row, Map<String, String>> node = row -> byNode.getOrDefault(row.sample(), Map.of());
    List<String> architectures =
        ClusterInventory.names(rows.stream().map(row -> node.apply(row).getOrDefault("Arch", "")));
    return new Partition(
        name,
        rows.get(0).partition().endsWith("*"),
        Printable.lastWords(rows.get(0).timeLimit(), 20),
        rows.stream().mapToInt(row -> (int) leadingNumber(row.count())).sum(),
        architectures.size() == 1 ? architectures.get(0) : null,
        rows.stream()
            .map(row -> nodeType(row, node.apply(row), own, memory))
            .filter(type -> type.cpus() > 0)
            .distinct()
            .limit(MAX_NODE_TYPES)
            .toList(),
        number(memory, "MaxMemPerCPU").orElse(null),
        Optional.ofNullable(own.get("QoS")).filter(ClusterInventory.IS_NAME).orElse(null),
        "EXCLUSIVE".equals(own.get("OverSubscribe"))
            || "select/linear".equals(cluster.get("SelectType")));
  }

  /** Less what the node keeps for itself, and within the partition's limits. */
  private static NodeType nodeType(
      Row row,
      Map<String, String> node,
      Map<String, String> partition,
      Map<String, String> memory) {
    long cpus = number(node, "CPUEfctv").orElse(leadingNumber(row.cpus()));
    long megabytes =
        Math.max(0, leadingNumber(row.megabytes()) - number(node, "MemSpecLimit").orElse(0L));
    return new NodeType(
        (int) Math.min(cpus, number(partition, "MaxCPUsPerNode").orElse(cpus)),
        Math.min(megabytes, number(memory, "MaxMemPerNode").orElse(megabytes)),
        gpus(row.gres()));
  }

  /** The GPUs in a list of generic resources, by type. */
  static Map<String, Integer> gpus(String gres) {
    return GPUS.matcher(gres.replace("(null):", ""))
        .results()
        .collect(
            Collectors.toMap(
                gpu -> requireNonNullElse(gpu.group(1), ""),
                gpu -> Integer.valueOf(gpu.group(2)),
                Integer::sum));
  }

  private static Map<String, Map<String, String>> byName(String key, String lines) {
    return lines
        .lines()
        .map(Partition::settings)
        .filter(settings -> settings.containsKey(key))
        .collect(
            Collectors.toMap(
                settings -> settings.getOrDefault(key, ""),
                settings -> settings,
                (first, later) -> first));
  }

  /** The first of each name, since free text such as a node's reason comes late. */
  private static Map<String, String> settings(String text) {
    return SETTING
        .matcher(text)
        .results()
        .collect(
            Collectors.toMap(
                pair -> pair.group(1), pair -> pair.group(2), (first, later) -> first));
  }

  /** Empty for UNLIMITED, and for 0, which means the same. */
  private static Optional<Long> number(Map<String, String> settings, String key) {
    return Optional.of(leadingNumber(settings.getOrDefault(key, ""))).filter(number -> number > 0);
  }

  /** sinfo writes 32+ for "at least 32". */
  private static long leadingNumber(String text) {
    return text.matches("\\d{1,8}\\+?") ? Long.parseLong(text.replace("+", "")) : 0;
  }

  private static Stream<Row> rows(String sinfo) {
    try {
      return Table.rows("sinfo", sinfo, 7, "NODELIST").stream()
          .map(
              cells ->
                  new Row(
                      cells.get(0),
                      cells.get(1),
                      cells.get(2),
                      cells.get(3),
                      cells.get(4),
                      cells.get(5),
                      HostList.first(cells.get(6))));
    } catch (SlurmException unreadable) {
      return Stream.empty();
    }
  }
}
