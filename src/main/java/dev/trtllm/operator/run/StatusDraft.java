package dev.trtllm.operator.run;

import static java.util.Objects.requireNonNullElse;

import dev.trtllm.operator.api.Condition;
import dev.trtllm.operator.api.InheritedSettings;
import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.Phase;
import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.api.RunStatusBuilder;
import dev.trtllm.operator.api.TaskCounts;
import dev.trtllm.operator.attempt.Observation;
import dev.trtllm.operator.text.Printable;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Puts a status together. Every derived field is derived here, from the jobs and the standing. */
final class StatusDraft {
  private static final int MAX_EXCERPT = 4096;
  private static final int MAX_MESSAGE = 2048;

  private final RunStatus before;
  private final Facts facts;
  private final Instant now;
  private final List<JobStatus> jobs;
  private RunStatus.@Nullable Progress progress;
  private RunStatus.@Nullable Result result;
  private @Nullable InheritedSettings settings;

  StatusDraft(RunStatus before, Facts facts, Instant now) {
    this.before = before;
    this.facts = facts;
    this.now = now.truncatedTo(ChronoUnit.SECONDS);
    this.jobs =
        new ArrayList<>(
            before.jobs().stream()
                .map(job -> JobRecords.measured(job, facts.observed(job)))
                .toList());
    this.progress = before.progress();
    this.result = before.result();
    this.settings = facts.cluster().settingsOf(before);
  }

  /** The run has these settings from its next decision on. */
  void inherit(InheritedSettings newer) {
    settings = newer;
  }

  /** The result stays, whatever becomes of later steps. */
  void keep(RunStatus.@Nullable Result made) {
    result = made != null ? made : result;
  }

  RunStatus.@Nullable Result result() {
    return result;
  }

  /** Updates the last job, or adds a new one. */
  void record(JobStatus job) {
    if (!jobs.isEmpty() && last().directory().equals(job.directory())) {
      jobs.set(jobs.size() - 1, job);
    } else {
      jobs.add(job);
      progress = null;
    }
  }

  /** Brings the progress up to date with the last job. */
  void measure(Step step) {
    JobStatus job = last();
    Observation seen = facts.observed(job);
    TaskCounts tasks = TaskTally.overall(job);
    String stage = seen.progress().stage();
    Integer percent = seen.progress().percent();
    if (tasks != null) {
      progress = new RunStatus.Progress(null, null, TaskTally.summary(tasks), null, tasks);
    } else if (seen.job() != null && seen.job().waiting()) {
      progress = null;
    } else if (stage != null) {
      progress =
          new RunStatus.Progress(
              stage,
              percent,
              percent == null ? stage : stage + " " + percent + "%",
              job.hasEnded() ? null : seen.silentSince(),
              null);
    } else if (progress == null && job.startTime() != null && !step.stage().isEmpty()) {
      progress = new RunStatus.Progress(step.stage(), null, step.stage(), null, null);
    }
  }

  RunStatus live(StatusSummary summary, Step step) {
    measure(step);
    return build(summary, null);
  }

  RunStatus idle(StatusSummary summary) {
    progress = null;
    return build(summary, null);
  }

  /** Changes only what says that the run is stalled. */
  RunStatus stalledAsItIs(String reason, String message) {
    Condition stalled =
        new Condition(
                RunStatus.STALLED, Condition.TRUE, reason, message, now, facts.run().generation())
            .following(before.conditions());
    return RunStatusBuilder.builder(before)
        .reason(reason)
        .message(message)
        .conditions(
            Stream.concat(
                    before.conditions().stream()
                        .filter(other -> !other.type().equals(stalled.type())),
                    Stream.of(stalled))
                .toList())
        .build();
  }

  RunStatus unchangedButForJobs() {
    return jobs.equals(before.jobs())
        ? before
        : idle(StatusSummary.waiting("Preparing", "Checking what the next step needs."));
  }

  RunStatus succeed(String message) {
    progress = progress != null && progress.tasks() != null ? progress : null;
    return build(new StatusSummary(Phase.SUCCEEDED, null, message, false), null);
  }

  RunStatus fail(Failure failure) {
    String excerpt = failure.excerpt();
    return build(
        new StatusSummary(
            Phase.FAILED,
            failure.reason().toString(),
            failure.summary() + " " + failure.hint(),
            false),
        new RunStatus.Failure(
            excerpt == null || excerpt.isBlank() ? null : Printable.clip(excerpt, MAX_EXCERPT),
            failure.hint()));
  }

