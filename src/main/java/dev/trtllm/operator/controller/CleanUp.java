package dev.trtllm.operator.controller;

import static java.util.Objects.requireNonNullElse;

import dev.trtllm.operator.api.FailureReason;
import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.attempt.EndedAttempt;
import dev.trtllm.operator.run.ClusterFacts;
import dev.trtllm.operator.run.Plan;
import dev.trtllm.operator.tracker.JobTracker;
import dev.trtllm.operator.tracker.SecretsRemoval;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What is still owed to a run's ended jobs. The finalizer is the record that secrets may be left,
 * and an ended job without usage the record that this is owed. So a restart loses neither, and a
 * run that is done costs nothing.
 */
public final class CleanUp {
  /** After longer than this, the job's id may be another's. */
  private static final Duration USAGE_WINDOW = Duration.ofDays(1);

  private CleanUp() {}

  /** Call only once the status is stored. */
  public static SecretsRemoval request(
      RunStatus status,
      @Nullable Plan plan,
      boolean hasFinalizer,
      JobTracker tracker,
      Instant now,
      Runnable wake) {
    // An abandoned run cannot wait for its cluster, so each process repeats its removal.
    boolean secrets = (hasFinalizer || wasAbandoned(status)) && mayHaveSecrets(status, plan);
    SecretsRemoval worst = SecretsRemoval.DONE;
    for (JobStatus job : status.jobs()) {
      boolean usage = lacksUsage(job, now);
      if ((secrets || usage) && (job.hasEnded() || status.hasFinished())) {
        EndedAttempt ended =
            new EndedAttempt(job.directory(), job.cluster(), job.id(), secrets, usage);
        SecretsRemoval removal = tracker.cleanUp(ended, wake);
        worst = secrets ? Collections.max(List.of(worst, removal)) : worst;
      }
    }
    return worst;
  }

  /** Whether a finished run keeps its finalizer. A deletion waits only for what can be done. */
  public static boolean keepsFinalizer(
      RunStatus status, SecretsRemoval removal, boolean deleting, ClusterFacts cluster) {
    boolean hopeless =
        removal == SecretsRemoval.FAILING || (cluster.trouble() != null && !cluster.watching());
    return removal != SecretsRemoval.DONE
        && cluster.settings() != null
        && !(hopeless && (deleting || wasAbandoned(status)));
  }

  static boolean mayHaveSecrets(RunStatus status, @Nullable Plan plan) {
    return plan != null && !status.jobs().isEmpty() && !plan.secretNames().isEmpty();
  }

  private static boolean wasAbandoned(RunStatus status) {
    return FailureReason.ABANDONED.toString().equals(status.reason());
  }

  private static boolean lacksUsage(JobStatus job, Instant now) {
    Instant start = job.startTime();
    return job.hasEnded()
        && job.usage() == null
        && job.id() != null
        && start != null
        && requireNonNullElse(job.endTime(), start).plus(USAGE_WINDOW).isAfter(now);
  }
}
