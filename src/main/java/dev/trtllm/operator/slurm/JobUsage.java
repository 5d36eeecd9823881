package dev.trtllm.operator.slurm;

import static java.util.Objects.requireNonNullElse;

import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a finished job was given and what it used. For an array, times are sums and the rest are the
 * largest of any task.
 *
 * @param peakMemoryBytes of the hungriest process group of any step; 0 if never sampled
 * @param stepMemoryBytes what the tasks of the hungriest step held together, which seff reports
 * @param allocation what it was given
 */
public record JobUsage(
    long peakMemoryBytes,
    long stepMemoryBytes,
    Allocation allocation,
    double cpuSeconds,
    long allocatedCpuSeconds,
    long gpuSeconds,
    @Nullable Integer gpuUtilizationPercent) {
  static final String FORMAT =
      "NNodes,JobID,State,ElapsedRaw,CPUTimeRAW,TotalCPU,MaxRSS,AllocTRES,NTasks,TRESUsageInTot,TRESUsageInAve";

  private static final Pattern ID = Pattern.compile("(\\d{1,10})[^.]*+(\\..+)?");
  private static final Pattern SIZE = Pattern.compile("(\\d{1,15}(?:\\.\\d{1,9})?)([KMGT]?)");
  private static final Pattern CLOCK =
      Pattern.compile("(?:(\\d{1,6})-)?(?:(\\d{1,6}):)?(\\d{1,2}):(\\d{1,2}(?:\\.\\d{1,6})?)");

  /**
   * A job's size.
   *
   * @param memoryBytes on each node; 0 where Slurm does not schedule memory
   * @param tasks the most that any step had
   */
  public record Allocation(long nodes, long cpus, long memoryBytes, long tasks) {
    private Allocation max(Allocation other) {
      return new Allocation(
          Math.max(nodes, other.nodes),
          Math.max(cpus, other.cpus),
          Math.max(memoryBytes, other.memoryBytes),
          Math.max(tasks, other.tasks));
    }
  }

  /** Leaves out jobs that accounting still takes to be running, as their figures are partial. */
  static Map<String, JobUsage> byJob(String output) throws SlurmException {
    Map<String, JobUsage> jobs = new HashMap<>();
    Set<String> unfinished = new HashSet<>();
    for (List<String> cells : Table.rows("sacct", output, 10, "TRESUsageInAve")) {
      Matcher id = ID.matcher(cells.get(0));
      if (!id.matches()) {
        continue;
      }
      if (id.group(2) == null && cells.get(1).matches("RUNNING|PENDING")) {
        unfinished.add(id.group(1));
      }
      jobs.merge(id.group(1), id.group(2) == null ? ofJob(cells) : ofStep(cells), JobUsage::plus);
    }
    jobs.keySet().removeAll(unfinished);
    return jobs;
  }

  private static JobUsage ofJob(List<String> cells) {
    String allocated = cells.get(6);
    long nodes = Math.max(1, size(resource(allocated, "node")));
    return new JobUsage(
        0,
        0,
        new Allocation(
            nodes, size(resource(allocated, "cpu")), size(resource(allocated, "mem")) / nodes, 1),
        seconds(cells.get(4)),
        size(cells.get(3)),
        size(resource(allocated, "gres/gpu")) * size(cells.get(2)),
        null);
  }

  private static JobUsage ofStep(List<String> cells) {
    String busy = resource(cells.get(9), "gres/gpuutil");
    long peak = size(cells.get(5));
    return new JobUsage(
        peak,
        Math.max(peak, size(resource(cells.get(8), "mem"))),
        new Allocation(0, 0, 0, size(cells.get(7))),
        0,
        0,
        0,
        busy.matches("\\d{1,6}") ? Integer.valueOf(busy) : null);
  }

  private JobUsage plus(JobUsage other) {
    return new JobUsage(
        Math.max(peakMemoryBytes, other.peakMemoryBytes),
        Math.max(stepMemoryBytes, other.stepMemoryBytes),
        allocation.max(other.allocation),
        cpuSeconds + other.cpuSeconds,
        allocatedCpuSeconds + other.allocatedCpuSeconds,
        gpuSeconds + other.gpuSeconds,
        Stream.of(gpuUtilizationPercent, other.gpuUtilizationPercent)
            .filter(Objects::nonNull)
            .max(Comparator.naturalOrder())
            .orElse(null));
  }

  private static String resource(String list, String name) {
    return Stream.of(list.split(",", -1))
        .filter(item -> item.startsWith(name + "="))
        .map(item -> item.substring(name.length() + 1))
        .findFirst()
        .orElse("");
  }

  private static long size(String text) {
    Matcher size = SIZE.matcher(text);
    if (!size.matches()) {
      return 0;
    }
    int power = size.group(2).isEmpty() ? 0 : "KMGT".indexOf(size.group(2)) + 1;
    return (long) (Double.parseDouble(size.group(1)) * Math.pow(1024, power));
  }

  private static double seconds(String text) {
    Matcher clock = CLOCK.matcher(text);
    if (!clock.matches()) {
      return 0;
    }
    double[] unit = {86400, 3600, 60, 1};
    return IntStream.range(0, unit.length)
        .mapToDouble(i -> unit[i] * Double.parseDouble(requireNonNullElse(clock.group(i + 1), "0")))
        .sum();
  }
}
