package dev.trtllm.operator.controller;

import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.jobs.JobTracker;
import dev.trtllm.operator.jobs.Survey;
import dev.trtllm.operator.jobs.Wish;
import dev.trtllm.operator.run.Decision;
import dev.trtllm.operator.run.Halt;

/**
 * Passes a decision on to the tracker. All of it is repeated at each reconcile, and is harmless
 * twice.
 */
public final class Instructions {
  private Instructions() {}

  /** Call only once the decision's status is stored. {@code wake} runs when there is news. */
  public static void give(Decision decision, JobTracker tracker, String run, Runnable wake) {
    RunStatus status = decision.status();
    status.jobs().stream()
        .filter(job -> job.hasEnded() || status.hasFinished())
        .forEach(job -> tracker.forget(job.directory()));
    Wish wish = decision.wish();
    if (wish != null) {
      tracker.want(wish, wake);
    }
    Survey survey = decision.survey();
    if (survey != null) {
      tracker.survey(run, survey, wake);
    } else if ((wish == null || wish.request() == null)
        && !Halt.SECRET_MISSING.equals(status.reason())) {
      // The next decision looks afresh; but one that only polls for a Secret need not.
      tracker.discardFindings(run);
    }
  }
}
