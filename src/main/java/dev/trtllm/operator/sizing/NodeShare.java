package dev.trtllm.operator.sizing;

import java.util.Optional;

/**
 * The CPUs and memory of a job on one kind of node.
 *
 * @param why what the number of workers follows from, as the words before that number
 */
record NodeShare(long cpus, long megabytes, String why) {
  /**
   * Fills in what {@code given} leaves open.
   *
   * @param wanted how many workers to ask for, if that does not go by the node
   * @param usualGpus whether the GPUs are the operator's choice, and so no sign of a wish to be
   *     small
   */
  static NodeShare of(
      Capacity.Node node,
      Capacity limits,
      Workload work,
      GivenSize given,
      Optional<Long> wanted,
      boolean usualGpus) {
    long each = work.megabytesPerWorker();
    long memory = node.countsMemory() ? node.megabytes() : Capacity.UNLIMITED;
    long mostCpus = Math.min(node.cpus(), limits.cpus());
    long mostMemory = Math.min(memory, limits.megabytes());
    Optional<Long> givenMemory = given.totalMegabytes().map(all -> all == 0 ? memory : all);
    if (given.cpus().isPresent() || given.wholeNode()) {
      long cpus = given.cpus().orElse(node.cpus());
      return new NodeShare(
          cpus,
          givenMemory.orElse(least(cpus * each, mostMemory, cpus * limits.megabytesPerCpu())),
          "the CPUs that are set allow");
    }
    if (givenMemory.isPresent()) {
      long fed = Math.min(givenMemory.get() / each, wanted.orElse(Capacity.UNLIMITED));
      return new NodeShare(
          Math.max(
              1,
              Math.min(
                  mostCpus, Math.max(fed, divideUp(givenMemory.get(), limits.megabytesPerCpu())))),
          givenMemory.get(),
          "the memory that is set allows");
    }

    // Where a CPU comes with little memory, each worker takes several CPUs to get enough.
    long perCpu = Math.max(1, given.megabytesPerCpu().orElse(limits.megabytesPerCpu()));
    long cpusEach = divideUp(each, perCpu);
    long memoryEach = given.megabytesPerCpu().isPresent() ? cpusEach * perCpu : each;
    boolean byGpus = wanted.isEmpty() && given.gpus() > 0;
    long share =
        byGpus
            ? Math.min(
                node.cpus() / cpusEach * given.gpus() / node.gpus(),
                memory / memoryEach * given.gpus() / node.gpus())
            : wanted.orElse(work.mostWorkers() / cpusEach);
    long asked = byGpus && usualGpus ? Math.max(share, work.usualWorkers()) : share;
    long workers = Math.max(1, least(asked, mostCpus / cpusEach, mostMemory / memoryEach));
    long cpus =
        Math.max(
            1,
            least(
                workers * cpusEach,
                mostCpus,
                given.megabytesPerCpu().isPresent() ? mostMemory / perCpu : mostCpus));
    boolean limited = workers < least(asked, node.cpus() / cpusEach, memory / memoryEach);
    return new NodeShare(
        cpus,
        least(workers * memoryEach, mostMemory, cpus * perCpu),
        limited
            ? "the account and QoS allow"
            : workers < asked || (byGpus && given.gpus() == node.gpus())
                ? "there is room for"
                : !byGpus
                    ? "the job can use"
                    : workers > share
                        ? "a build takes at least"
                        : "the share that goes with its GPUs allows");
  }

  /** How many workers have a CPU and their memory. */
  long workers(Workload work) {
    return Math.max(1, Math.min(cpus, megabytes / work.megabytesPerWorker()));
  }

  private static long least(long first, long second, long third) {
    return Math.min(first, Math.min(second, third));
  }

  static long divideUp(long whole, long part) {
    return (whole + part - 1) / part;
  }
}
