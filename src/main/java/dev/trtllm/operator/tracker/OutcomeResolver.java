package dev.trtllm.operator.tracker;

import static java.util.Objects.requireNonNullElse;

import dev.trtllm.operator.attempt.DesiredAttempt;
import dev.trtllm.operator.attempt.Observation.Obstacle;
import dev.trtllm.operator.attempt.Outcome;
import dev.trtllm.operator.remote.WorkDir;
import dev.trtllm.operator.slurm.JobRow;
import dev.trtllm.operator.slurm.SlurmException;
import dev.trtllm.operator.tracker.TaskResult.Accounting;
import java.io.IOException;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/**
 * Finds out how jobs that have left the queue ended: from Slurm, their own records, and their logs.
 */
final class OutcomeResolver {
  /** Keeps one round short, so that a cancel never waits long behind it. */
  private static final int AT_ONCE = 200;

  private final Attempts attempts;
  private final LogPoller logs;
  private final InstantSource clock;

  OutcomeResolver(Attempts attempts, LogPoller logs, InstantSource clock) {
    this.attempts = attempts;
    this.logs = logs;
    this.clock = clock;
  }

  /** Examines the jobs that are due, and says when the next one is. */
  Instant step(ClusterClient cluster, Limits limits) throws IOException {
    Instant now = clock.instant();
    attempts.update(
        attempts.on(
            cluster,
            a ->
                a.isLive()
                    && a.tasks.isSeen()
                    && a.tasks.hasLeftQueue() == (a.leftQueueAt == null)),
        attempt -> {
          attempt.leftQueueAt = attempt.tasks.hasLeftQueue() ? now : null;
          attempt.obstacle = null;
          attempt.inquiry.reset();
        });
    List<Attempt> due =
        attempts.on(cluster, a -> isOpen(a) && !dueTime(a, limits).isAfter(now)).stream()
            .limit(AT_ONCE)
            .toList();
    if (!due.isEmpty()) {
      examine(cluster, limits, due);
    }
    return attempts.read(
        () ->
            attempts.on(cluster, OutcomeResolver::isOpen).stream()
                .map(a -> dueTime(a, limits))
                .min(Comparator.naturalOrder())
                .orElse(Instant.MAX));
  }

  /** An array's tasks can also be purged while others still run. */
  private static boolean isOpen(Attempt attempt) {
    return attempt.isLive()
        && (attempt.tasks.hasLeftQueue()
            || (attempt.desired.watch().tasks() != null && !attempt.tasks.unexplained().isEmpty()));
  }

  private static Instant dueTime(Attempt attempt, Limits limits) {
    Instant retry = attempt.inquiry.until();
    Instant deadline =
        attempt.leftQueueAt == null ? Instant.MAX : attempt.leftQueueAt.plus(limits.fileLag());
    return attempt.inquiredAt.isBefore(deadline) && deadline.isBefore(retry) ? deadline : retry;
  }

  private void examine(ClusterClient cluster, Limits limits, List<Attempt> due) throws IOException {
    Instant now = clock.instant();
    Predicate<Attempt> waitedOut =
        a -> a.leftQueueAt != null && !now.isBefore(a.leftQueueAt.plus(limits.fileLag()));
    List<Attempt> absent =
        attempts.read(() -> due.stream().filter(a -> !a.tasks.unexplained().isEmpty()).toList());
    History history = history(cluster, attempts.ids(absent));
    List<WorkDir.ExitRecords> exitRecords = cluster.files().exitRecords(Attempts.directories(due));

    List<Attempt> failed = new ArrayList<>();
    attempts.update(
        due,
        exitRecords,
        (attempt, own) -> {
          explain(attempt, history, own, waitedOut.test(attempt));
          attempt
              .tasks
              .verdict()
              .filter(task -> !task.getValue().completed() && !attempt.cancelSent)
              .ifPresent(
                  task -> {
                    logs.open(attempt, task.getKey(), task.getValue());
                    failed.add(attempt);
                  });
        });
    Set<Attempt> unread = logs.catchUp(cluster, failed);

    attempts.update(
        due,
        exitRecords,
        (attempt, own) -> {
          if (unread.contains(attempt)) {
            return;
          }
          attempt.outcome =
              attempt
                  .tasks
                  .verdict()
                  .flatMap(task -> outcome(attempt, task, own, waitedOut.test(attempt)))
                  .orElse(null);
          attempt.inquiredAt = now;
          attempt.inquiry.fail(now);
          boolean waits = attempt.outcome == null && attempt.tasks.hasLeftQueue();
          attempt.obstacle =
              waits ? new Obstacle(Obstacle.Kind.AWAITING_EVIDENCE, history.problem()) : null;
        });
  }

  private static void explain(
      Attempt attempt, History history, WorkDir.ExitRecords own, boolean waitedOut) {
    Map<Integer, List<JobRow>> byTask = new HashMap<>();
    for (JobRow row : history.rows().getOrDefault(attempt.id(), List.of())) {
      if (row.runs(attempt.script)) {
        TaskStates.tasks(row)
            .forEach(task -> byTask.computeIfAbsent(task, t -> new ArrayList<>()).add(row));
      }
    }
    // Whoever cancels wants the job gone, which it is, and should not wait for accounting.
    Accounting accounting =
        history.accounting() == Accounting.UNAVAILABLE && attempt.wants(DesiredAttempt.Goal.CANCEL)
            ? Accounting.ANSWERED
            : history.accounting();
    for (int task : attempt.tasks.unexplained()) {
      TaskResult.ofAbsent(
              accounting,
              byTask.getOrDefault(task, List.of()),
              own.starts().get(task),
              waitedOut || attempt.cancelSent)
          .ifPresent(ending -> attempt.tasks.explain(task, ending));
    }
  }

  /** Empty while a file that the verdict needs may only be late. */
  private static Optional<Outcome> outcome(
      Attempt attempt,
      Map.Entry<Integer, TaskResult> verdict,
      WorkDir.ExitRecords own,
      boolean waitedOut) {
    TaskResult ending = verdict.getValue();
    WorkDir.Start start = own.starts().get(verdict.getKey());
    JobRow row = ending.row();
    boolean reported =
        start != null
            && start.exitCode() != null
            && (row == null || start.restart() >= row.restarts());
    boolean logFound = attempt.logs.stream().anyMatch(LogTail::wasFound);
    boolean complete =
        ending.completed() ? reported : logFound || !ending.hasLog() || attempt.cancelSent;
    if (!complete && !waitedOut) {
      return Optional.empty();
    }
    attempt.logs.forEach(LogTail::flush);
    return Optional.of(
        new Outcome(
            ending.state(),
            ending.exitCode(),
            row == null ? "" : row.reason(),
            own.outputs(),
            reported,
            reported && start != null && start.terminated(),
            ending.completed() ? List.of() : attempt.reader.clues(),
            logFound && !ending.completed() ? attempt.reader.tail() : null));
  }

  private static History history(ClusterClient cluster, List<String> ids) throws IOException {
    if (!cluster.accounting()) {
      return new History(Accounting.DISABLED, Map.of(), "");
    }
    try {
      return new History(
          Accounting.ANSWERED,
          cluster.slurm().history(ids).stream().collect(Collectors.groupingBy(JobRow::id)),
          "");
    } catch (SlurmException e) {
      return new History(
          Accounting.UNAVAILABLE, Map.of(), requireNonNullElse(e.getMessage(), "sacct failed"));
    }
  }

  private record History(Accounting accounting, Map<String, List<JobRow>> rows, String problem) {}
}
