package dev.trtllm.operator.attempt;

import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * How an attempt ended. For an array that did not succeed, it is how its first failed task ended.
 *
 * @param state Slurm's word, or one of the three here
 * @param exitCode 128 plus the signal's number if a signal ended the script
 * @param detail Slurm's words on a rejection; else its reason for the end, if any
 * @param outputs what the job reported
 * @param reported whether the job's own record of its end was found, so that outputs are complete
 * @param terminated whether that record says that this start was sent SIGTERM
 * @param tail the end of a failed job's log; null if there is no log
 */
public record Outcome(
    String state,
    @Nullable Integer exitCode,
    String detail,
    Map<String, String> outputs,
    boolean reported,
    boolean terminated,
    List<LogReader.Clue> clues,
    @Nullable String tail) {
  /** sbatch refused the job. */
  public static final String REJECTED = "REJECTED";

  /** Cancelled before it had a job. */
  public static final String WITHDRAWN = "WITHDRAWN";

  /** Slurm has forgotten the job, and it left no record of its end. */
  public static final String UNKNOWN = "UNKNOWN";

  /** Slurm's states for a job that the cluster ended through no fault of the job's own. */
  public static final Set<String> INTERRUPTED = Set.of("NODE_FAIL", "BOOT_FAIL", "PREEMPTED");

  /** The exit code of a job whose log could not be opened, which Slurm reports as signal 53. */
  public static final int NO_LOG = 128 + 53;

  public static Outcome withoutJob(String state, String detail) {
    return new Outcome(state, null, detail, Map.of(), false, false, List.of(), null);
  }

  public boolean completed() {
    return state.equals("COMPLETED");
  }
}
