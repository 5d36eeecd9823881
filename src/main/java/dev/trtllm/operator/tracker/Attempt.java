package dev.trtllm.operator.tracker;

import static java.util.Objects.requireNonNull;

import dev.trtllm.operator.attempt.DesiredAttempt;
import dev.trtllm.operator.attempt.Observation;
import dev.trtllm.operator.attempt.Observation.Obstacle;
import dev.trtllm.operator.attempt.Outcome;
import dev.trtllm.operator.remote.Receipt;
import dev.trtllm.operator.remote.WorkDir;
import dev.trtllm.operator.slurm.JobRow;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * All that the tracker holds on one attempt. Nothing here outlives the process: a new one learns it
 * again from the desired state, the attempt's directory and the queue.
 */
final class Attempt {
  final String directory;
  final String startMarker;
  final String endMarker;
  final TaskStates tasks;
  final LogState logs;
  final OutcomeSearch end = new OutcomeSearch();
  final AttemptFiles files = new AttemptFiles();

  /** Delays the next submission or write after one has failed. */
  final Backoff retry = new Backoff(Duration.ofSeconds(2), Duration.ofMinutes(2));

  /** Every value that the secrets file has held, to blank out in the logs. */
  final Set<String> secrets = new LinkedHashSet<>();

  private final Map<String, String> amended = new HashMap<>();
  private final Map<String, String> refusals = new HashMap<>();
  private AttemptState state = AttemptState.UNREAD;
  private DesiredAttempt desired;
  private Runnable onChange;
  private @Nullable Receipt receipt;
  private @Nullable String id;
  private boolean released;
  private boolean mayHaveDuplicate;
  private boolean cancelSent;
  private @Nullable Outcome outcome;
  private @Nullable Obstacle obstacle;
  private @Nullable String rejection;
  private Observation published = Observation.NOTHING;

  /** Not a state, since a forgotten attempt can be wanted again. */
  private @Nullable Instant forgottenAt;

  /** The revision of our last change to the job. It is MAX_VALUE during a submission. */
  private long changedAt;

  Attempt(DesiredAttempt desired, Runnable onChange) {
    this.directory = desired.directory();
    this.startMarker = WorkDir.marker(directory, "start");
    this.endMarker = WorkDir.marker(directory, "end");
    this.desired = desired;
    this.onChange = onChange;
    this.tasks = new TaskStates(desired.watch().tasks());
    this.logs = new LogState(desired.watch().reader().get());
  }

  AttemptState state() {
    return state;
  }

  DesiredAttempt desired() {
    return desired;
  }

  Optional<Receipt> receipt() {
    return Optional.ofNullable(receipt);
  }

  String id() {
    return requireNonNull(id);
  }

  Observation observation() {
    return published;
  }

  /** Whether it is in this state, and its owner still cares. */
  boolean is(AttemptState expected) {
    return state == expected && !isForgotten();
  }

  boolean awaitsReceipt() {
    return is(AttemptState.UNSUBMITTED) || is(AttemptState.UNCONFIRMED);
  }

  boolean isLive() {
    return state.hasJob() && !isForgotten();
  }

  boolean isOver() {
    return state == AttemptState.ENDED || isForgotten();
  }

  boolean isForgotten() {
    return forgottenAt != null;
  }

  boolean wasForgottenBefore(Instant time) {
    return forgottenAt != null && forgottenAt.isBefore(time);
  }

  /** Whether what was seen at this revision still holds. During a submission nothing does. */
  boolean isUnchangedSince(long revision) {
    return changedAt < revision;
  }

  boolean wants(DesiredAttempt.Goal goal) {
    return desired.goal() == goal;
  }

  boolean isBlockedBy(Obstacle.Kind kind) {
    return obstacle != null && obstacle.kind() == kind;
  }

  boolean mayHaveDuplicate() {
    return mayHaveDuplicate;
  }

  boolean wasCancelled() {
    return cancelSent;
  }

  void want(DesiredAttempt desired, Runnable onChange) {
    this.desired = desired;
    this.onChange = onChange;
    forgottenAt = null;
  }

  /** Says whether it was still remembered. */
  boolean forget(Instant now) {
    boolean remembered = forgottenAt == null;
    forgottenAt = remembered ? now : forgottenAt;
    return remembered;
  }

