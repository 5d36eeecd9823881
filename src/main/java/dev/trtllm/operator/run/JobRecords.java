package dev.trtllm.operator.run;

import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.JobStatusBuilder;
import dev.trtllm.operator.api.SlurmClusterStatus;
import dev.trtllm.operator.attempt.JobRequest;
import dev.trtllm.operator.attempt.Observation;
import dev.trtllm.operator.attempt.Outcome;
import dev.trtllm.operator.attempt.WorkDirLayout;
import dev.trtllm.operator.text.Printable;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Makes and updates the entries of {@code status.jobs}. */
public final class JobRecords {

  private JobRecords() {}

  /** The first attempt of a step. */
  public static JobStatus first(
      Plan.Launch launch, String runDirectory, String cluster, @Nullable JobStatus last) {
    Inputs inputs =
        launch
            .inputs()
            .with(Input.SEQUENCE, last == null ? null : following(last))
            .with(Input.RETRIES, last == null ? null : Input.RETRIES.find(last).orElse(null));
    return intent(launch.step().toString(), 1, runDirectory, cluster, inputs)
        .note(inputs.find(Input.NOTE).orElse(null))
        .request(launch.request())
        .build();
  }

  /** The attempt after one that has ended, at the size of that one. */
  static JobStatus retry(
      JobStatus failed, Verdict.Remedy remedy, Map<String, String> requested, Instant now) {
    Instant notBefore = now.plus(remedy.delay()).truncatedTo(ChronoUnit.SECONDS);
    Inputs inputs =
        remedy
            .inputs()
            .with(Input.SEQUENCE, following(failed))
            .without(Input.OF_ONE_JOB)
            .with(Input.NOT_BEFORE, remedy.delay().isZero() ? null : notBefore);
    String runDirectory = failed.directory().substring(0, failed.directory().lastIndexOf('/'));
    return intent(failed.step(), failed.attempt() + 1, runDirectory, failed.cluster(), inputs)
        .note(
            "Attempt %d follows %s, %s."
                .formatted(failed.attempt() + 1, failed.outcome(), remedy.note()))
        .request(failed.request())
        .requested(requested)
        .build();
  }

  static JobStatusBuilder intent(
      String step, int attempt, String runDirectory, String cluster, Inputs inputs) {
    return JobStatusBuilder.builder()
        .step(step)
        .attempt(attempt)
        .directory(WorkDirLayout.attempt(runDirectory, step, attempt))
        .cluster(cluster)
        .inputs(inputs.stored());
  }

  static int retries(JobStatus job) {
    return Input.RETRIES.find(job).orElse(0);
  }

  /** Runs are submitted in the order of their creation; a delayed retry, at its time. */
  static Instant since(JobStatus job, RunIdentity run) {
    // A day early, since the API server's clock may be ahead of ours.
    return Input.NOT_BEFORE.find(job).orElse(run.created().minus(Duration.ofDays(1)));
  }

  /** The request, with the file from which a restored resource learns of this job. */
  static JobRequest withRecord(JobRequest request, JobStatus job) {
    Map<String, String> files = new LinkedHashMap<>(request.files());
    files.put(BackupRecovery.FILE, BackupRecovery.record(job));
    return new JobRequest(request.options(), files, request.secrets(), request.workingDir());
  }

  static JobStatus with(JobStatus job, Input<String> input, String value) {
    return JobStatusBuilder.builder(job).inputs(Inputs.of(job).with(input, value).stored()).build();
  }

  /** Whether the operator is cancelling the job of its own accord. */
  static boolean isGivenUp(JobStatus job) {
    return Input.OF_ONE_JOB.stream().anyMatch(Inputs.of(job)::has);
  }

  static JobStatus requesting(JobStatus job, Map<String, String> requested) {
    Map<String, String> all = new TreeMap<>(job.requested());
    all.putAll(requested);
    return JobStatusBuilder.builder(job).requested(all).build();
  }

  /** Adds what has been seen. What a new process has not seen again yet stays as it was. */
  static JobStatus observed(JobStatus job, Observation seen) {
    JobStatusBuilder next =
        JobStatusBuilder.builder(requesting(job, seen.amended()))
            .id(job.id() != null ? job.id() : seen.id())
            .refusal(JobEdits.refusals(job, seen));
    Observation.Job now = seen.job();
    if (now != null) {
      next.state(now.state())
          .nodes(now.nodes().isEmpty() ? (now.waiting() ? null : job.nodes()) : now.nodes())
          .submitTime(job.submitTime() != null ? job.submitTime() : now.submitTime())
          .startTime(job.startTime() != null ? job.startTime() : now.startTime())
          .endTime(now.endTime())
          .restarts(now.restarts() > 0 ? Integer.valueOf(now.restarts()) : job.restarts())
          .logPath(now.logs().get(0))
          .errorLogPath(now.logs().size() > 1 ? now.logs().get(1) : null)
          .tasks(now.tasks() == null ? null : TaskTally.of(now.tasks(), job.tasks()));
      if (now.tasks() != null) {
        next.inputs(TaskTally.keepingFailed(job, now.tasks()).stored());
      }
    }
    return next.build();
  }

  static JobStatus ended(
      JobStatus job, Outcome outcome, Verdict verdict, SlurmClusterStatus cluster) {
    JobStatusBuilder next =
        JobStatusBuilder.builder(job)
            .state(outcome.state())
            .exitCode(job.startTime() != null || outcome.reported() ? outcome.exitCode() : null)
            .outputs(
                outcome.outputs().entrySet().stream()
                    .limit(32)
                    .collect(
                        Collectors.toMap(
                            Map.Entry::getKey, output -> Printable.clip(output.getValue(), 2048))))
            .outcome(
                verdict instanceof Verdict.Fail failed
                    ? failed.failure().reason().toString()
                    : verdict instanceof Verdict.Cancelled
                        ? JobStatus.CANCELLED
                        : JobStatus.SUCCEEDED);
    if (Boolean.FALSE.equals(cluster.accounting()) && job.tasks() == null) {
      // Accounting would know better, but what was asked for is a fair stand-in.
      job.runTime()
          .map(time -> Input.GPUS.find(job).orElse(0) * time.toSeconds())
          .ifPresent(
              seconds ->
                  next.usage(
                      new JobStatus.Usage(null, null, null, seconds, null, null, null, null)));
    }
    return next.build();
  }

  /** Adds the usage to a job that has ended, once it is known. */
  static JobStatus measured(JobStatus job, Observation seen) {
    Observation.Usage used = seen.usage();
    if (used == null || job.usage() != null || !job.hasEnded()) {
      return job;
    }
    return JobStatusBuilder.builder(job)
        .usage(
            new JobStatus.Usage(
                used.peakMemoryBytes(),
                used.memoryEfficiencyPercent(),
                used.cpuEfficiencyPercent(),
                used.gpuSeconds(),
                used.gpuUtilizationPercent(),
                used.cpus(),
                used.memoryBytes(),
                used.tasks()))
        .build();
  }

  private static int following(JobStatus job) {
    return Input.SEQUENCE.find(job).orElse(0) + 1;
  }
}
