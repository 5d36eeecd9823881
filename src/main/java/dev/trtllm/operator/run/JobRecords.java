package dev.trtllm.operator.run;

import static java.util.Objects.requireNonNullElse;

import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.SlurmClusterStatus;
import dev.trtllm.operator.api.TaskCounts;
import dev.trtllm.operator.attempt.JobRequest;
import dev.trtllm.operator.attempt.Observation;
import dev.trtllm.operator.attempt.Outcome;
import dev.trtllm.operator.text.KeyValues;
import dev.trtllm.operator.text.Printable;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Makes and updates the entries of {@code status.jobs}. */
public final class JobRecords {
  /** How many tries of this run have failed before this one. */
  private static final String RETRIES = "retries";

  /** How many jobs of this run came before this one. */
  static final String SEQUENCE = "sequence";

  private static final String NOT_BEFORE = "notBefore";

  private JobRecords() {}

  /** The first try of a step. */
  public static JobStatus first(
      Plan.Launch launch, String runDirectory, String cluster, @Nullable JobStatus last) {
    Map<String, String> inputs = new TreeMap<>(launch.inputs());
    inputs.keySet().removeAll(List.of(NOT_BEFORE, RETRIES, SEQUENCE));
    if (last != null) {
      inputs.put(SEQUENCE, Long.toString(count(last, SEQUENCE) + 1));
      Optional.ofNullable(last.inputs().get(RETRIES))
          .ifPresent(retries -> inputs.put(RETRIES, retries));
    }
    return intent(launch.step(), 1, runDirectory, cluster, inputs, null);
  }

  static JobStatus retry(
      JobStatus failed,
      Failure failure,
      Verdict.Remedy remedy,
      Map<String, String> requested,
      Instant now) {
    Map<String, String> inputs = new TreeMap<>(failed.inputs());
    inputs.putAll(remedy.changes());
    inputs.put(RETRIES, Long.toString(retries(failed) + 1));
    inputs.put(SEQUENCE, Long.toString(count(failed, SEQUENCE) + 1));
    inputs.remove(NOT_BEFORE);
    if (!remedy.delay().isZero()) {
      inputs.put(NOT_BEFORE, now.plus(remedy.delay()).truncatedTo(ChronoUnit.SECONDS).toString());
    }
    String runDirectory = failed.directory().substring(0, failed.directory().lastIndexOf('/'));
    String note =
        "Try %d follows %s, %s.".formatted(failed.attempt() + 1, failure.reason(), remedy.note());
    return requesting(
        intent(failed.step(), failed.attempt() + 1, runDirectory, failed.cluster(), inputs, note),
        requested);
  }

  static JobStatus intent(
      String step,
      int attempt,
      String runDirectory,
      String cluster,
      Map<String, String> inputs,
      @Nullable String note) {
    String directory = runDirectory + "/" + step.toLowerCase(Locale.ROOT) + "-" + attempt;
    Map<String, String> given = new TreeMap<>(inputs);
    given.values().removeIf(String::isEmpty);
    return new JobStatus(
        step, attempt, directory, cluster, given, note, null, null, null, null, null, null, null,
        null, null, null, null, null, Map.of(), null, null, Map.of());
  }

  static long retries(JobStatus job) {
    return count(job, RETRIES);
  }

  /** Runs are submitted in the order of their creation; a delayed retry, at its time. */
  static Instant since(JobStatus job, RunIdentity run) {
    // A day early, since the API server's clock may be ahead of ours.
    return notBefore(job).orElse(run.created().minus(Duration.ofDays(1)));
  }

  static Optional<Instant> notBefore(JobStatus job) {
    return Optional.ofNullable(job.inputs().get(NOT_BEFORE)).map(Instant::parse);
  }

  /** The request, with the file from which a restored resource learns of this job. */
  static JobRequest withRecord(JobRequest request, JobStatus job) {
    Map<String, String> files = new LinkedHashMap<>(request.files());
    files.put(Restoration.FILE, Restoration.record(job));
    return new JobRequest(request.options(), files, request.secrets(), request.workingDir());
  }

  static JobStatus requesting(JobStatus job, Map<String, String> requested) {
    Draft next = new Draft(job);
    next.requested.putAll(requested);
    return next.build();
  }

