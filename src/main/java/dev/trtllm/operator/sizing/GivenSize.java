package dev.trtllm.operator.sizing;

import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.SlurmClusterStatus;
import dev.trtllm.operator.step.SbatchOptions;
import dev.trtllm.operator.text.Megabytes;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The size that some sbatch options ask for, in whichever of Slurm's ways they say it.
 *
 * @param megabytes on a node; 0 is all that the node has
 * @param wholeNode whether the job gets a node to itself, whatever its CPUs
 */
record GivenSize(
    int gpus,
    Optional<Long> cpus,
    Optional<Long> megabytes,
    Optional<Long> megabytesPerCpu,
    boolean wholeNode) {
  /** The variables whose names do not follow from those of their options. */
  private static final Map<String, String> RENAMED =
      Map.of("timelimit", "time", "mem-per-node", "mem");

  static GivenSize of(SbatchOptions options) {
    int gpus = options.gpus();
    return new GivenSize(
        gpus,
        count(options, "cpus-per-task")
            .or(() -> count(options, "cpus-per-gpu").map(each -> each * Math.max(1, gpus)))
            .or(() -> count(options, "mincpus")),
        memory(options, "mem")
            .or(() -> memory(options, "mem-per-gpu").map(each -> each * Math.max(1, gpus))),
        memory(options, "mem-per-cpu"),
        options.has("exclusive") && !options.get("exclusive").orElse("").matches("user|mcs"));
  }

  /** The options that sbatch takes from the login's variables, unless its command line has them. */
  static SbatchOptions ofLogin(SlurmClusterStatus cluster) {
    SbatchOptions options = SbatchOptions.NONE;
    for (Map.Entry<String, String> variable : cluster.sbatchVariables().entrySet()) {
      String name =
          variable.getKey().replace("SBATCH_", "").replace('_', '-').toLowerCase(Locale.ROOT);
      options = options.with(RENAMED.getOrDefault(name, name), variable.getValue());
    }
    return options;
  }

  /** The memory on a node, where that follows from the options. */
  Optional<Long> totalMegabytes() {
    return megabytes.or(() -> cpus.flatMap(count -> megabytesPerCpu.map(each -> each * count)));
  }

  /** These options as a status shows them. */
  static JobStatus.Request describe(
      SbatchOptions options, @Nullable String note, @Nullable String warning) {
    GivenSize size = of(options);
    return new JobStatus.Request(
        size.cpus().map(Long::intValue).orElse(null),
        size.totalMegabytes().map(all -> all == 0 ? "all" : Megabytes.format(all)).orElse(null),
        size.gpus(),
        options.get("time").orElse(null),
        note,
        warning);
  }

  private static Optional<Long> count(SbatchOptions options, String name) {
    return options.get(name).filter(text -> text.matches("[1-9]\\d{0,5}")).map(Long::valueOf);
  }

  private static Optional<Long> memory(SbatchOptions options, String name) {
    return options.get(name).flatMap(Megabytes::parse);
  }
}
