package dev.trtllm.operator.sizing;

import dev.trtllm.operator.run.TimeLimit;
import dev.trtllm.operator.step.SbatchOptions;
import dev.trtllm.operator.text.Megabytes;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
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
    List<String> sentences = new ArrayList<>();
    if (chosen.has("gres") && (work.compiles() || all.gpus() > 0)) {
      sentences.add(
          all.gpus() == 0
              ? "It asks for no GPU, as it can have none here."
              : all.gpus() == work.gpus()
                  ? "It asks for the default of "
                      + work.gpus()
                      + " GPUs, though a compile needs none."
                  : all.gpus() == limits.minGpus()
                      ? "The QoS demands a GPU."
                      : "It asks for as many GPUs as it can have here.");
    }
    String ours =
        Stream.of(chosen.has("cpus-per-task") ? "CPUs" : "", chosen.has("mem") ? "memory" : "")
            .filter(word -> !word.isEmpty())
            .collect(Collectors.joining(" and "));
    if (cuts > 0) {
      sentences.add("Slurm refused a larger request.");
    } else if (node != null && !ours.isEmpty()) {
      sentences.add(
          limits.nodes().isEmpty()
              ? "Slurm does not show the partition's nodes, so the operator guessed the "
                  + ours
                  + "."
              : "The operator chose the %s for a node of %s with %d CPUs%s: %s."
                  .formatted(
                      ours,
                      limits.place(),
                      node.cpus(),
                      node.countsMemory() ? " and " + Megabytes.format(node.megabytes()) : "",
                      share.why()));
    }
    if (work.compiles() && !ours.isEmpty()) {
      sentences.add("Each compiler needs 6 GiB, and " + workers + " will run.");
    }
    Optional<Duration> time = chosen.get("time").flatMap(TimeLimit::parse);
    if (time.isPresent()) {
      sentences.add(
          time.get().equals(limits.time())
              ? "The time limit is the longest that is allowed here."
              : time.get().compareTo(work.time()) > 0
                  ? "The time limit is longer than usual, so that the work fits."
                  : "The time limit is the default.");
    }
    return sentences.isEmpty()
        ? "The operator chose nothing, because all of it is set."
        : String.join(" ", sentences);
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
