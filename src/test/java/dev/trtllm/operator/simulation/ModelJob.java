package dev.trtllm.operator.simulation;

import dev.trtllm.operator.slurm.JobRow;
import java.time.Instant;
import java.util.Set;

/** One job of the model, or one task of an array, with the truth about it. */
final class ModelJob {
  final String id;
  final String script;

  /** Shared by the tasks of one sbatch. Unlike an id, it is never used again. */
  final int submission;

  final Integer task;
  String state = "PENDING";
  boolean held;
  boolean heldByPerson;

  /** Why the site keeps it waiting, in Slurm's words. */
  String siteReason = "Priority";

  boolean started;
  boolean exitedWithZero;
  int exitCode;
  int restarts;
  Instant submitTime;
  Instant startTime;
  Instant endTime;

  ModelJob(String id, String script, int submission, Integer task, boolean held, Instant now) {
    this.id = id;
    this.script = script;
    this.submission = submission;
    this.task = task;
    this.held = held;
    this.submitTime = now;
  }

  String directory() {
    return script.substring(0, script.lastIndexOf('/'));
  }

  /** The step's name, in lower case. */
  String step() {
    String name = directory().substring(directory().lastIndexOf('/') + 1);
    return name.substring(0, Math.max(0, name.indexOf('-')));
  }

  /** A job can do all its work and be lost in the moment before Slurm records that. */
  boolean didItsWork() {
    return state.equals("COMPLETED") || (state.equals("LOST") && exitedWithZero);
  }

  boolean isOurs() {
    return script.startsWith(ModelFiles.ROOT + "/");
  }

  boolean isLive() {
    return Set.of("PENDING", "RUNNING", "COMPLETING").contains(state);
  }

  JobRow row(String command) {
    String reason = !state.equals("PENDING") ? "None" : held ? "JobHeldUser" : siteReason;
    return new JobRow(
        id,
        task == null ? null : task.toString(),
        id,
        state,
        reason,
        command,
        startTime == null ? "" : "node1",
        submitTime,
        startTime,
        endTime,
        exitCode,
        restarts);
  }

  @Override
  public String toString() {
    return "job "
        + id
        + (task == null ? "" : "_" + task)
        + " of "
        + script
        + " ("
        + state
        + (held ? ", held" : "")
        + ")";
  }
}
