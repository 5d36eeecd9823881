package dev.trtllm.operator.tracker;

import dev.trtllm.operator.attempt.Outcome;
import dev.trtllm.operator.remote.WorkDir;
import dev.trtllm.operator.slurm.JobRow;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * How one task ended.
 *
 * @param row Slurm's record of it, if the evidence came from Slurm
 */
record TaskResult(String state, @Nullable Integer exitCode, @Nullable JobRow row) {
  private static final TaskResult UNKNOWN = new TaskResult(Outcome.UNKNOWN, null, null);

  /** Whether accounting could be asked. */
  enum Accounting {
    ANSWERED,
    UNAVAILABLE,
    DISABLED
  }

  static TaskResult of(JobRow row) {
    return new TaskResult(row.state(), row.exitCode(), row);
  }

  /**
   * Weighs the evidence on a task that has left the queue. Empty means "cannot tell yet".
   *
   * @param history accounting's records of this task, oldest first
   * @param start the task's own latest record
   * @param waitedOut whether late files and late accounting have had their time
   */
  static Optional<TaskResult> ofAbsent(
      Accounting accounting,
      List<JobRow> history,
      WorkDir.@Nullable Start start,
      boolean waitedOut) {
    JobRow last = history.isEmpty() ? null : history.get(history.size() - 1);
    TaskResult recorded = last != null && last.hasEnded() ? of(last) : null;
    // These two may describe one start only, with the record of the next still on its way.
    if (recorded != null && !recorded.interrupted()) {
      return Optional.of(withOwnExitCode(recorded, start));
    }
    TaskResult own = own(start);
    if (own != null && accounting == Accounting.DISABLED) {
      return Optional.of(own);
    }
    if (!waitedOut) {
      return Optional.empty();
    }
    if (recorded != null && (start == null || start.restart() < history.size())) {
      return Optional.of(recorded);
    }
    if (own != null) {
      return Optional.of(own);
    }
    return accounting == Accounting.UNAVAILABLE ? Optional.empty() : Optional.of(UNKNOWN);
  }

  /** Before 25.11, sacct takes 128 off an exit code. */
  private static TaskResult withOwnExitCode(TaskResult recorded, WorkDir.@Nullable Start start) {
    TaskResult own = own(start);
    return own != null && own.state.equals(recorded.state)
        ? new TaskResult(recorded.state, own.exitCode, recorded.row)
        : recorded;
  }

  private static @Nullable TaskResult own(WorkDir.@Nullable Start start) {
    Integer exitCode = start == null || start.terminated() ? null : start.exitCode();
    return exitCode == null
        ? null
        : new TaskResult(exitCode == 0 ? "COMPLETED" : "FAILED", exitCode, null);
  }

  boolean completed() {
    return state.equals("COMPLETED");
  }

  boolean interrupted() {
    return Outcome.INTERRUPTED.contains(state);
  }

  /** Orders an array's tasks: the lowest rank says most about why the array failed. */
  int rank() {
    return completed() ? 3 : state.equals("CANCELLED") ? 2 : interrupted() ? 1 : 0;
  }

  /** Whether it got as far as opening its log. */
  boolean hasLog() {
    return row == null
        ? exitCode != null
        : !row.nodes().isEmpty() && row.exitCode() != Outcome.NO_LOG && !interrupted();
  }
}
