package dev.trtllm.operator.sizing;

import dev.trtllm.operator.run.TimeLimit;
import dev.trtllm.operator.step.SbatchOptions;
import dev.trtllm.operator.text.Megabytes;
import java.time.Duration;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Says why a job has its size, and whether that looks too small.
 *
 * @param workers how many will run at once
 */
record SizeMessages(
    Workload work,
    SbatchOptions chosen,
    SbatchOptions all,
    Capacity limits,
    NodeShare share,
    long workers) {
  /** The least that a full build has been reported to take. */
  private static final int LEAST_CPU_HOURS = 12;

  private static final int FEWEST_COMPILERS = 4;

  String note(Capacity.@Nullable Node node, int cuts) {
    String note =
        Stream.of(
                gpus(), cuts > 0 ? "Slurm refused a larger request." : cpusAndMemory(node), time())
            .filter(sentence -> !sentence.isEmpty())
            .collect(Collectors.joining(" "));
    return !note.isEmpty()
        ? note
        : chosen.words().isEmpty()
            ? "The operator chose nothing, because all of it is set."
            : "What is not set has its default.";
  }

  private String gpus() {
    if (!chosen.has("gres") || (all.gpus() == 0 && !work.compiles())) {
      return "";
    }
    if (all.gpus() == work.gpus()) {
      return work.compiles()
          ? "The GPUs are the default, though a compile needs none."
          : "The GPU is the default, since the package loads its driver.";
    }
    return all.gpus() == 0
        ? "It can have no GPU here."
        : all.gpus() == limits.minGpus()
            ? "The QoS demands a GPU."
            : "It can have no more GPUs here.";
  }

  private String cpusAndMemory(Capacity.@Nullable Node node) {
    if (node == null || !(chosen.has("cpus-per-task") || chosen.has("mem"))) {
      return "";
    }
    if (limits.nodes().isEmpty()) {
      return "Slurm does not show the partition's nodes, so the size is a guess.";
    }
    long count = work.compiles() ? share.workers(work) : share.cpus();
    return "On a node of %s, with %d CPUs%s, %s %d %s%s%s."
        .formatted(
            limits.place(),
            node.cpus(),
            node.countsMemory() ? " and " + Megabytes.format(node.megabytes()) : "",
            share.why(),
            count,
            work.compiles() ? "compiler" : "CPU",
            count == 1 ? "" : "s",
            work.compiles() ? " of 6 GiB" : "");
  }

  private String time() {
    Duration time = chosen.get("time").flatMap(TimeLimit::parse).orElse(Duration.ZERO);
    return time.equals(limits.time())
        ? "No longer time is allowed here."
        : time.compareTo(work.time()) > 0
            ? "The time limit is above the default of 2 hours, so that the work fits."
            : "";
  }

  @Nullable String warning() {
    if (!work.compiles()) {
      return null;
    }
    long running = Math.min(workers, share.cpus());
    long minutes =
        all.get("time")
            .flatMap(TimeLimit::parse)
            .map(Duration::toMinutes)
            .orElse(Capacity.UNLIMITED);
    if (running * minutes < LEAST_CPU_HOURS * 60 || running < FEWEST_COMPILERS) {
      return "This request looks too small: it runs %s for %s, and a full build takes %d to %d CPU-hours unless the cache has most of it. %s"
          .formatted(
              running == 1 ? "1 compiler" : running + " compilers",
              all.get("time").orElse(""),
              LEAST_CPU_HOURS,
              work.cpuHours(),
              chosen.has("cpus-per-task")
                      && chosen.has("mem")
                      && chosen.has("gres")
                      && chosen.has("time")
                  ? "Set slurm.partition or slurm.qos to one that allows more."
                  : "Raise the CPUs, memory, GPUs or time that are set, or leave them to the"
                      + " operator.");
    }
    return share.megabytes() / workers < work.megabytesPerWorker()
        ? "This request looks too small: each compiler can need 6 GiB, and %d would share %s. Raise slurm.memory, or lower build.compileJobs."
            .formatted(workers, Megabytes.format(share.megabytes()))
        : null;
  }
}