  RunStatus cancel(StatusSummary summary, @Nullable String lastLines) {
    return build(
        summary,
        lastLines == null || lastLines.isBlank()
            ? null
            : new RunStatus.Failure(
                Printable.clip(lastLines, MAX_EXCERPT),
                "If the script cancelled its own job, its last lines may say why."));
  }

  RunStatus end(StatusSummary summary) {
    return build(summary, null);
  }

  /** Only usage can still arrive; and an edit, such as of the time to live, is acknowledged. */
  RunStatus afterTheEnd() {
    return build(
        new StatusSummary(Phase.FAILED, null, "", false).unlessKnown(before), before.failure());
  }

  private RunStatus build(StatusSummary summary, RunStatus.@Nullable Failure failure) {
    Optional<JobStatus> last = jobs.isEmpty() ? Optional.empty() : Optional.of(last());
    boolean over = summary.phase().isFinal();
    Instant start =
        jobs.stream().flatMap(job -> Stream.ofNullable(job.startTime())).findFirst().orElse(null);
    Instant end =
        !over
            ? null
            : requireNonNullElse(before.completionTime(), last.map(JobStatus::endTime).orElse(now));
    boolean endsRestored = over && !before.hasFinished() && facts.run().restored();
    String message =
        Printable.clip(
            (endsRestored ? StatusMessages.restored(facts.run()) + " " : "") + summary.message(),
            MAX_MESSAGE);
    Instant estimate =
        last.map(facts::observed)
            .map(Observation::job)
            .map(job -> Optional.ofNullable(job.estimatedStartTime()))
            .orElse(Optional.ofNullable(before.estimatedStartTime()))
            .orElse(null);
    return RunStatusBuilder.builder()
        .phase(summary.phase())
        .reason(summary.reason())
        .message(message)
        .conditions(conditions(summary, message))
        .observedGeneration(facts.run().generation())
        .runId(facts.run().id())
        .jobId(last.map(JobStatus::id).orElse(null))
        .logPath(last.map(JobStatus::logPath).orElse(null))
        .startTime(start)
        .completionTime(end)
        .estimatedStartTime(over ? null : estimate)
        .duration(start == null || end == null ? null : shortly(Duration.between(start, end)))
        .jobs(jobs)
        .progress(progress)
        .image(last.flatMap(StatusDraft::image).orElse(null))
        .failure(failure)
        .result(result)
        .filesRemovedTime(before.filesRemovedTime())
        .inherited(jobs.isEmpty() ? null : settings)
        .build();
  }

  private static Optional<RunStatus.Image> image(JobStatus job) {
    return Input.IMAGE
        .find(job)
        .map(image -> new RunStatus.Image(image, Input.IMAGE_REASON.find(job).orElse("given")));
  }

  private List<Condition> conditions(StatusSummary summary, String message) {
    Phase phase = summary.phase();
    String reason = requireNonNullElse(summary.reason(), phase.toString());
    String succeeded =
        phase == Phase.SUCCEEDED
            ? Condition.TRUE
            : phase.isFinal() ? Condition.FALSE : Condition.UNKNOWN;
    long generation = facts.run().generation();
    return Stream.of(
            new Condition(RunStatus.SUCCEEDED, succeeded, reason, message, now, generation),
            new Condition(
                RunStatus.FINISHED,
                phase.isFinal() ? Condition.TRUE : Condition.FALSE,
                phase.toString(),
                null,
                now,
                generation),
            summary.stalled()
                ? new Condition(RunStatus.STALLED, Condition.TRUE, reason, message, now, generation)
                : new Condition(
                    RunStatus.STALLED, Condition.FALSE, phase.toString(), null, now, generation))
        .map(condition -> condition.following(before.conditions()))
        .toList();
  }

  /** Such as 45s, 3m20s, 52m or 1h2m. */
  static String shortly(Duration time) {
    long seconds = Math.max(0, time.toSeconds());
    if (seconds < 60) {
      return seconds + "s";
    }
    if (seconds < 3600) {
      return seconds / 60 + "m" + (seconds < 600 && seconds % 60 > 0 ? seconds % 60 + "s" : "");
    }
    return seconds / 3600 + "h" + (seconds / 60 % 60 > 0 ? seconds / 60 % 60 + "m" : "");
  }

  private JobStatus last() {
    return jobs.get(jobs.size() - 1);
  }
}
