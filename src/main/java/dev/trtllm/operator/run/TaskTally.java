package dev.trtllm.operator.run;

import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.TaskCounts;
import dev.trtllm.operator.attempt.Indices;
import dev.trtllm.operator.attempt.Observation;
import dev.trtllm.operator.text.Printable;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Counts an array's tasks, within one attempt and over all of them. */
public final class TaskTally {

  private TaskTally() {}

  /** Keeps the earlier counts while a new process has yet to learn of tasks that were purged. */
  static TaskCounts of(Observation.Tasks tasks, @Nullable TaskCounts before) {
    return isWhole(tasks) || before == null
        ? counts(tasks.total(), tasks.pending(), tasks.running(), tasks.succeeded(), tasks.failed())
        : before;
  }

  /** The job's tasks together with those that earlier attempts settled. */
  public static @Nullable TaskCounts overall(JobStatus job) {
    TaskCounts own = job.tasks();
    if (own == null) {
      return null;
    }
    int succeeded = Input.EARLIER_SUCCEEDED.find(job).orElse(0);
    Indices earlier = Input.EARLIER_FAILED.find(job).orElse(indices(null));
    if (succeeded == 0 && earlier.isEmpty()) {
      return own;
    }
    return new TaskCounts(
        own.total() + succeeded + earlier.size(),
        own.pending(),
        own.running(),
        own.succeeded() + succeeded,
        own.failed() + earlier.size(),
        text(failed(job)));
  }

  /** The tasks that have failed in this attempt, or for good in an earlier one. */
  public static Indices failed(JobStatus job) {
    TaskCounts own = job.tasks();
    return Input.FAILED
        .find(job)
        .orElseGet(() -> indices(own == null ? null : own.failedIndices()))
        .and(Input.EARLIER_FAILED.find(job).orElse(indices(null)));
  }

  /** The job's inputs, with all the failed indices if its counts have to cut them short. */
  static Inputs keepingFailed(JobStatus job, Observation.Tasks tasks) {
    if (!isWhole(tasks) && job.tasks() != null) {
      return Inputs.of(job);
    }
    boolean cut = tasks.failed().toString().length() > TaskCounts.MAX_INDICES_BYTES;
    return Inputs.of(job).with(Input.FAILED, cut ? tasks.failed() : null);
  }

  private static boolean isWhole(Observation.Tasks tasks) {
    return tasks.pending() + tasks.running() + tasks.succeeded() + tasks.failed().size()
        == tasks.total();
  }

  /** The indices in a status field, less any that its limit cut off. */
  public static Indices indices(@Nullable String text) {
    return Optional.ofNullable(text)
        .map(list -> list.replaceFirst(",[^,]*\\.\\.\\.\\z", ""))
        .flatMap(Indices::parse)
        .orElse(Indices.of(IntStream.empty()));
  }

  static String summary(TaskCounts tasks) {
    return (tasks.succeeded() + tasks.failed())
        + "/"
        + tasks.total()
        + " done"
        + (tasks.failed() > 0 ? ", " + tasks.failed() + " failed" : "");
  }

  private static TaskCounts counts(
      int total, int pending, int running, int succeeded, Indices failed) {
    return new TaskCounts(total, pending, running, succeeded, failed.size(), text(failed));
  }

  private static @Nullable String text(Indices indices) {
    return indices.isEmpty()
        ? null
        : Printable.clip(indices.toString(), TaskCounts.MAX_INDICES_BYTES);
  }
}
