package dev.trtllm.operator.tracker;

import dev.trtllm.operator.attempt.DesiredAttempt;
import dev.trtllm.operator.attempt.EndedAttempt;
import dev.trtllm.operator.attempt.FileCheck;
import dev.trtllm.operator.attempt.Observation;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;

/**
 * Keeps the attempts on one cluster in their desired states. {@link #want}, {@link #observe} and
 * {@link #forget} never block and can be repeated freely. The remote work happens in {@link #watch}
 * and {@link #submit}, each called by one thread of its own, because sbatch can block for minutes.
 */
public final class JobTracker {
  private final Attempts attempts = new Attempts();
  private final InstantSource clock;
  private final Runnable onWork;
  private final QueueSchedule queue;
  private final Watcher watcher;
  private final Submitter submitter;

  /** Calls {@code onWork} when {@link #watch} should run sooner than it last said. */
  public JobTracker(InstantSource clock, Runnable onWork) {
    this.clock = clock;
    this.onWork = onWork;
    this.queue = new QueueSchedule(clock);
    this.watcher = new Watcher(attempts, queue, clock);
    this.submitter = new Submitter(attempts, queue, clock);
  }

  /** Calls {@code onChange} whenever the attempt's observation changes. */
  public void want(DesiredAttempt desired, Runnable onChange) {
    if (attempts.locked(() -> register(desired, onChange))) {
      onWork.run();
    }
  }

  public Observation observe(String directory) {
    Attempt attempt = attempts.find(directory);
    Observation seen =
        attempt == null ? Observation.NOTHING : attempts.locked(attempt::observation);
    return watcher.postJobTasks.usage(directory).map(seen::withUsage).orElse(seen);
  }

  /** The attempt's end is on record, or nobody cares for it any more. */
  public void forget(String directory) {
    Attempt attempt = attempts.find(directory);
    if (attempt != null && attempts.locked(() -> attempt.forget(clock.instant()))) {
      onWork.run();
    }
  }

  /**
   * Calls {@code onChange} when the removal of the secrets gets on, or the usage can be observed.
   */
  public SecretsRemoval cleanUp(EndedAttempt ended, Runnable onChange) {
    if (watcher.postJobTasks.add(ended, onChange)) {
      onWork.run();
    }
    return watcher.postJobTasks.secrets(ended.directory());
  }

  /** Cancels the attempt and then forgets it, for an owner that is gone. */
  public void disown(String directory) {
    Attempt attempt = attempts.find(directory);
    Runnable forgetOnceOver =
        () -> {
          Observation seen = observe(directory);
          if (attempt != null && seen.outcome() != null) {
            forget(directory);
            String cluster = attempts.locked(() -> attempt.desired().cluster());
            cleanUp(new EndedAttempt(directory, cluster, seen.id(), true, false), () -> {});
          }
        };
    if (attempt != null && !attempts.locked(attempt::isForgotten)) {
      want(attempts.locked(() -> attempt.desired().cancelled()), forgetOnceOver);
      forgetOnceOver.run();
    }
  }

  /** Removes small files of ours that have served their purpose, when it next can. */
  public void discard(List<String> files) {
    watcher.postJobTasks.discard(files);
    onWork.run();
  }

  public void fileCheck(String run, FileCheck fileCheck, Runnable onAnswer) {
    watcher.fileChecks.ask(run, fileCheck, onAnswer);
    onWork.run();
  }

  public Map<FileCheck, FileCheck.Findings> findings(String run) {
    return watcher.fileChecks.of(run);
  }

  public void discardFindings(String run) {
    watcher.fileChecks.discard(run);
  }

  /** Whether there is nothing to ask the cluster, so that a lost connection can stay lost. */
  public boolean isIdle(Limits limits) {
    return watcher.fileChecks.isIdle()
        && watcher.postJobTasks.isIdle()
        && attempts.where(attempt -> !attempt.isOver()).isEmpty()
        && queue.due(false, limits.queuePoll()).equals(Instant.MAX);
  }

  /** Looks at the queue once even if idle, for duplicates that an earlier process left held. */
  public void sweep() {
    queue.hint(Duration.ZERO);
  }

  /** Does one round of watching and cancelling, and says when to call again. */
  public Instant watch(ClusterClient cluster, Limits limits) throws IOException {
    return watcher.step(cluster, limits);
  }

  /** Submits one batch, and says when to call again. Also call it after each {@link #watch}. */
  public Instant submit(ClusterClient cluster, Limits limits) throws IOException {
    return submitter.step(cluster, limits);
  }

  /** Takes the desired state, and says whether it asks for anything new. */
  private boolean register(DesiredAttempt desired, Runnable onChange) {
    watcher.postJobTasks.drop(desired.directory());
    Attempt attempt = attempts.find(desired.directory());
    if (attempt == null) {
      attempts.add(new Attempt(desired, onChange));
      return true;
    }
    DesiredAttempt before = attempt.desired();
    boolean revived = attempt.isForgotten();
    attempt.want(desired, onChange);
    boolean changed =
        before.goal() != desired.goal()
            || !before.amendments().entrySet().containsAll(desired.amendments().entrySet());
    if (changed) {
      attempt.retry.reset();
      if (desired.goal() == DesiredAttempt.Goal.CANCEL) {
        attempt.files.record.reset();
      }
      if (attempt.isLive()) {
        queue.urgent();
      }
    }
    return changed || revived || (before.request() == null && desired.request() != null);
  }
}
