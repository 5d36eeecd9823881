package dev.trtllm.operator.run;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.Phase;
import dev.trtllm.operator.attempt.Observation;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Slurm's reasons for a pending job, in plain words. None of them makes us give a job up. */
final class PendingReasons {
  /** Whom a job waits for. */
  private enum Needs {
    PATIENCE,
    PERSON,
    OTHER_SETTINGS
  }

  /**
   * One group of reasons. The first that matches applies.
   *
   * @param word replaces a reason that is free text
   */
  private record Group(Pattern reasons, @Nullable String word, Needs needs, String meaning) {}

  private static final List<Group> GROUPS =
      List.of(
          patience(
              "None|SchedDefer|",
              "Queued",
              "is in the queue, and the scheduler has yet to look at it."),
          patience("Priority", null, "waits behind jobs of higher priority."),
          patience(
              "Resources|Nodes required for job are.*|.*[Tt]opology.*",
              "Resources",
              "waits for nodes to become free."),
          patience(
              "BeginTime",
              null,
              "waits for its earliest start time, which Slurm also sets after a requeue."),
          patience("Dependency", null, "waits for another Slurm job."),
          patience(
              "JobArrayTaskLimit", null, "has as many tasks running as array.maxRunning allows."),
          patience(
              "ReqNodeNotAvail.*",
              "ReqNodeNotAvail",
              "needs nodes that are busy, down or reserved. Before maintenance, a shorter"
                  + " slurm.timeLimit may fit in."),
          patience(
              "NodeDown|PartitionDown|PartitionInactive|FrontEndDown",
              null,
              "waits for the site to bring nodes or the partition back."),
          person(
              "JobHeldUser|job requeued in (held|special exit) state",
              "JobHeldUser",
              "was held in Slurm, not through this resource. Release it with `scontrol release"
                  + " %s`."),
          person("JobHeldAdmin", null, "was held by the site's administrators. Ask them why."),
          person(
              "JobHoldMaxRequeue|.*requeued held",
              "LaunchFailedHeld",
              "failed to launch, and Slurm held it. Try `scontrol release %s`, or ask the site."),
          settings(
              "ReservationDeleted|ReservationInvalid|Reservation \\S+ (was deleted|is invalid)",
              "ReservationInvalid",
              "asks for a reservation that is gone"),
          person("BurstBufferOperation", null, "is held over a burst buffer fault. Ask the site."),
          settings(
              "PartitionTimeLimit|(QOS|Assoc)MaxWallDurationPerJobLimit",
              null,
              "asks for more time than is allowed"),
          settings(
              "Job's QOS not permitted.*|QOSNotAllowed|InvalidQOS",
              "QOSNotAllowed",
              "has a QoS that is not allowed here"),
          settings(
              "Job's account not permitted.*|uid \\d+ not in"
                  + " group.*|AccountNotAllowed|InvalidAccount",
              "AccountNotAllowed",
              "has an account or group that is not allowed here"),
          person(
              "DependencyNeverSatisfied",
              null,
              "depends on a Slurm job that failed, and will never start. Cancel this run, or let it"
                  + " start anyway with `scontrol update JobId=%s Dependency=`."),
          settings(
              "BadConstraints|PartitionNodeLimit|PartitionConfig|MaxMemPerLimit|(QOS|Assoc)Max\\w*Per(Job|Node)\\w*|QOSMin\\w*",
              null,
              "asks for something beyond the limits of its partition, QoS or account"),
          person(
              "(?!.*Run)\\w*Grp\\w*(Minutes|Wall)\\w*",
              null,
              "cannot start, because the account's allocation is used up. Ask the site for more."),
          patience(
              "(Assoc|QOS)\\w*|Max\\w*Per(Account|User)\\w*|AccountingPolicy",
              null,
              "waits for other jobs under the same limit to end. That only needs patience, unless"
                  + " this job alone exceeds the limit."),
          patience(".*", null, "waits in the queue."));

  private PendingReasons() {}

  static StatusSummary explain(String reason, JobStatus job) {
    if (reason.equals(Observation.Job.HELD_BY_US)) {
      return StatusMessages.HELD;
    }
    String id = requireNonNull(job.id());
    Group group = groupOf(reason);
    boolean isWord = reason.matches("[A-Z][A-Za-z0-9]*");
    String word = requireNonNullElse(group.word(), isWord ? reason : "Queued");
    return new StatusSummary(
            Phase.PENDING,
            word,
            "Job " + id + " " + group.meaning().replace("%s", id),
            group.needs() != Needs.PATIENCE)
        .adding(group.needs() == Needs.OTHER_SETTINGS ? remedy(job) : null)
        .adding(isWord || reason.isEmpty() ? null : "Slurm says: " + reason);
  }

  /** Whether the job will never start with the settings that it has. */
  static boolean needsOtherSettings(String reason) {
    return groupOf(reason).needs() == Needs.OTHER_SETTINGS;
  }

  /** How to give a job that has not started other settings. */
  static String remedy(JobStatus job) {
    if (!job.doesMainStep()) {
      return "The %s step takes its settings from the SlurmCluster's transfer block. Correct or set them there, and its job is replaced."
          .formatted(job.step());
    }
    return "Edit slurm.timeLimit or slurm.partition if that will do. "
        + (Replacement.compiles(job)
            ? "If you correct the SlurmCluster's compile block, the job is replaced. "
            : "")
        + "Otherwise delete this resource and apply it again with other settings.";
  }

  private static Group groupOf(String reason) {
    return GROUPS.stream()
        .filter(group -> group.reasons().matcher(reason).matches())
        .findFirst()
        .orElse(GROUPS.get(GROUPS.size() - 1));
  }

  private static Group patience(String reasons, @Nullable String word, String meaning) {
    return new Group(Pattern.compile(reasons), word, Needs.PATIENCE, meaning);
  }

  private static Group person(String reasons, @Nullable String word, String meaning) {
    return new Group(Pattern.compile(reasons), word, Needs.PERSON, meaning);
  }

  private static Group settings(String reasons, @Nullable String word, String meaning) {
    return new Group(
        Pattern.compile(reasons), word, Needs.OTHER_SETTINGS, meaning + ", and will never start.");
  }
}
