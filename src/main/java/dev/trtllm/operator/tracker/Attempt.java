package dev.trtllm.operator.tracker;

import static java.util.Objects.requireNonNull;

import dev.trtllm.operator.attempt.DesiredAttempt;
import dev.trtllm.operator.attempt.Indices;
import dev.trtllm.operator.attempt.LogName;
import dev.trtllm.operator.attempt.LogReader;
import dev.trtllm.operator.attempt.Observation;
import dev.trtllm.operator.attempt.Observation.Obstacle;
import dev.trtllm.operator.attempt.Outcome;
import dev.trtllm.operator.remote.Receipt;
import dev.trtllm.operator.remote.WorkDir;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * All that the tracker holds on one attempt. Nothing here outlives the process: a new one learns it
 * again from the desired state, the attempt's directory and the queue.
 */
final class Attempt {
  final String directory;
  final String script;
  final String startMarker;
  final String endMarker;

  /** Paces further tries after the submission, or a write, went wrong. */
  final Backoff retry = new Backoff(Duration.ofSeconds(2), Duration.ofMinutes(2));

  final TaskStates tasks;
  final LogReader reader;
  final Map<String, String> amended = new HashMap<>();

  DesiredAttempt desired;
  Runnable onChange;

  // The submission.
  boolean recordRead;
  @Nullable Receipt receipt;
  private @Nullable String id;
  boolean released;
  List<String> secrets = List.of();

  /** The submitting thread has it, so the watching thread must not release or adopt for it. */
  boolean submitting;

  /** An sbatch may have made a job, so the queue gets a look before the next one. */
  boolean mayHaveDuplicate;

  /** A look at the queue that began before this revision shows the job as it no longer is. */
  long changedAt;

  // The watch.
  @Nullable Obstacle obstacle;
  @Nullable String refusal;
  boolean endExpected;
  boolean cancelSent;
  final List<LogTail> logs = new ArrayList<>();
  Instant logDue = Instant.MIN;
  @Nullable Instant logGrewAt;
  @Nullable Instant silentSince;
  LogReader.Progress progress = LogReader.Progress.NONE;

  // The end.
  @Nullable Instant leftQueueAt;
  Instant inquiredAt = Instant.MIN;
  final Backoff inquiry = new Backoff(Duration.ofMillis(500), Duration.ofSeconds(30));
  @Nullable Outcome outcome;
  Observation.@Nullable Usage usage;
  int usageTries;
  @Nullable Instant forgottenAt;

  private Observation published = Observation.NOTHING;

  Attempt(DesiredAttempt desired, Runnable onChange) {
    this.directory = desired.directory();
    this.script = directory + WorkDir.SCRIPT;
    this.startMarker = WorkDir.marker(directory, "start");
    this.endMarker = WorkDir.marker(directory, "end");
    this.desired = desired;
    this.onChange = onChange;
    this.tasks = new TaskStates(desired.watch().tasks());
    this.reader = desired.watch().reader().get();
  }

  @Nullable String id() {
    return id;
  }

  boolean isOver() {
    return outcome != null || forgottenAt != null;
  }

  /** Has a job in Slurm, as far as we know. */
  boolean isLive() {
    return !isOver() && id() != null;
  }

  boolean wants(DesiredAttempt.Goal goal) {
    return desired.goal() == goal;
  }

  /** Has been looked for on disk, and has become nothing yet. */
  boolean isOpen() {
    return recordRead && receipt == null && !isOver();
  }

  void learn(WorkDir.SubmitRecord record) {
    recordRead = true;
    released = record.released();
    secrets = record.secrets();
    mayHaveDuplicate = record.prepared();
    String knownId = desired.knownId();
    if (record.receipt() != null) {
      settle(record.receipt());
    } else if (knownId != null) {
      // The files are gone. Whoever holds the job now, it is not for us to release.
      released = true;
      settle(new Receipt(knownId));
    }
  }

  /** Takes the answer to an offer. */
  void accept(WorkDir.Claim claim, Instant now) {
    Receipt winner = claim.winner();
    if (winner == null) {
      stumble(Obstacle.Kind.CANNOT_WRITE, claim.error(), now);
    } else {
      released |= claim.released();
      settle(winner);
    }
  }

  void stumble(Obstacle.Kind kind, String detail, Instant now) {
    obstacle = new Obstacle(kind, detail);
    retry.fail(now);
  }

  private void settle(Receipt winner) {
    receipt = winner;
    id = winner.jobId();
    obstacle = null;
    retry.reset();
    if (id == null) {
      outcome = winner.tombstone();
    }
  }

  /** Those that the job's logs need, as far as they are known before it starts. */
  Stream<String> logDirectories() {
    String job = requireNonNull(id);
    Indices array = desired.watch().tasks();
    return desired.watch().logs().stream()
        .map(log -> log.substring(0, log.lastIndexOf('/')))
        .filter(parent -> !parent.isEmpty() && !parent.equals(directory))
        .flatMap(
            parent ->
                array == null
                    ? Stream.of(LogName.of(parent, job, null, null))
                    : array.stream().mapToObj(task -> LogName.of(parent, job, task, null)))
        .filter(parent -> !parent.matches(".*%\\d*[jJN].*"));
  }

  Observation observation() {
    return published;
  }

  /** Makes the present state the one that is observed, and says whether that is news. */
  boolean publish() {
    Observation.Job job = id == null ? null : tasks.describe(id, desired.watch().logs(), !released);
    Observation now =
        new Observation(
            id, job, obstacle, progress, silentSince, Map.copyOf(amended), refusal, outcome, usage);
    boolean news = !now.equals(published);
    published = now;
    return news;
  }
}
