package dev.trtllm.operator.metrics;

import static java.util.Objects.requireNonNullElse;

import dev.trtllm.operator.api.Condition;
import dev.trtllm.operator.api.FailureReason;
import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.Phase;
import dev.trtllm.operator.api.Run;
import dev.trtllm.operator.api.RunKind;
import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.controller.RunKey;
import dev.trtllm.operator.text.KeyValues;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Timer;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The meters for one kind of run on one SlurmCluster. Rare events start at 0, or increase() misses
 * the first.
 */
final class RunMeters {
  private static final Duration[] RUN_BUCKETS =
      minutes(1, 5, 10, 20, 30, 45, 60, 90, 120, 240, 480, 720);
  private static final Duration[] QUEUE_BUCKETS =
      Stream.concat(
              Stream.of(Duration.ofSeconds(5), Duration.ofSeconds(30)),
              Stream.of(minutes(1, 2, 5, 15, 30, 60, 120, 240, 480, 720)))
          .toArray(Duration[]::new);

  private static final Duration[] TESTED_BUCKETS =
      Stream.concat(
              Stream.of(10, 20, 40).map(Duration::ofSeconds),
              Stream.of(minutes(1, 2, 5, 10, 20, 30, 60, 120, 240, 480, 720)))
          .toArray(Duration[]::new);

  private final Series series;
  private final RunKind kind;
  private final String noun;
  private final Map<RunKey, Snapshot> runs = new ConcurrentHashMap<>();
  private final AtomicLong lastSuccess = new AtomicLong();

  private record Snapshot(Phase phase, boolean stalled, @Nullable Instant pendingSince) {}

  RunMeters(Series series, RunKind kind) {
    this.series = series;
    this.kind = kind;
    this.noun = kind == RunKind.TRTLLM_BUILD ? "build" : "job";
    for (Phase phase : Phase.values()) {
      series.gauge(
          plural(""),
          kind + "s in each phase",
          () -> count(run -> run.phase() == phase),
          "phase",
          phase.toString());
    }
    series.gauge(plural(".stalled"), kind + "s that need a person", () -> count(Snapshot::stalled));
    series.gauge(
        singular(".longest.pending.seconds"),
        "How long the " + kind + " that has waited longest has been pending, unless it is on hold",
        this::longestPending);
    series.gauge(
        singular(".last.success.timestamp.seconds"),
        "When a " + kind + " last succeeded, or 0",
        lastSuccess::doubleValue);
  }

  /** These are most of the series, and a misspelt clusterName needs none of them. */
  void startCountersAtZero() {
    Stream.of(Phase.values()).filter(Phase::isFinal).forEach(this::finished);
    Stream.of(Phase.SUCCEEDED, Phase.FAILED, Phase.CANCELLED).forEach(this::duration);
    Stream.of(FailureReason.values()).forEach(reason -> failures(reason.toString()));
    queue();
    retries();
    gpuSeconds();
    if (kind == RunKind.TRTLLM_BUILD) {
      Stream.of("hit", "miss").forEach(this::ccache);
      Stream.of(true, false).forEach(this::wheels);
      Stream.of(true, false).forEach(this::tested);
      reused();
    }
  }

  void seen(RunKey key, Run<?> run) {
    RunStatus status = run.statusOrNew();
    Phase phase = requireNonNullElse(status.phase(), Phase.PENDING);
    Snapshot before = runs.get(key);
    Instant pendingSince = null;
    if (phase == Phase.PENDING && !Boolean.TRUE.equals(run.getSpec().hold())) {
      pendingSince =
          before == null
              ? waitingSince(run)
              : requireNonNullElse(before.pendingSince(), Instant.now());
    }
    runs.put(key, new Snapshot(phase, status.needsPerson(), pendingSince));
    if (phase == Phase.SUCCEEDED) {
      Condition.find(status.conditions(), RunStatus.FINISHED)
          .ifPresent(
              end ->
                  lastSuccess.accumulateAndGet(
                      end.lastTransitionTime().getEpochSecond(), Math::max));
    }
  }

  void gone(RunKey key) {
    runs.remove(key);
  }

  boolean isEmpty() {
    return runs.isEmpty();
  }

  void changed(RunStatus before, Run<?> run) {
    RunStatus after = run.statusOrNew();
    after.jobChangesSince(before).forEach(job -> changed(job.before(), job.after()));
    Phase phase = after.phase();
    if (phase == null || !phase.isFinal() || before.hasFinished()) {
      return;
    }
    finished(phase).increment();
    // Time on nodes only: waits between steps and attempts are queue time.
    after.jobs().stream()
        .flatMap(job -> job.runTime().stream())
        .reduce(Duration::plus)
        .ifPresent(duration(phase)::record);
    if (phase == Phase.FAILED) {
      failures(String.valueOf(after.reason())).increment();
    }
    if (after.result() != null) {
      countWheel(run, after.result());
    }
  }

