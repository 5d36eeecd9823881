package dev.trtllm.operator.http;

import static java.util.Objects.requireNonNullElse;

import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.Run;
import dev.trtllm.operator.controller.ResourceCache;
import dev.trtllm.operator.run.LogSelection;
import dev.trtllm.operator.slurm.TaskLocation;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;

/** Names the logs of arrays' tasks. Slurm's answers are kept, as a followed log is read often. */
final class TaskLogs {
  private static final Duration WHILE_WAITING = Duration.ofSeconds(15);
  private static final Duration ONCE_STARTED = Duration.ofMinutes(5);

  private final Map<List<Object>, FutureTask<Known>> known = new ConcurrentHashMap<>();

  private record Known(Map<Character, String> patterns, Instant until) {}

  /** Empty until the job has started. Callers who want the same task share one question. */
  Optional<String> file(LogSelection choice, JobStatus job, Run<?> run, ResourceCache cache)
      throws IOException, InterruptedException {
    String task = choice.taskToLocate(job).orElse(null);
    if (task == null) {
      return choice.file(job, Map.of());
    }
    known.values().removeIf(TaskLogs::isOutdated);
    // An end or a restart is a reason to ask again at once.
    List<Object> key =
        List.of(job.directory(), task, job.hasEnded(), requireNonNullElse(job.restarts(), 0));
    FutureTask<Known> answer =
        known.computeIfAbsent(
            key,
            absent ->
                new FutureTask<>(
                    () -> {
                      Map<Character, String> patterns =
                          TaskLocation.patterns(
                              cache
                                  .filesOf(run)
                                  .served()
                                  .ask(TaskLocation.command(task), job.directory()));
                      return new Known(
                          patterns,
                          Instant.now().plus(patterns.isEmpty() ? WHILE_WAITING : ONCE_STARTED));
                    }));
    answer.run();
    try {
      return choice.file(job, answer.get().patterns());
    } catch (ExecutionException e) {
      throw new IOException("Slurm does not say where the task ran", e);
    }
  }

  private static boolean isOutdated(FutureTask<Known> answer) {
    try {
      return answer.isDone() && answer.get().until().isBefore(Instant.now());
    } catch (ExecutionException | InterruptedException failed) {
      return true;
    }
  }
}