  void recordRead(WorkDir.SubmitRecord record) {

    mayHaveDuplicate = record.prepared();
    String knownId = desired.knownId();
    Receipt found = record.receipt();
    // If the files are gone, then whoever holds the job now, it is not for us to release.
    released = record.released() || (found == null && knownId != null);
    takeReceipt(found == null && knownId != null ? new Receipt(knownId) : found);
  }

  /** Keeps the watching thread from releasing or adopting a job until {@link #changedAt}. */
  void submissionBegan() {
    changedAt = Long.MAX_VALUE;
  }

  void changedAt(long revision) {
    changedAt = revision;
  }

  /** Whether a job may exist that the receipt does not name. */
  void duplicateSuspected(boolean suspected) {
    mayHaveDuplicate = suspected;
    advance();
  }

  void claimAnswered(WorkDir.Claim claim, Instant now) {
    if (claim.winner() == null) {
      failed(Obstacle.Kind.CANNOT_WRITE, claim.error(), now);
    } else {
      released |= claim.released();
      takeReceipt(claim.winner());
    }
  }

  /** Whether the directory now has the record of a release. */
  void releaseRecorded(boolean recorded) {
    released = recorded;
    if (recorded) {
      files.directories.reset();
    }
    advance();
  }

  void seenInQueue(List<JobRow> rows, Instant now) {
    tasks.update(rows);
    if (!tasks.any(JobRow::isHeldByUser)) {
      files.record.reset();
    }
    if (!tasks.hasLeftQueue() && tasks.all(JobRow::isWaiting)) {
      files.logs.reset();
    } else {
      files.directories.reset();
    }
    if (tasks.hasLeftQueue() != (state == AttemptState.LEFT_QUEUE)) {
      end.restart(tasks.hasLeftQueue() ? now : null);
      files.exitRecords.reset();
      obstacle = null;
    }
    advance();
  }

  void cancelSent() {
    cancelSent = true;
  }

  void amendmentAnswered(Map.Entry<String, String> change, @Nullable String whyNot) {
    amended.put(change.getKey(), change.getValue());
    refusals.compute(change.getKey(), (field, earlier) -> whyNot);
  }

  void foundUnacceptable(String why) {
    rejection = why;
  }

  void ended(Outcome how) {
    outcome = how;
    obstacle = null;
    advance();
  }

  void blocked(Obstacle.Kind kind, String detail) {
    obstacle = new Obstacle(kind, detail);
  }

  void unblocked() {
    obstacle = null;
  }

  void failed(Obstacle.Kind kind, String detail, Instant now) {
    blocked(kind, detail);
    retry.fail(now);
  }

  /** Makes the present state the one that is observed. If that is news, adds whom to tell. */
  void publish(List<Runnable> toTell) {
    Observation now =
        new Observation(
            id,
            id == null
                ? null
                : tasks.describe(id, desired.watch().logs(), state == AttemptState.HELD),
            // A cancel waits for no file.
            outcome != null
                    || wants(DesiredAttempt.Goal.CANCEL)
                    || isBlockedBy(Obstacle.Kind.OTHER_CLUSTER)
                ? obstacle
                : files.obstacle().orElse(obstacle),
            logs.progress,
            logs.silentSince,
            Map.copyOf(amended),
            Map.copyOf(refusals),
            rejection,
            outcome,
            null);
    if (!now.equals(published)) {
      toTell.add(onChange);
    }
    published = now;
  }

  private void takeReceipt(@Nullable Receipt winner) {
    if (winner != null) {
      receipt = winner;
      id = winner.jobId();
      outcome = id == null ? winner.tombstone() : outcome;
      obstacle = null;
      retry.reset();
    }
    advance();
  }

  /**
   * Moves to the state that the facts give. They come from the cluster, so they stand even if the
   * move is not allowed: throwing would stop the watching of every other job. Tests do fail on it.
   */
  private void advance() {
    AttemptState before = state;
    if (outcome != null) {
      state = AttemptState.ENDED;
    } else if (receipt == null) {
      state = mayHaveDuplicate ? AttemptState.UNCONFIRMED : AttemptState.UNSUBMITTED;
    } else if (tasks.hasLeftQueue()) {
      state = AttemptState.LEFT_QUEUE;
    } else {
      state = released ? AttemptState.RELEASED : AttemptState.HELD;
    }
    if (!before.leadsTo(state)) {
      LoggerFactory.getLogger(Attempt.class)
          .warn("{} went from {} to {}", directory, before, state);
      assert false : before + " does not lead to " + state;
    }
  }
}
