package dev.trtllm.operator.jobs;

import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;

/**
 * Keeps the attempts on one cluster as they are wished to be. {@link #want}, {@link #observe} and
 * {@link #forget} never block and can be repeated freely. The remote work happens in {@link #watch}
 * and {@link #submit}, each called by one thread of its own, because sbatch can block for minutes.
 */
public final class JobTracker {
  private final Attempts attempts = new Attempts();
  private final Surveys surveys = new Surveys();
  private final InstantSource clock;
  private final Runnable onWork;
  private final QueueSchedule queue;
  private final Aftermath aftermath;
  private final Watcher watcher;
  private final Submitter submitter;

  /** Calls {@code onWork} when {@link #watch} should run sooner than it last said. */
  public JobTracker(InstantSource clock, Runnable onWork) {
    this.clock = clock;
    this.onWork = onWork;
    this.queue = new QueueSchedule(clock);
    this.aftermath = new Aftermath(attempts, clock);
    this.watcher = new Watcher(attempts, queue, surveys, aftermath, clock);
    this.submitter = new Submitter(attempts, queue, clock);
  }

  /** Calls {@code onChange} whenever the attempt's observation changes. */
  public void want(Wish wish, Runnable onChange) {
    if (attempts.read(() -> adopt(wish, onChange))) {
      onWork.run();
    }
  }

  public Observation observe(String directory) {
    Attempt attempt = attempts.find(directory);
    return attempt == null ? Observation.NOTHING : attempts.read(attempt::observation);
  }

  /** The attempt's end is on record, or nobody cares for it any more. */
  public void forget(String directory) {
    Attempt attempt = attempts.find(directory);
    if (attempt != null && attempts.read(() -> attempt.forgottenAt == null)) {
      attempts.update(List.of(attempt), same -> attempt.forgottenAt = clock.instant());
      onWork.run();
    }
  }

  /** Cancels the attempt and then forgets it, for an owner that is gone. */
  public void disown(String directory) {
    Attempt attempt = attempts.find(directory);
    if (attempt == null) {
      return;
    }
    Runnable forgetOnceOver =
        () -> {
          if (observe(directory).outcome() != null) {
            forget(directory);
          }
        };
    if (attempts.read(() -> attempt.forgottenAt == null)) {
      want(attempts.read(() -> attempt.wish.cancelled()), forgetOnceOver);
      forgetOnceOver.run();
    }
  }

  /** Removes small files of ours that have served their purpose, when it next can. */
  public void discard(List<String> files) {
    aftermath.discard(files);
    onWork.run();
  }

  public void survey(String asker, Survey survey, Runnable onAnswer) {
    surveys.ask(asker, survey, onAnswer);
    onWork.run();
  }

  public Map<Survey, Survey.Findings> findings(String asker) {
    return surveys.of(asker);
  }

  public void discardFindings(String asker) {
    surveys.discard(asker);
  }

  /** Whether there is nothing to ask the cluster, so that a lost connection can stay lost. */
  public boolean isIdle(Limits limits) {
    return surveys.isIdle()
        && attempts.where(attempt -> !attempt.isOver()).isEmpty()
        && queue.due(false, limits.queuePoll()).equals(Instant.MAX);
  }

  /** Looks at the queue once even if idle, for held twins that an earlier process left behind. */
  public void sweep() {
    queue.hint(Duration.ZERO);
  }

  /** Does one round of watching and cancelling, and says when to call again. */
  public Instant watch(Cluster cluster, Limits limits) throws IOException {
    return watcher.step(cluster, limits);
  }

  /** Submits one batch, and says when to call again. Also call it after each {@link #watch}. */
  public Instant submit(Cluster cluster, Limits limits) throws IOException {
    return submitter.step(cluster, limits);
  }

  /** Takes the wish, and says whether it asks for anything new. */
  private boolean adopt(Wish wish, Runnable onChange) {
    Attempt attempt = attempts.find(wish.directory());
    if (attempt == null) {
      attempts.add(new Attempt(wish, onChange));
      return true;
    }
    Wish before = attempt.wish;
    boolean revived = attempt.forgottenAt != null;
    attempt.wish = wish;
    attempt.onChange = onChange;
    attempt.forgottenAt = null;
    boolean steers =
        before.goal() != wish.goal()
            || !before.amendments().entrySet().containsAll(wish.amendments().entrySet());
    if (steers) {
      attempt.retry.reset();
      if (attempt.isLive()) {
        queue.demand();
      }
    }
    return steers || revived || (before.request() == null && wish.request() != null);
  }
}
