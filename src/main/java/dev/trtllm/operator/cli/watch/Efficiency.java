package dev.trtllm.operator.cli.watch;

import static java.util.Objects.requireNonNullElse;

import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.api.StepName;
import dev.trtllm.operator.cli.core.TextFormat;
import dev.trtllm.operator.text.Megabytes;
import java.time.Duration;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** How much of its allocation a job used, and the smaller request that would have done. */
record Efficiency(JobStatus job, JobStatus.Usage usage) {
  /** Room for a run that needs more than this one did. */
  private static final double HEADROOM = 1.5;

  private static final long GIB = 1L << 30;

  /** Slurm usually samples memory every 30 seconds. */
  private static final Duration WELL_SAMPLED = Duration.ofMinutes(2);

  /** Of the last job that did the run's own work. Empty until accounting has its figures. */
  static Optional<Efficiency> of(RunStatus status) {
    return status.jobs().stream()
        .filter(JobStatus::doesMainStep)
        .reduce((earlier, later) -> later)
        .flatMap(job -> Optional.ofNullable(job.usage()).map(usage -> new Efficiency(job, usage)));
  }

  /** Such as "CPU 12% of 8, memory 2% of 64.0 GiB". Empty if nothing was measured. */
  String summary() {
    Long cpus = usage.allocatedCpus();
    Long memory = usage.allocatedMemoryBytes();
    return Stream.of(
            share(
                "CPU",
                usage.cpuEfficiencyPercent(),
                cpus == null ? "" : " of " + cpus + (cpus == 1 ? " CPU" : " CPUs")),
            share(
                "memory",
                usage.memoryEfficiencyPercent(),
                memory == null ? "" : " of " + TextFormat.bytes(memory) + " a node"),
            share("GPU", usage.gpuUtilizationPercent(), ""))
        .flatMap(Optional::stream)
        .collect(Collectors.joining(", "));
  }

  private static Optional<String> share(String what, @Nullable Integer percent, String whole) {
    return Optional.ofNullable(percent).map(known -> what + " " + known + "%" + whole);
  }

  /**
   * The flags of {@code rerun} that ask for less, if half or more would be saved. A job that failed
   * may have stopped before its peak, and one build says little of the next.
   */
  Optional<String> smallerRequest() {
    Long allocated = usage.allocatedMemoryBytes();
    if (!job.succeeded() || !job.step().equals(StepName.RUN.toString())) {
      return Optional.empty();
    }
    Optional<String> cpus = fewerCpus().map(count -> "--cpus " + count);
    // Memory is often granted for each CPU, and must not shrink with them unseen.
    Optional<String> memory =
        lessMemory()
            .or(() -> cpus.flatMap(any -> Optional.ofNullable(allocated)))
            .map(bytes -> "--memory " + Megabytes.format(bytes >> 20));
    return Stream.of(cpus, memory)
        .flatMap(Optional::stream)
        .reduce((one, other) -> one + " " + other);
  }

  boolean wasBrief() {
    return job.runTime().filter(time -> time.compareTo(WELL_SAMPLED) < 0).isPresent();
  }

  private Optional<Long> fewerCpus() {
    Integer percent = usage.cpuEfficiencyPercent();
    Long allocated = usage.allocatedCpus();
    Integer asked = job.request() == null ? null : job.request().cpus();
    if (percent == null || allocated == null || asked == null) {
      return Optional.empty();
    }
    // A script may split the CPUs of one task among the tasks of its own srun.
    long tasks = Math.min(requireNonNullElse(usage.tasks(), 1L), allocated / Math.max(1, asked));
    double busy = allocated * percent / 100.0 / Math.max(1, tasks);
    return Optional.of(Math.max(1, (long) Math.ceil(busy * HEADROOM)))
        .filter(enough -> enough * 2 <= asked);
  }

  private Optional<Long> lessMemory() {
    Integer percent = usage.memoryEfficiencyPercent();
    Long peak = usage.peakMemoryBytes();
    Long allocated = usage.allocatedMemoryBytes();
    if (percent == null || peak == null || allocated == null) {
      return Optional.empty();
    }
    // Several tasks can share a node, and one node's task can need more than the mean.
    double used = Math.max((double) peak, allocated * (percent + 0.5) / 100);
    return Optional.of((long) Math.ceil(used * HEADROOM / GIB) * GIB)
        .filter(enough -> enough * 2 <= allocated);
  }
}