  private void countWheel(Run<?> run, RunStatus.Result result) {
    RunStatus status = run.statusOrNew();
    boolean compiled = status.jobs().stream().anyMatch(JobStatus::doesMainStep);
    wheels(compiled).increment(result.wheel() == null ? 0 : 1);
    reused().increment(result.reusedFrom() == null ? 0 : 1);
    if (status.phase() == Phase.SUCCEEDED
        && status.lastJob().filter(job -> job.outputs().containsKey("testExitCode")).isPresent()) {
      // Not completionTime, which is by the Slurm cluster's clock.
      Condition.find(status.conditions(), RunStatus.FINISHED)
          .map(end -> Duration.between(run.created(), end.lastTransitionTime()))
          .ifPresent(time -> tested(compiled).record(time.isNegative() ? Duration.ZERO : time));
    }
  }

  private void changed(Optional<JobStatus> before, JobStatus job) {
    if (before.isEmpty() && job.attempt() > 1) {
      retries().increment();
    }
    // Only the main step: short waits on the transfer partition would halve the median.
    if (job.submitTime() != null
        && job.startTime() != null
        && before.map(JobStatus::startTime).isEmpty()
        && job.doesMainStep()) {
      queue()
          .record(
              Math.max(0, Duration.between(job.submitTime(), job.startTime()).toSeconds()),
              TimeUnit.SECONDS);
    }
    if (job.usage() != null && before.map(JobStatus::usage).isEmpty()) {
      gpuSeconds().increment((double) job.usage().gpuSeconds());
    }
    if (kind == RunKind.TRTLLM_BUILD
        && job.hasEnded()
        && before.filter(JobStatus::hasEnded).isEmpty()) {
      ccache("hit")
          .increment(
              (double) requireNonNullElse(KeyValues.number(job.outputs(), "ccacheHits"), 0L));
      ccache("miss")
          .increment(
              (double) requireNonNullElse(KeyValues.number(job.outputs(), "ccacheMisses"), 0L));
    }
  }

  private static Instant waitingSince(Run<?> run) {
    return run.statusOrNew().currentJob().map(JobStatus::submitTime).orElseGet(run::created);
  }

  private double longestPending() {
    Instant now = Instant.now();
    return runs.values().stream()
        .flatMap(run -> Stream.ofNullable(run.pendingSince()))
        .mapToDouble(since -> (double) Math.max(0, Duration.between(since, now).toSeconds()))
        .max()
        .orElse(0);
  }

  private double count(Predicate<Snapshot> which) {
    return (double) runs.values().stream().filter(which).count();
  }

  private Counter finished(Phase result) {
    return series.counter(
        plural(".finished"), kind + "s that have ended", "result", result.toString());
  }

  private Counter failures(String reason) {
    return series.counter(singular(".failures"), kind + "s that have failed", "reason", reason);
  }

  private Counter retries() {
    return series.counter(singular(".retries"), "Further attempts of a " + kind + "'s steps");
  }

  private Counter gpuSeconds() {
    return series.counter(
        singular(".gpu.seconds"),
        "GPU time allocated to " + kind + "s, counted as each Slurm job ends");
  }

  private Counter ccache(String result) {
    return series.counter(
        singular(".ccache.calls"), "Compiler calls that went through ccache", "result", result);
  }

  private Counter reused() {
    return series.counter(plural(".reused"), "Builds that took an earlier wheel");
  }

  private Counter wheels(boolean compiled) {
    return series.counter(
        singular(".wheels"),
        "Builds that ended with a wheel",
        "compiled",
        Boolean.toString(compiled));
  }

  private Timer tested(boolean compiled) {
    return series.histogram(
        singular(".tested"),
        "Time from the creation of a build to the end of its passed smoke test",
        TESTED_BUCKETS,
        "compiled",
        Boolean.toString(compiled));
  }

  private Timer duration(Phase result) {
    return series.histogram(
        singular(".duration"),
        "Time that a " + kind + " spent on nodes",
        RUN_BUCKETS,
        "result",
        result.toString());
  }

  private Timer queue() {
    return series.histogram(
        singular(".queue"),
        "Time from the submission of a " + kind + "'s main job to its start",
        QUEUE_BUCKETS);
  }

  private String singular(String suffix) {
    return "trtllm." + noun + suffix;
  }

  private String plural(String suffix) {
    return "trtllm." + noun + "s" + suffix;
  }

  private static Duration[] minutes(int... counts) {
    return IntStream.of(counts).mapToObj(Duration::ofMinutes).toArray(Duration[]::new);
  }
}
