package dev.trtllm.operator.tracker;

import static java.util.Objects.requireNonNull;

import dev.trtllm.operator.attempt.DesiredAttempt.Goal;
import dev.trtllm.operator.attempt.Observation;
import dev.trtllm.operator.slurm.Slurm;
import dev.trtllm.operator.slurm.Submission;
import dev.trtllm.operator.slurm.Submission.Verdict;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.WeakHashMap;

/**
 * Asks {@code sbatch --test-only} about a job that is in trouble, and never about a healthy one.
 * Only the submitting thread uses this.
 */
final class SubmitTests {
  private final Attempts attempts;

  /** What each job was submitted with, until it has been tested. */
  private final Map<Attempt, Slurm.Batch> untested = new WeakHashMap<>();

  SubmitTests(Attempts attempts) {
    this.attempts = attempts;
  }

  void accepted(Attempt attempt, Slurm.Batch batch) {
    untested.put(attempt, batch);
  }

  /**
   * Whether a refusal is of the job's size, which no wait will change. A limit on the number of
   * jobs refuses the smallest job too, and if it has just lifted, it lets this one pass.
   */
  static boolean isTooLarge(Slurm slurm, Slurm.Batch batch) throws IOException {
    return slurm.test(batch.smallest()).verdict() == Verdict.ACCEPTED
        && slurm.test(batch).verdict() == Verdict.REFUSED;
  }

  /**
   * Slurm does not check whether a held job fits any node. Tests one job that has turned out not
   * to, and says whether there was one.
   */
  boolean testOneThatFitsNoNode(ClusterClient cluster) throws IOException {
    List<Attempt> suspects =
        attempts.on(
            cluster,
            a ->
                a.isLive()
                    && a.wants(Goal.RUN)
                    && a.tasks.any(row -> row.reason().equals(Observation.Job.FITS_NO_NODE))
                    && untested.containsKey(a));
    if (suspects.isEmpty()) {
      return false;
    }
    Attempt attempt = suspects.get(0);
    Submission answer =
        cluster.slurm().test(requireNonNull(untested.get(attempt)).fromScriptDirectory());
    untested.remove(attempt);
    if (answer.verdict() == Verdict.REJECTED) {
      attempts.update(List.of(attempt), a -> a.foundUnacceptable(answer.text()));
    }
    return true;
  }
}
