package dev.trtllm.operator.cli.watch;

import dev.trtllm.operator.api.Api;
import dev.trtllm.operator.api.Phase;
import dev.trtllm.operator.api.Run;
import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.api.TaskCounts;
import dev.trtllm.operator.attempt.Indices;
import dev.trtllm.operator.cli.core.RunRef;
import dev.trtllm.operator.cli.core.TextFormat;
import dev.trtllm.operator.run.Input;
import java.util.List;
import java.util.Optional;

/** The plugin's commands that make sense for a run as it stands. */
final class NextSteps {
  private NextSteps() {}

  static List<String> of(Run<?> run) {
    RunStatus status = run.statusOrNew();
    String name = RunRef.of(run);
    if (status.phase() == null
        || "ClusterNotReady".equals(status.reason())
        || "ClusterNotFound".equals(status.reason())) {
      return List.of("doctor" + TextFormat.clusterFlag(run.getSpec().cluster()));
    }
    String logs = "logs " + name + index(run);
    if (!status.hasFinished()) {
      return List.of(
          Boolean.TRUE.equals(run.getSpec().hold()) ? "release " + name : logs + " -f",
          "cancel " + name);
    }
    if (status.filesRemovedTime() != null) {
      return List.of("rerun " + name);
    }
    RunStatus.Result result = status.result();
    if (status.phase() == Phase.SUCCEEDED) {
      return List.of(result != null && result.wheel() != null ? "download " + name : logs);
    }
    String rerun = "rerun " + name + (isLocal(run) ? " --local" : "") + rerunFlag(status);
    return status.startTime() == null ? List.of(rerun) : List.of(logs + " --tail 100", rerun);
  }

  /** The fix for such a run is an edit, which a plain rerun would not send. */
  private static boolean isLocal(Run<?> run) {
    return run.getMetadata().getAnnotations().containsKey(Api.CHECKOUT);
  }

  private static String rerunFlag(RunStatus status) {
    TaskCounts tasks = status.progress() == null ? null : status.progress().tasks();
    if (tasks != null && tasks.failed() > 0 && tasks.succeeded() > 0) {
      return " --failed";
    }
    return "StaleBuildDirectory".equals(status.reason()) ? " --clean" : "";
  }

  /** Of an array, the first task that failed, or else its first. */
  private static String index(Run<?> run) {
    return run.statusOrNew()
        .lastJob()
        .flatMap(
            job ->
                Optional.ofNullable(job.tasks())
                    .map(TaskCounts::failedIndices)
                    .or(() -> Input.INDICES.find(job).map(Indices::toString)))
        .map(indices -> " --index " + indices.split("\\D", 2)[0])
        .orElse("");
  }
}
