package dev.trtllm.operator.controller;

import static java.util.Objects.requireNonNullElse;

import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.Phase;
import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.api.SlurmClusterStatus;
import dev.trtllm.operator.controller.Events.Notice;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

/** The Events that a change of a status is worth. */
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
    if (after.filesRemovedTime() != null && before.filesRemovedTime() == null) {
      notices.add(
          new Notice(false, "FilesRemoved", "Its files have been removed from the cluster."));
    }
    return notices;
  }

  /** Those about a cluster's channels, links and removals. */
  static List<Notice> between(SlurmClusterStatus before, SlurmClusterStatus after) {
    List<Notice> notices = new ArrayList<>();
    for (SlurmClusterStatus.Channel channel : after.channels()) {
      if (!before
          .channel(channel.name())
          .map(SlurmClusterStatus.Channel::build)
          .equals(Optional.ofNullable(channel.build()))) {
        notices.add(
            new Notice(
                channel.build() == null,
                "ChannelMoved",
                "Channel %s now has %s."
                    .formatted(
                        channel.name(),
                        channel.build() == null ? "no build" : "build " + channel.build())));
      }
    }
    SlurmClusterStatus.Links links = after.links();
    if (links != null && links.message() != null && !links.equals(before.links())) {
      notices.add(new Notice(true, "FilesNotServed", links.message()));
    }
    SlurmClusterStatus.Removal removal = after.removal();
    if (removal != null && !removal.equals(before.removal())) {
      notices.add(
          removal.problem() == null
              ? new Notice(false, "FilesRemoved", removal.message())
              : new Notice(true, "RemovalFailed", removal.message() + " " + removal.problem()));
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
