package dev.trtllm.operator.slurm;

import dev.trtllm.operator.text.Printable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What a cluster offers one user. It serves messages and defaults, and never refuses a job. */
public record ClusterInventory(
    List<Partition> partitions, List<String> accounts, List<String> qos) {
  public static final ClusterInventory UNKNOWN =
      new ClusterInventory(List.of(), List.of(), List.of());

  static final String PARTITION_FORMAT =
      String.join(Table.SEPARATOR, "%a", "%P", "%l", "%D", "%G", "%N");

  private static final int MAX_ITEMS = 200;
  private static final Pattern NAME = Pattern.compile("[\\w.+@:-]{1,128}");
  private static final Pattern GPU_TYPE = Pattern.compile("\\bgpu:([\\w.+-]{1,64}):\\d");
  private static final Pattern ARCHITECTURE = Pattern.compile("NodeName=(\\S+) Arch=(\\w{1,20}) ");

  /**
   * One partition.
   *
   * @param cpuArchitecture that of its sampled nodes, if they agree
   */
  public record Partition(
      String name,
      boolean isDefault,
      String timeLimit,
      int nodes,
      List<String> gpuTypes,
      @Nullable String cpuArchitecture) {}

  /** One node of each kind. Asking after every node would be heavy on a large cluster. */
  static List<String> sampleNodes(String sinfo) {
    return rows(sinfo).stream()
        .map(ClusterInventory::sample)
        .filter(NAME.asMatchPredicate())
        .distinct()
        .limit(MAX_ITEMS)
        .toList();
  }

  static ClusterInventory of(String sinfo, String nodes, String associations, String cluster) {
    Map<String, String> architectures = new HashMap<>();
    ARCHITECTURE
        .matcher(nodes)
        .results()
        .forEach(node -> architectures.put(node.group(1), node.group(2)));
    Map<String, List<List<String>>> byName = new LinkedHashMap<>();
    rows(sinfo)
        .forEach(row -> byName.computeIfAbsent(row.get(0), name -> new ArrayList<>()).add(row));
    List<String[]> ours =
        associations
            .lines()
            .map(line -> line.split("\\|", -1))
            .filter(cells -> cells.length == 4 && cells[1].equalsIgnoreCase(cluster))
            .toList();
    return new ClusterInventory(
        byName.values().stream()
            .map(rows -> partition(rows, architectures))
            .filter(p -> NAME.matcher(p.name()).matches())
            .limit(MAX_ITEMS)
            .toList(),
        names(ours.stream().map(cells -> cells[2])),
        names(ours.stream().flatMap(cells -> Stream.of(cells[3].split(",", -1)))));
  }

  private static Partition partition(List<List<String>> rows, Map<String, String> architectures) {
    String name = rows.get(0).get(0);
    List<String> kinds =
        rows.stream()
            .flatMap(row -> Stream.ofNullable(architectures.get(sample(row))))
            .distinct()
            .toList();
    return new Partition(
        name.replace("*", ""),
        name.endsWith("*"),
        Printable.lastWords(rows.get(0).get(1), 20),
        rows.stream()
            .map(row -> row.get(2))
            .filter(count -> count.matches("\\d{1,6}"))
            .mapToInt(Integer::parseInt)
            .sum(),
        names(
            rows.stream()
                .flatMap(row -> GPU_TYPE.matcher(row.get(3)).results().map(type -> type.group(1)))),
        kinds.size() == 1 ? kinds.get(0) : null);
  }

  private static String sample(List<String> row) {
    return HostList.first(row.get(4));
  }

  private static List<String> names(Stream<String> names) {
    return names.filter(NAME.asMatchPredicate()).distinct().sorted().limit(MAX_ITEMS).toList();
  }

  private static List<List<String>> rows(String sinfo) {
    try {
      return Table.rows("sinfo", sinfo, 5, "NODELIST");
    } catch (SlurmException unreadable) {
      return List.of();
    }
  }
}
