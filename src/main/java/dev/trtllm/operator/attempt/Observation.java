package dev.trtllm.operator.attempt;

import dev.trtllm.operator.slurm.JobUsage;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What is known of one attempt. It holds nothing that changes merely because time passes.
 *
 * @param id the job in the attempt's receipt
 * @param job null until Slurm has shown the job to this tracker
 * @param silentSince when a followed log last grew, once that is long ago
 * @param amended the amendments that Slurm has answered
 * @param refusals Slurm's words on those of them that it refused, by field
 * @param rejection why Slurm would not have taken the job, had it not been submitted held
 * @param outcome set once, when the attempt is over
 * @param usage follows some seconds after the outcome, where there is accounting
 */
public record Observation(
    @Nullable String id,
    @Nullable Job job,
    @Nullable Obstacle obstacle,
    LogReader.Progress progress,
    @Nullable Instant silentSince,
    Map<String, String> amended,
    Map<String, String> refusals,
    @Nullable String rejection,
    @Nullable Outcome outcome,
    @Nullable Usage usage) {
  public static final Observation NOTHING =
      new Observation(
          null, null, null, LogReader.Progress.NONE, null, Map.of(), Map.of(), null, null, null);

  public Observation withUsage(Usage used) {
    return new Observation(
        id, job, obstacle, progress, silentSince, amended, refusals, rejection, outcome, used);
  }

  /**
   * The job as Slurm shows it. Times are by the cluster's clock.
   *
   * @param waiting whether no part of it is on a node now
   * @param reason why it waits; {@link #HELD_BY_US} when that is our doing
   * @param logs the watched logs, with all that is known filled in
   */
  public record Job(
      String state,
      boolean waiting,
      String reason,
      String nodes,
      int restarts,
      @Nullable Instant submitTime,
      @Nullable Instant startTime,
      @Nullable Instant estimatedStartTime,
      @Nullable Instant endTime,
      List<String> logs,
      @Nullable Tasks tasks) {
    public static final String HELD_BY_US = "Held";

    /** Slurm's reason for a job that no node of its partition can run. */
    public static final String FITS_NO_NODE = "BadConstraints";
  }

  /**
   * An array's tasks.
   *
   * @param interrupted those of the failed that a node failure or preemption ended
   */
  public record Tasks(
      int total, int pending, int running, int succeeded, Indices failed, Indices interrupted) {}

  /** Why an attempt is not moving, though it has not failed. */
  public record Obstacle(Kind kind, String detail) {
    /** The kinds of obstacle. */
    public enum Kind {
      JOB_LIMIT,
      SUBMIT_DEFERRED,
      SUBMIT_UNCONFIRMED,
      SUBMIT_REFUSED,
      RELEASE_REFUSED,
      CANCEL_REFUSED,
      CANNOT_WRITE,
      CANNOT_READ,
      OTHER_CLUSTER,
      AWAITING_EVIDENCE
    }
  }

  /** What a finished job used. */
  public record Usage(
      @Nullable Long peakMemoryBytes,
      @Nullable Integer memoryEfficiencyPercent,
      @Nullable Integer cpuEfficiencyPercent,
      long gpuSeconds,
      @Nullable Integer gpuUtilizationPercent,
      @Nullable Long cpus,
      @Nullable Long memoryBytes,
      long tasks) {
    public static Usage of(JobUsage used) {
      long peak = used.peakMemoryBytes();
      JobUsage.Allocation given = used.allocation();
      return new Usage(
          peak > 0 ? peak : null,
          peak > 0
              ? percent((double) used.stepMemoryBytes(), given.memoryBytes() * given.nodes())
              : null,
          percent(used.cpuSeconds(), used.allocatedCpuSeconds()),
          used.gpuSeconds(),
          used.gpuUtilizationPercent(),
          given.cpus() > 0 ? given.cpus() : null,
          given.memoryBytes() > 0 ? given.memoryBytes() : null,
          given.tasks());
    }

    private static @Nullable Integer percent(double part, long whole) {
      return whole > 0 ? (int) Math.round(100 * part / whole) : null;
    }
  }
}
