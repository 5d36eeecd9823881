package dev.trtllm.operator.simulation;

import dev.trtllm.operator.slurm.JobRow;
import java.time.Instant;
import java.util.Set;

/** One job of the model, with the truth about it. */
final class ModelJob {
  final String id;
  final String script;
  String state = "PENDING";
  boolean held;
  boolean heldByPerson;
  boolean started;
  int exitCode;
  int restarts;
  Instant submitTime;
  Instant startTime;
  Instant endTime;

  ModelJob(String id, String script, boolean held, Instant now) {
    this.id = id;
    this.script = script;
    this.held = held;
    this.submitTime = now;
  }

  String directory() {
    return script.substring(0, script.lastIndexOf('/'));
  }

  boolean isOurs() {
    return script.startsWith(ModelFiles.ROOT + "/");
  }

  boolean isLive() {
    return Set.of("PENDING", "RUNNING", "COMPLETING").contains(state);
  }

  JobRow row(String command) {
    String reason = !state.equals("PENDING") ? "None" : held ? "JobHeldUser" : "Priority";
    return new JobRow(
        id,
        null,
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
    return "job " + id + " of " + script + " (" + state + (held ? ", held" : "") + ")";
  }
}
