package dev.trtllm.operator.cli.files;

import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.attempt.LogName;
import dev.trtllm.operator.run.Input;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Which of a run's logs is wanted. */
public record LogSelection(
    @Nullable String step, @Nullable Integer attempt, @Nullable Integer index, boolean stderr) {
  public static final LogSelection ANY = new LogSelection(null, null, null, false);

  /** The jobs that fit, oldest first. */
  List<JobStatus> among(RunStatus status) {
    return status.jobs().stream()
        .filter(job -> step == null || job.step().equalsIgnoreCase(step))
        .filter(job -> attempt == null || job.attempt() == attempt)
        .filter(
            job ->
                index == null
                    || Input.INDICES.find(job).filter(all -> all.contains(index)).isPresent())
        .toList();
  }

  boolean lacksIndexFor(JobStatus job) {
    return index == null && Input.INDICES.find(job).isPresent();
  }

  /** Whether no later job can fit, although the run goes on. */
  boolean endsWith(JobStatus job) {
    return step != null && (attempt != null || job.succeeded());
  }

  /** The file's name, once the job has started. Patterns that only Slurm can fill stay in it. */
  Optional<String> file(JobStatus job) {
    String path = stderr && job.errorLogPath() != null ? job.errorLogPath() : job.logPath();
    return Optional.ofNullable(path)
        .filter(any -> job.startTime() != null)
        .map(name -> index == null ? name : LogName.fill(name, Map.of('a', index.toString())));
  }
}
