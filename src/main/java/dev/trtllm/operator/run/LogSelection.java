package dev.trtllm.operator.run;

import static java.util.stream.Collectors.joining;

import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.attempt.LogName;
import dev.trtllm.operator.text.Printable;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Which of a run's logs is wanted. */
public record LogSelection(
    @Nullable String step, @Nullable Integer attempt, @Nullable Integer index, boolean stderr) {
  public static final LogSelection ANY = new LogSelection(null, null, null, false);

  private static final Pattern NEEDS_SLURM = Pattern.compile("%\\d*[jJN]");

  /** The jobs that fit, oldest first. */
  public List<JobStatus> among(RunStatus status) {
    return status.jobs().stream()
        .filter(job -> step == null || job.step().equalsIgnoreCase(step))
        .filter(job -> attempt == null || job.attempt() == attempt)
        .filter(
            job ->
                index == null
                    || Input.INDICES.find(job).filter(all -> all.contains(index)).isPresent())
        .toList();
  }

  /** The newest of them that has started, or else the newest. */
  public Optional<JobStatus> latest(RunStatus status) {
    return among(status).stream()
        .reduce(
            (earlier, later) ->
                later.startTime() != null || earlier.startTime() == null ? later : earlier);
  }

  /** A sentence for when none fits, which names those that the run has. */
  public static String whyNoJob(RunStatus status) {
    String jobs =
        status.jobs().stream()
            .map(
                job ->
                    job.step()
                        + " attempt "
                        + job.attempt()
                        + Input.INDICES
                            .find(job)
                            .map(all -> " with tasks " + Printable.clip(all.toString(), 60))
                            .orElse(""))
            .collect(joining(", "));
    return jobs.isEmpty()
        ? "The run ended before any job was submitted."
        : "No job fits that choice. The run has: " + jobs + ".";
  }

  public boolean lacksIndexFor(JobStatus job) {
    return index == null && Input.INDICES.find(job).isPresent();
  }

  /** Whether no later job can fit, although the run goes on. */
  public boolean endsWith(JobStatus job) {
    return step != null && (attempt != null || job.succeeded());
  }

  /** The file's name, once the job has started. Patterns that only Slurm can fill stay in it. */
  public Optional<String> file(JobStatus job) {
    String path = stderr && job.errorLogPath() != null ? job.errorLogPath() : job.logPath();
    return Optional.ofNullable(path)
        .filter(any -> job.startTime() != null)
        .map(name -> index == null ? name : LogName.fill(name, Map.of('a', index.toString())));
  }

  /** The task of an array whose id or node is in the file's name, as Slurm's commands take it. */
  public Optional<String> taskToLocate(JobStatus job) {
    return file(job)
        .filter(name -> index != null && NEEDS_SLURM.matcher(name).find())
        .map(any -> job.id() + "_" + index);
  }

  /** The file's name with what Slurm has said of that task. */
  public Optional<String> file(JobStatus job, Map<Character, String> task) {
    Map<Character, String> values = new HashMap<>(task);
    values.put('%', "%");
    return file(job).map(name -> index == null ? name : LogName.fill(name, values));
  }
}