  /** Adds what has been seen. What a new process has not seen again yet stays as it was. */
  static JobStatus observed(JobStatus job, Observation seen) {
    Draft next = new Draft(job);
    next.id = job.id() != null ? job.id() : seen.id();
    if (!seen.amended().isEmpty()) {
      next.requested.putAll(seen.amended());
      next.refusal = seen.refusal();
    }
    Observation.Job now = seen.job();
    if (now != null) {
      next.state = now.state();
      next.nodes = now.nodes().isEmpty() ? (now.waiting() ? null : job.nodes()) : now.nodes();
      next.submitTime = job.submitTime() != null ? job.submitTime() : now.submitTime();
      next.startTime = job.startTime() != null ? job.startTime() : now.startTime();
      next.endTime = now.endTime();
      next.restarts = now.restarts() > 0 ? Integer.valueOf(now.restarts()) : job.restarts();
      next.logPath = now.logs().get(0);
      next.errorLogPath = now.logs().size() > 1 ? now.logs().get(1) : null;
      next.tasks = now.tasks() == null ? null : TaskTally.of(now.tasks(), job.tasks());
    }
    return next.build();
  }

  static JobStatus ended(
      JobStatus job, Outcome outcome, Verdict verdict, SlurmClusterStatus cluster) {
    Draft next = new Draft(job);
    next.state = outcome.state();
    next.exitCode = job.startTime() != null || outcome.reported() ? outcome.exitCode() : null;
    next.outputs =
        outcome.outputs().entrySet().stream()
            .limit(32)
            .collect(
                Collectors.toMap(
                    Map.Entry::getKey, output -> Printable.clip(output.getValue(), 2048)));
    next.outcome =
        verdict instanceof Verdict.Fail failed
            ? failed.failure().reason().toString()
            : verdict instanceof Verdict.Cancelled ? JobStatus.CANCELLED : JobStatus.SUCCEEDED;
    if (Boolean.FALSE.equals(cluster.accounting()) && job.tasks() == null) {
      // Accounting would know better, but what was asked for is a fair stand-in.
      job.runTime()
          .ifPresent(
              time ->
                  next.usage =
                      new JobStatus.Usage(
                          null, null, null, count(job, Step.GPUS) * time.toSeconds(), null));
    }
    return next.build();
  }

  /** Adds the usage to a job that has ended, once it is known. */
  static JobStatus measured(JobStatus job, Observation seen) {
    Observation.Usage used = seen.usage();
    if (used == null || job.usage() != null || !job.hasEnded()) {
      return job;
    }
    Draft next = new Draft(job);
    next.usage =
        new JobStatus.Usage(
            used.peakMemoryBytes(),
            used.memoryEfficiencyPercent(),
            used.cpuEfficiencyPercent(),
            used.gpuSeconds(),
            used.gpuUtilizationPercent());
    return next.build();
  }

  private static long count(JobStatus job, String input) {
    return requireNonNullElse(KeyValues.number(job.inputs(), input), 0L);
  }

  /** The fields of a job that change over its life. */
  private static final class Draft {
    private final JobStatus job;
    @Nullable String id;
    @Nullable String state;
    @Nullable String outcome;
    @Nullable String nodes;
    @Nullable Instant submitTime;
    @Nullable Instant startTime;
    @Nullable Instant endTime;
    @Nullable Integer exitCode;
    @Nullable Integer restarts;
    @Nullable String logPath;
    @Nullable String errorLogPath;
    @Nullable TaskCounts tasks;
    final Map<String, String> requested;
    @Nullable String refusal;
    JobStatus.@Nullable Usage usage;
    Map<String, String> outputs;

    Draft(JobStatus job) {
      this.job = job;
      id = job.id();
      state = job.state();
      outcome = job.outcome();
      nodes = job.nodes();
      submitTime = job.submitTime();
      startTime = job.startTime();
      endTime = job.endTime();
      exitCode = job.exitCode();
      restarts = job.restarts();
      logPath = job.logPath();
      errorLogPath = job.errorLogPath();
      tasks = job.tasks();
      requested = new TreeMap<>(job.requested());
      refusal = job.refusal();
      usage = job.usage();
      outputs = job.outputs();
    }

    JobStatus build() {
      return new JobStatus(
          job.step(),
          job.attempt(),
          job.directory(),
          job.cluster(),
          job.inputs(),
          job.note(),
          id,
          state,
          outcome,
          nodes,
          submitTime,
          startTime,
          endTime,
          exitCode,
          restarts,
          logPath,
          errorLogPath,
          tasks,
          requested,
          refusal,
          usage,
          outputs);
    }
  }
}
