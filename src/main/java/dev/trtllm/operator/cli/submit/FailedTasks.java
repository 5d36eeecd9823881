package dev.trtllm.operator.cli.submit;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import dev.trtllm.operator.api.FailureReason;
import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.RunKind;
import dev.trtllm.operator.api.RunName;
import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.api.TaskCounts;
import dev.trtllm.operator.api.schema.FieldFormat;
import dev.trtllm.operator.attempt.Indices;
import dev.trtllm.operator.cli.core.Problem;
import dev.trtllm.operator.run.Input;
import dev.trtllm.operator.run.TaskTally;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What {@code rerun --failed} runs: the tasks of an array that failed or never ran. */
final class FailedTasks {
  private static final Pattern EXTENT = Pattern.compile("SLURM_ARRAY_TASK_(COUNT|MIN|MAX|STEP)");

  private FailedTasks() {}

  /** The value for {@code array.indices}. */
  static String of(RunName run, RunStatus status) {
    if (run.kind() != RunKind.SLURM_JOB) {
      throw Problem.usage("--failed is for a job's array, and %s is a build.".formatted(run));
    }
    if (!status.hasFinished()) {
      throw Problem.usage(
          "%s has not finished, so more tasks may fail. Wait for it, or name the tasks with --array."
              .formatted(run));
    }
    JobStatus job =
        status
            .lastJob()
            .filter(last -> Input.INDICES.find(last).isPresent())
            .orElseThrow(
                () ->
                    Problem.usage(
                        "%s ran no array, so it has no failed tasks. Leave out --failed to run all of it again."
                            .formatted(run)));
    Indices ran = unsuccessful(run, job);
    Indices indices = Input.LEFT_OUT.find(job).map(ran::and).orElse(ran);
    if (indices.isEmpty()) {
      throw Problem.usage(
          "No task of %s failed. Leave out --failed to run them all again.".formatted(run));
    }
    String text = indices.toString().length() <= 200 ? indices.toString() : indices.withSteps();
    if (FieldFormat.ARRAY_INDICES.objection(text).isPresent()) {
      throw Problem.usage(
          "The %d failed tasks of %s are too scattered for array.indices. Leave out --failed, or name a part of them with --array."
              .formatted(indices.size(), run));
    }
    return text;
  }

  private static Indices unsuccessful(RunName run, JobStatus job) {
    TaskCounts tasks = job.tasks();
    Indices failed = TaskTally.failed(job);
    if (tasks == null || tasks.succeeded() == 0) {
      return Input.INDICES.find(job).orElseThrow().and(failed);
    }
    TaskCounts all = requireNonNull(TaskTally.overall(job));
    if (all.succeeded() + failed.size() < all.total()) {
      throw Problem.usage(
          "The status of %s does not say how each task ended. Find the failed ones with `sacct -X -j %s`, and name them with --array."
              .formatted(run, job.id()));
    }
    return failed;
  }

  /** What behaves differently when only some of an array's tasks run. */
  static List<String> warnings(JsonNode spec, RunStatus status) {
    List<String> warnings = new ArrayList<>();
    Matcher extent = EXTENT.matcher(spec.toString());
    if (extent.find()) {
      warnings.add(
          "Warning: the job reads %s, which now describes only the tasks that run again."
              .formatted(extent.group()));
    }
    if (spec.path("after").findValuesAsText("when").contains("SameIndex")
        && (FailureReason.PARENT_TASKS_FAILED.toString().equals(status.reason())
            || status.lastJob().flatMap(Input.LEFT_OUT::find).isPresent())) {
      warnings.add(
          "Warning: a task does not run while the one that it follows has failed. Rerun the array"
              + " that this one comes after, and name the new run with --after.");
    }
    return warnings;
  }
}
