package dev.trtllm.operator.sizing;

import java.time.Duration;

/**
 * What a kind of job needs. A worker is one busy process, such as a compiler.
 *
 * @param usualWorkers how many are worth having whatever the job's share of a node
 * @param mostWorkers how many it takes where no GPUs set its share
 * @param gpus how many it asks for where the nodes have them
 * @param cpuHours the most work that it is expected to be; 0 if {@code time} always does
 * @param safeTime the time limit to fall back to when Slurm refuses a longer one
 */
public record Workload(
    int usualWorkers,
    int mostWorkers,
    long megabytesPerWorker,
    int gpus,
    int cpuHours,
    Duration time,
    Duration safeTime) {
  private static final Duration ONE_HOUR = Duration.ofHours(1);
  private static final Duration TWO_HOURS = Duration.ofHours(2);

  /**
   * Upstream's own CI gives 8 compilers 48 GiB. Public reports put a build at 12 to 30 CPU-hours.
   */
  public static final Workload COMPILE = new Workload(8, 64, 6 << 10, 4, 30, TWO_HOURS, TWO_HOURS);

  /** Unpacks and compresses an image of 30 GB, or configures a build. */
  public static final Workload IMPORT = new Workload(8, 8, 4 << 10, 0, 0, TWO_HOURS, ONE_HOUR);

  /** Indexes and checks out a repository of several GB. */
  public static final Workload FETCH = new Workload(2, 2, 4 << 10, 0, 0, TWO_HOURS, ONE_HOUR);

  /** Copies a wheel. The short time lets Slurm fit it between other jobs. */
  public static final Workload REPACK =
      new Workload(2, 2, 2 << 10, 0, 0, Duration.ofMinutes(30), Duration.ofMinutes(30));

  /** Reads one file. */
  public static final Workload CHECKSUM = new Workload(1, 1, 1 << 10, 0, 0, ONE_HOUR, ONE_HOUR);

  /** Runs pip, and imports a package that loads PyTorch and CUDA. */
  public static final Workload INSTALL = new Workload(2, 2, 4 << 10, 1, 0, ONE_HOUR, ONE_HOUR);

  public Workload withoutGpus() {
    return new Workload(usualWorkers, mostWorkers, megabytesPerWorker, 0, cpuHours, time, safeTime);
  }

  /** The same as {@link #INSTALL}, but without a GPU. */
  public static final Workload REPACK_AND_INSTALL =
      new Workload(2, 2, 4 << 10, 0, 0, ONE_HOUR, ONE_HOUR);

  boolean compiles() {
    return cpuHours > 0;
  }
}
