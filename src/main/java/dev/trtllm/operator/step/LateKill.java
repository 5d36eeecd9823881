package dev.trtllm.operator.step;

import static java.util.Objects.requireNonNullElse;

import dev.trtllm.operator.attempt.Outcome;
import java.util.Objects;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/**
 * When a failed node returns quickly, Slurm's order to kill the job's lost start can hit its next
 * one, at any point from the task prolog on. Slurm then records an ordinary failure, with whatever
 * code the interrupted program chose. The log shows the order, but holds earlier starts too.
 */
final class LateKill {
  private static final int SIGTERM = 128 + 15;
  private static final Pattern ORDER =
      Pattern.compile("CANCELLED AT \\S+ DUE TO (NODE FAILURE|JOB REQUEUE|PREEMPTION)");

  /** What job.sh writes before it runs anything, in every start but the first. */
  private static final Pattern RESTART =
      Pattern.compile("trtllm-operator: restart \\d+ of this job begins");

  private LateKill() {}

  /** The state that the job would have had, had Slurm known what ended it. */
  static String state(Outcome outcome) {
    String log = requireNonNullElse(outcome.tail(), "");
    return ORDER
        .matcher(log)
        .results()
        .reduce((earlier, later) -> later)
        .filter(order -> outcome.state().equals("FAILED") && hitLastStart(order, log, outcome))
        .map(order -> order.group(1).equals("PREEMPTION") ? "PREEMPTED" : "NODE_FAIL")
        .orElse(outcome.state());
  }

  private static boolean hitLastStart(MatchResult order, String log, Outcome outcome) {
    boolean diedOfSigterm = Objects.equals(outcome.exitCode(), SIGTERM);
    // The signal follows the line in the log, and job.sh can begin between the two.
    if (outcome.terminated() || (diedOfSigterm && !outcome.reported())) {
      return true;
    }
    if (RESTART.matcher(log.substring(order.end())).find()) {
      return false;
    }
    // Either job.sh never ran, or the signal reached its children and it ended before its own came.
    // The job.sh of the first release marks no restart, so a missing mark alone proves nothing.
    return !outcome.reported()
        || diedOfSigterm
        || RESTART.matcher(log.substring(0, order.start())).find();
  }
}
