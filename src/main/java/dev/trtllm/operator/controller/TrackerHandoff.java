package dev.trtllm.operator.controller;

import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.attempt.DesiredAttempt;
import dev.trtllm.operator.attempt.FileCheck;
import dev.trtllm.operator.run.Decision;
import dev.trtllm.operator.tracker.JobTracker;

/**
 * Passes a decision on to the tracker. All of it is repeated at each reconcile, and is harmless
 * twice.
 */
public final class TrackerHandoff {
  private TrackerHandoff() {}

  /** Call only once the decision's status is stored. {@code wake} runs when there is news. */
  public static void give(Decision decision, JobTracker tracker, String run, Runnable wake) {
    RunStatus status = decision.status();
    status.jobs().stream()
        .filter(job -> job.hasEnded() || status.hasFinished())
        .forEach(job -> tracker.forget(job.directory()));
    DesiredAttempt desired = decision.desired();
    if (desired != null) {
      tracker.want(desired, wake);
    }
    FileCheck fileCheck = decision.fileCheck();
    if (fileCheck != null) {
      tracker.fileCheck(run, fileCheck, wake);
    } else if ((desired == null || desired.request() == null) && !decision.pollsForSecret()) {
      // The next decision looks afresh; but one that only polls for a Secret need not.
      tracker.discardFindings(run);
    }
  }
}
