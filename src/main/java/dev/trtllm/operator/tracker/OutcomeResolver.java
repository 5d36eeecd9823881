package dev.trtllm.operator.tracker;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.trtllm.operator.attempt.DesiredAttempt.Goal;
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
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Finds out how jobs that have left the queue ended: from Slurm, their own records, and their logs.
 */
record OutcomeResolver(Attempts attempts, LogPoller logs, InstantSource clock) {
  /** Keeps one round short, so that a cancel never waits long behind it. */
  private static final int AT_ONCE = 200;

  /** Examines the jobs that are due, and says when the next one is. */
  Instant step(ClusterClient cluster, Limits limits) throws IOException {
    Instant now = clock.instant();
    List<Attempt> due = attempts.on(cluster, a -> needsEvidence(a) && !due(a, limits).isAfter(now));
    // Those whose files give no answer must not keep the front of the line.
    due.sort(
        Comparator.comparing(
            a -> Collections.max(List.of(a.files.exitRecords.due(), a.files.logs.due()))));
    if (!due.isEmpty()) {
      examine(cluster, limits, due.subList(0, Math.min(AT_ONCE, due.size())));
    }
    return attempts.earliest(
        attempts.on(cluster, OutcomeResolver::needsEvidence), a -> due(a, limits));
  }

  private static Instant due(Attempt a, Limits limits) {
    return Collections.max(
        List.of(a.end.due(limits), a.files.exitRecords.due(), a.files.logs.due()));
  }

  /** An array's tasks can also be purged while others still run. */
  private static boolean needsEvidence(Attempt a) {
    return a.is(AttemptState.LEFT_QUEUE)
        || (a.isLive() && a.desired().watch().tasks() != null && !a.tasks.unexplained().isEmpty());
  }

  private void examine(ClusterClient cluster, Limits limits, List<Attempt> some)
      throws IOException {
    Instant now = clock.instant();
    Map<Attempt, Evidence> evidence = exitRecords(cluster, limits, some);
    List<Attempt> due = List.copyOf(evidence.keySet());
    List<Evidence> found = List.copyOf(evidence.values());
    List<Attempt> absent = attempts.among(due, a -> !a.tasks.unexplained().isEmpty());
    History history = history(cluster, attempts.ids(absent));
    List<Attempt> failed = new ArrayList<>();
    attempts.update(
        due,
        found,
        (attempt, its) -> {
          explain(attempt, history, its.own(), its.waitedOut());
          Map.Entry<Integer, TaskResult> task = attempt.tasks.decidingTask().orElse(null);
          if (task != null && !task.getValue().completed() && !attempt.wasCancelled()) {
            logs.open(attempt, task.getKey(), task.getValue());
            failed.add(attempt);
          } else if (attempt.state() == AttemptState.LEFT_QUEUE) {
            attempt.files.logs.reset();
          }
        });
    Set<Attempt> unread = logs.catchUp(cluster, failed);
    attempts.update(
        due,
        found,
        (attempt, its) -> {
          if (unread.contains(attempt)) {
            if (attempt.files.logs.problem() == null || needsLog(attempt, its.own())) {
              return;
            }
            attempt.files.logs.reset();
          }
          attempt.end.examined(its.askedAt(), now);
          if (attempt.state() == AttemptState.LEFT_QUEUE) {
            attempt.blocked(Obstacle.Kind.AWAITING_EVIDENCE, history.problem());
            outcome(attempt, its.own(), its.waitedOut()).ifPresent(attempt::ended);
          } else {
            attempt.unblocked();
          }
        });
  }

  /** A job that never started may have failed for the very reason that its log is unreadable. */
  private static boolean needsLog(Attempt attempt, WorkDir.ExitRecords own) {
    return !attempt.wants(Goal.CANCEL)
        && attempt
            .tasks
            .decidingTask()
            .filter(task -> own.starts().containsKey(task.getKey()))
            .isPresent();
  }

  /** Of those attempts whose records could be read, or that are cancelled and do without. */
  private Map<Attempt, Evidence> exitRecords(
      ClusterClient cluster, Limits limits, List<Attempt> some) throws IOException {
    Instant now = clock.instant();
    Map<Attempt, Evidence> evidence = new LinkedHashMap<>();
    attempts.update(some, a -> a.end.askedAt = requireNonNullElse(a.end.askedAt, now));
    attempts.update(
        some,
        cluster.files().exitRecords(Attempts.directories(some)),
        (attempt, answer) -> {
          Instant askedAt = requireNonNull(attempt.end.askedAt);
          WorkDir.ExitRecords own = attempt.files.exitRecords.take(answer, now);
          if (own != null) {
            attempt.end.askedAt = null;
            boolean waitedOut = !askedAt.isBefore(attempt.end.deadline(limits));
            evidence.put(attempt, new Evidence(own, askedAt, waitedOut));
          } else if (attempt.wants(Goal.CANCEL) && answer.problem() != null) {
            evidence.put(
                attempt, new Evidence(new WorkDir.ExitRecords(Map.of(), Map.of()), now, true));
          }
        });
    return evidence;
  }

  private record Evidence(WorkDir.ExitRecords own, Instant askedAt, boolean waitedOut) {}

  private static void explain(
      Attempt attempt, History history, WorkDir.ExitRecords own, boolean waitedOut) {
    Map<Integer, List<JobRow>> byTask = new HashMap<>();
    for (JobRow row : history.rows().getOrDefault(attempt.id(), List.of())) {
      if (row.runs(attempt.directory + WorkDir.SCRIPT)) {
        TaskStates.tasks(row)
            .forEach(task -> byTask.computeIfAbsent(task, t -> new ArrayList<>()).add(row));
      }
    }
    // Whoever cancels wants the job gone, which it is, and should not wait for accounting.
    Accounting accounting =
        history.accounting() == Accounting.UNAVAILABLE && attempt.wants(Goal.CANCEL)
            ? Accounting.ANSWERED
            : history.accounting();
    for (int task : attempt.tasks.unexplained()) {
      TaskResult.ofAbsent(
              accounting,
              byTask.getOrDefault(task, List.of()),
              own.starts().get(task),
              waitedOut || attempt.wasCancelled())
          .ifPresent(result -> attempt.tasks.explain(task, result));
    }
  }

  /** Empty while a task is unexplained, or a file that is needed may only be late. */
  private static Optional<Outcome> outcome(
      Attempt attempt, WorkDir.ExitRecords own, boolean waitedOut) {
    Map.Entry<Integer, TaskResult> task = attempt.tasks.decidingTask().orElse(null);
    if (task == null) {
      return Optional.empty();
    }
    TaskResult result = task.getValue();
    WorkDir.Start start = own.starts().get(task.getKey());
    JobRow row = result.row();
    boolean reported =
        start != null
            && start.exitCode() != null
            && (row == null || start.restart() >= row.restarts());
    boolean logFound = attempt.logs.tails.stream().anyMatch(LogTail::wasFound);
    boolean complete =
        result.completed() ? reported : logFound || !result.hasLog() || attempt.wants(Goal.CANCEL);
    if (!complete && !waitedOut) {
      return Optional.empty();
    }
    attempt.logs.tails.forEach(LogTail::flush);
    return Optional.of(
        new Outcome(
            result.state(),
            result.exitCode(),
            row == null ? "" : row.reason(),
            own.outputs(),
            reported,
            reported && start != null && start.terminated(),
            result.completed() ? List.of() : attempt.logs.reader.clues(),
            logFound && !result.completed() ? attempt.logs.reader.tail() : null));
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
