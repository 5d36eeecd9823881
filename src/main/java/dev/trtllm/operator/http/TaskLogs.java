package dev.trtllm.operator.http;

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

/** Names the logs of arrays' tasks. Slurm's answers are kept, as a followed log is read often. */
final class TaskLogs {
  private static final Duration WHILE_WAITING = Duration.ofSeconds(5);
  private static final Duration ONCE_STARTED = Duration.ofMinutes(1);

  private final Map<List<String>, Known> known = new ConcurrentHashMap<>();

  private record Known(Map<Character, String> patterns, Instant until) {}

  /** Empty until the job has started. */
  Optional<String> file(LogSelection choice, JobStatus job, Run<?> run, ResourceCache cache)
      throws IOException, InterruptedException {
    String task = choice.taskToLocate(job).orElse(null);
    if (task == null) {
      return choice.file(job, Map.of());
    }
    Instant now = Instant.now();
    known.values().removeIf(answer -> answer.until().isBefore(now));
    List<String> key = List.of(job.directory(), task);
    Known answer = known.get(key);
    if (answer == null) {
      Map<Character, String> patterns =
          TaskLocation.patterns(cache.filesOf(run).shell().run(TaskLocation.command(task)));
      answer = new Known(patterns, now.plus(patterns.isEmpty() ? WHILE_WAITING : ONCE_STARTED));
      known.put(key, answer);
    }
    return choice.file(job, answer.patterns());
  }
}
