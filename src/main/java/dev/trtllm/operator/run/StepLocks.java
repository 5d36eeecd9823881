package dev.trtllm.operator.run;

import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.RunStatus;
import java.util.Objects;
import java.util.Optional;

/** Which lock a run holds. */
final class StepLocks {
  private StepLocks() {}

  /** A job that waits for a person keeps no other run waiting, unless two at once would do harm. */
  static Optional<String> held(Step step, JobStatus job, RunStatus status) {
    boolean stuck =
        Replacement.isMarked(job)
            || (job.startTime() == null
                && (status.needsPerson()
                    || Objects.equals(status.reason(), StatusMessages.HELD.reason())));
    return step.lock(job)
        .filter(lock -> !(stuck && lock.savesWorkOnly()))
        .map(lock -> key(job, lock));
  }

  /** The lock that the job needs, if it is not this run's turn on it. */
  static Optional<Step.Lock> awaited(Step step, JobStatus job, Facts facts) {
    return step.lock(job)
        .filter(lock -> !new Facts.Turn(key(job, lock), true).equals(facts.turn()));
  }

  static String key(JobStatus job, Step.Lock lock) {
    return job.cluster() + ":" + lock.key();
  }
}
