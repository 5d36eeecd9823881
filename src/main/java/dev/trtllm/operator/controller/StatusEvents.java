package dev.trtllm.operator.controller;

import static java.util.Objects.requireNonNullElse;

import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.Phase;
import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.controller.Events.Notice;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

/** The Events that a change of a run's status is worth. */
final class StatusEvents {
  /** These last a moment, and the Event that follows says more. */
  private static final Set<String> PASSING =
      Set.of("Submitting", "Queued", "Preparing", "Connecting");

  private StatusEvents() {}

  static List<Notice> between(RunStatus before, RunStatus after) {
    List<Notice> notices = new ArrayList<>();
    after.jobChangesSince(before).forEach(job -> ofJob(job.before(), job.after(), notices));
    Phase phase = after.phase();
    String reason = requireNonNullElse(after.reason(), String.valueOf(phase));
    if ((phase != before.phase() || !Objects.equals(after.reason(), before.reason()))
        && !PASSING.contains(reason)) {
      notices.add(
          new Notice(
              phase == Phase.FAILED || after.needsPerson(),
              reason,
              requireNonNullElse(after.message(), reason)));
    }
    return notices;
  }

  private static void ofJob(Optional<JobStatus> before, JobStatus job, List<Notice> notices) {
    if (before.isEmpty() && job.attempt() > 1 && job.note() != null) {
      notices.add(new Notice(true, "Retrying", job.note()));
    }
    String warning = job.warning();
    if (before.isEmpty() && warning != null) {
      notices.add(new Notice(true, "RequestTooSmall", warning));
    }
    if (job.id() != null && before.map(JobStatus::id).isEmpty()) {
      notices.add(
          new Notice(
              false,
              "Submitted",
              "Submitted the " + job.step() + " step as job " + job.id() + "."));
    }
    if (job.refusal() != null
        && !before.map(JobStatus::refusal).equals(Optional.of(job.refusal()))) {
      notices.add(new Notice(true, "EditRefused", "Slurm refused " + job.refusal() + "."));
    }
  }
}
