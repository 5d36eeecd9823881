package dev.trtllm.operator.slurm;

import java.time.Instant;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A line of squeue or sacct. Times are by the cluster's clock.
 *
 * @param tasks the indices that this row stands for, if the job is an array
 * @param taskJobId an array task's own id, which {@code %j} stands for
 * @param command the script's path; from sacct, an end of the sbatch line that has it
 * @param startTime an estimate while the job is pending
 * @param exitCode the script's, or 128 plus the signal that ended it
 */
public record JobRow(
    String id,
    @Nullable String tasks,
    String taskJobId,
    String state,
    String reason,
    String command,
    String nodes,
    @Nullable Instant submitTime,
    @Nullable Instant startTime,
    @Nullable Instant endTime,
    int exitCode,
    int restarts) {
  private static final Set<String> FINAL =
      Set.of(
          "COMPLETED",
          "FAILED",
          "CANCELLED",
          "TIMEOUT",
          "DEADLINE",
          "OUT_OF_MEMORY",
          "BOOT_FAIL",
          "NODE_FAIL",
          "PREEMPTED");
  private static final Set<String> WAITING =
      Set.of(
          "PENDING",
          "REQUEUED",
          "REQUEUE_FED",
          "REQUEUE_HOLD",
          "SPECIAL_EXIT",
          "RESV_DEL_HOLD",
          "EXPEDITING");

  /** An unknown state is not final: giving a live job up is the worse mistake. */
  public boolean hasEnded() {
    return FINAL.contains(state);
  }

  public boolean isWaiting() {
    return WAITING.contains(state);
  }

  /** Held as {@code sbatch --hold} leaves a job. */
  public boolean isHeldByUser() {
    return state.equals("PENDING") && reason.equals("JobHeldUser");
  }

  /**
   * Whether this is a job of that script. Its path is the one identity that Slurm keeps as given.
   */
  public boolean runs(String script) {
    return command.equals(script) || command.endsWith(" " + script);
  }
}
