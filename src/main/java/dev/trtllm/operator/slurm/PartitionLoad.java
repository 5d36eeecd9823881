package dev.trtllm.operator.slurm;

import static java.util.Objects.requireNonNullElse;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * How full one partition is. What is free is on nodes that take jobs now.
 *
 * @param state up, down, drain or inact
 * @param gpus by type; those without one are under {@code gpu}
 * @param waiting null if the queue could not be read
 */
public record PartitionLoad(
    String name,
    boolean isDefault,
    String state,
    String timeLimit,
    Count nodes,
    Count cpus,
    Map<String, Count> gpus,
    @Nullable Waiting waiting) {
  static final String SINFO_FORMAT =
      format(
          "Nodes",
          "Partition",
          "Available",
          "Time",
          "StateCompact",
          "Nodes",
          "CPUsState",
          "Gres",
          "GresUsed");
  static final String SQUEUE_FORMAT = format("NumNodes", "Partition", "ArrayTaskID", "Reason");

  /** A mark after the state means that the node is saving power, or is planned for a later job. */
  private static final Pattern TAKES_JOBS = Pattern.compile("(?:idle|mix|comp|plnd)[~#+-]?");

  private static final Pattern NOT_ELIGIBLE =
      Pattern.compile("(?i)held|Dependency|BeginTime|JobArrayTaskLimit");
  private static final Pattern TASKS =
      Pattern.compile("(\\d{1,7})(?:-(\\d{1,7})(?::([1-9]\\d{0,6}))?)?");

  /** How many there are of something, and how many of those are free. */
  public record Count(long free, long total) {
    private Count plus(Count other) {
      return new Count(free + other.free, total + other.total);
    }
  }

  /**
   * Pending jobs, with each task of an array as one.
   *
   * @param eligible those that wait for nothing but their turn
   */
  public record Waiting(long jobs, long eligible) {}

  /** A line of sinfo: nodes that are alike and in the same state. */
  private record Row(
      String partition,
      String available,
      String time,
      String state,
      long nodes,
      String cpus,
      String gres,
      String used) {
    boolean takesJobs() {
      return available.equals("up") && TAKES_JOBS.matcher(state).matches();
    }

    Count nodeCount() {
      return new Count(takesJobs() && state.startsWith("idle") ? nodes : 0, nodes);
    }

    /** sinfo gives the allocated, idle, other and total CPUs of all these nodes. */
    Count cpuCount() {
      String[] counts = cpus.split("/", -1);
      return counts.length == 4
          ? new Count(takesJobs() ? number(counts[1]) : 0, number(counts[3]))
          : new Count(0, 0);
    }

    /** sinfo gives the GPUs of one of these nodes. */
    void addGpusTo(Map<String, Count> all) {
      Map<String, Integer> busy = Partition.gpus(used);
      Partition.gpus(gres)
          .forEach(
              (type, each) -> {
                // Where gres.conf has types and slurm.conf has none, only one of the two shows
                // them.
                int taken =
                    type.isEmpty() && !busy.containsKey(type)
                        ? busy.values().stream().mapToInt(count -> count).sum()
                        : busy.getOrDefault(type, busy.getOrDefault("", 0));
                all.merge(
                    type.isEmpty() ? "gpu" : type,
                    new Count(takesJobs() ? nodes * Math.max(0, each - taken) : 0, nodes * each),
                    Count::plus);
              });
    }
  }

  static List<PartitionLoad> parse(String sinfo, @Nullable List<List<String>> pending)
      throws SlurmException {
    return Table.rows("sinfo", sinfo, 8, "GRES_USED").stream()
        .map(
            cells ->
                new Row(
                    cells.get(0),
                    cells.get(1),
                    cells.get(2),
                    cells.get(3),
                    number(cells.get(4)),
                    cells.get(5),
                    cells.get(6),
                    cells.get(7)))
        .collect(Collectors.groupingBy(Row::partition, LinkedHashMap::new, Collectors.toList()))
        .values()
        .stream()
        .map(rows -> of(rows, pending))
        .toList();
  }

  private static PartitionLoad of(List<Row> rows, @Nullable List<List<String>> pending) {
    Row first = rows.get(0);
    String name = first.partition().replace("*", "");
    Map<String, Count> gpus = new TreeMap<>();
    rows.forEach(row -> row.addGpusTo(gpus));
    return new PartitionLoad(
        name,
        first.partition().endsWith("*"),
        first.available(),
        first.time(),
        rows.stream().map(Row::nodeCount).reduce(Count::plus).orElseThrow(),
        rows.stream().map(Row::cpuCount).reduce(Count::plus).orElseThrow(),
        gpus,
        pending == null ? null : waiting(name, pending));
  }

  /** A job that may run in several partitions waits in each. */
  private static Waiting waiting(String partition, List<List<String>> pending) {
    long jobs = 0;
    long eligible = 0;
    for (List<String> job : pending) {
      if (List.of(job.get(0).split(",", -1)).contains(partition)) {
        long tasks = tasks(job.get(1));
        jobs += tasks;
        eligible += NOT_ELIGIBLE.matcher(job.get(2)).find() ? 0 : tasks;
      }
    }
    return new Waiting(jobs, eligible);
  }

  /** The size of a list such as {@code 1-9:2,15%4}, or 1 for a job that is no array. */
  private static long tasks(String indices) {
    return Math.max(
        1,
        TASKS
            .matcher(indices.split("%", -1)[0])
            .results()
            .mapToLong(
                range ->
                    range.group(2) == null
                        ? 1
                        : (number(range.group(2)) - number(range.group(1)))
                                / number(requireNonNullElse(range.group(3), "1"))
                            + 1)
            .sum());
  }

  private static long number(String text) {
    return text.matches("\\d{1,12}") ? Long.parseLong(text) : 0;
  }

  private static String format(String... fields) {
    return String.join(":0" + Table.SEPARATOR + ",", fields) + ":0";
  }
}
