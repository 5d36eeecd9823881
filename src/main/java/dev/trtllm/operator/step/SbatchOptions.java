package dev.trtllm.operator.step;

import dev.trtllm.operator.api.SlurmOptions;
import dev.trtllm.operator.run.PlanStopped;
import dev.trtllm.operator.run.TimeLimit;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Options for sbatch, from one source or layered from several. */
public final class SbatchOptions {
  public static final SbatchOptions NONE = new SbatchOptions(Map.of());

  private static final Set<String> GPU_OPTIONS =
      Set.of("gres", "gpus", "gpus-per-node", "gpus-per-task", "gpus-per-socket");

  /** Options that are inherited together, since sbatch refuses or misreads a mixture. */
  private static final List<Set<String>> GROUPS =
      List.of(
          Set.of("mem", "mem-per-cpu", "mem-per-gpu"),
          GPU_OPTIONS,
          Set.of("cpus-per-task", "cpus-per-gpu"),
          Set.of("requeue", "no-requeue"));

  private static final Pattern GPUS =
      Pattern.compile("(?:^|,)gpu(?::[^:,]+)??(?::(\\d{1,6}))?(?=,|$)");

  private static final Pattern GPU_TYPE = Pattern.compile("(?:^|,)gpu:(?!\\d+(?:,|$))([^:,]+)");

  /** By long name; a switch has an empty value. */
  private final Map<String, Optional<String>> options;

  SbatchOptions(Map<String, Optional<String>> options) {
    this.options = options;
  }

  /** A {@code slurm} block. {@code defaultGpus} is the count for a GPU type given without one. */
  public static SbatchOptions of(SlurmOptions slurm, int defaultGpus, String field)
      throws PlanStopped {
    SbatchOptions own =
        NONE.with("job-name", slurm.jobName())
            .with("partition", slurm.partition())
            .with("account", slurm.account())
            .with("qos", slurm.qos())
            .with("time", slurm.timeLimit() == null ? null : TimeLimit.forSlurm(slurm.timeLimit()))
            .with("nodes", slurm.nodes())
            .with("ntasks-per-node", slurm.tasksPerNode())
            .with("gres", gres(slurm, defaultGpus))
            .with("cpus-per-task", slurm.cpusPerTask())
            .with("mem", memory(slurm.memory()))
            .with("mem-per-cpu", memory(slurm.memoryPerCpu()))
            .with("constraint", slurm.constraint())
            .with("nodelist", slurm.nodeList())
            .with("exclude", slurm.exclude())
            .with("signal", slurm.signal())
            .with("mail-user", slurm.mailUser())
            .with(
                "mail-type",
                slurm.mailTypes().isEmpty()
                    ? null
                    : String.join(",", slurm.mailTypes()).toUpperCase(Locale.ROOT));
    if (slurm.requeue() != null) {
      own.options.put(slurm.requeue() ? "requeue" : "no-requeue", Optional.empty());
    }
    return own.over(SbatchSyntax.ofWords(slurm.extraArgs(), field + ".extraArgs"));
  }

  /** These options, and those of {@code lower} on which these are silent. */
  public SbatchOptions over(SbatchOptions lower) {
    Map<String, Optional<String>> merged = new LinkedHashMap<>(options);
    lower.options.forEach(
        (name, value) -> {
          if (GROUPS.stream()
              .noneMatch(
                  group ->
                      group.contains(name) && !Collections.disjoint(group, options.keySet()))) {
            merged.putIfAbsent(name, value);
          }
        });
    return new SbatchOptions(merged);
  }

  /** With this option set; a null value changes nothing. */
  public SbatchOptions with(String name, @Nullable Object value) {
    Map<String, Optional<String>> changed = new LinkedHashMap<>(options);
    if (value != null) {
      changed.put(name, Optional.of(value.toString()));
    }
    return new SbatchOptions(changed);
  }

  /** With more items in an option that takes a list. */
  public SbatchOptions adding(String name, @Nullable String items) {
    return items == null ? this : with(name, get(name).map(own -> own + "," + items).orElse(items));
  }

  public SbatchOptions only(Predicate<String> names) {
    Map<String, Optional<String>> kept = new LinkedHashMap<>(options);
    kept.keySet().removeIf(names.negate());
    return new SbatchOptions(kept);
  }

  public boolean has(String name) {
    return options.containsKey(name);
  }

  public Optional<String> get(String name) {
    return options.getOrDefault(name, Optional.empty());
  }

  /** Whether they say how many GPUs the job gets, be it none. */
  public boolean mentionsGpus() {
    return !Collections.disjoint(GPU_OPTIONS, options.keySet());
  }

  public Optional<String> gpuType() {
    return GPU_OPTIONS.stream()
        .sorted()
        .flatMap(
            name ->
                get(name).stream()
                    .flatMap(
                        value ->
                            GPU_TYPE
                                .matcher(name.equals("gres") ? value : "gpu:" + value)
                                .results()))
        .map(type -> type.group(1))
        .findFirst();
  }

  /** The GPUs asked for in all, as far as the options say. */
  public int gpus() {
    int perNode =
        get("gpus-per-node")
            .map(SbatchOptions::count)
            .or(
                () ->
                    get("gpus-per-task")
                        .map(
                            each ->
                                count(each)
                                    * get("ntasks-per-node").map(SbatchOptions::count).orElse(1)))
            .orElseGet(
                () ->
                    GPUS.matcher(get("gres").orElse(""))
                        .results()
                        .mapToInt(gpu -> gpu.group(1) == null ? 1 : Integer.parseInt(gpu.group(1)))
                        .sum());
    return get("gpus")
        .map(SbatchOptions::count)
        .orElse(perNode * get("nodes").map(nodes -> count(nodes.split("-", 2)[0])).orElse(1));
  }

  public List<String> words() {
    return options.entrySet().stream()
        .map(
            option ->
                "--" + option.getKey() + option.getValue().map(value -> "=" + value).orElse(""))
        .toList();
  }

  /** --gres works with every node selection plugin, which --gpus-per-node does not. */
  private static @Nullable String gres(SlurmOptions slurm, int defaultGpus) {
    Integer asked = slurm.gpusPerNode();
    int count = asked != null ? asked : slurm.gpuType() != null ? defaultGpus : 0;
    List<String> items = new ArrayList<>();
    if (count > 0) {
      items.add("gpu:" + (slurm.gpuType() == null ? "" : slurm.gpuType() + ":") + count);
    }
    if (slurm.gres() != null) {
      items.add(slurm.gres());
    }
    return !items.isEmpty() ? String.join(",", items) : asked != null ? "none" : null;
  }

  /** Slurm's units are binary already, so 64GB and 64Gi are both 64G. */
  private static @Nullable String memory(@Nullable String text) {
    return text == null ? null : text.toUpperCase(Locale.ROOT).replaceFirst("I?B?\\z", "");
  }

  private static int count(String typedCount) {
    String number = typedCount.substring(typedCount.lastIndexOf(':') + 1);
    return number.matches("\\d{1,4}") ? Integer.parseInt(number) : 0;
  }
}
