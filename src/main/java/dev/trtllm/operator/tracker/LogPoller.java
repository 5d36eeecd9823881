package dev.trtllm.operator.tracker;

import dev.trtllm.operator.remote.Answer;
import dev.trtllm.operator.remote.WorkDir;
import dev.trtllm.operator.slurm.JobRow;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Reads what jobs have added to their logs, a few logs at a time. */
final class LogPoller {
  private static final Duration INTERVAL = Duration.ofSeconds(5);

  /** Bounds both the reply's size and the reads a second, however many jobs run. */
  private static final int AT_ONCE = 8;

  private static final Duration SPACING = Duration.ofMillis(500);

  private final Attempts attempts;
  private final InstantSource clock;
  private Instant nextRound = Instant.MIN;

  LogPoller(Attempts attempts, InstantSource clock) {
    this.attempts = attempts;
    this.clock = clock;
  }

  /** Follows the running jobs that asked for it, and says when to call again. */
  Instant step(ClusterClient cluster, Limits limits) throws IOException {
    Instant now = clock.instant();
    List<Attempt> followed = followed(cluster);
    List<Attempt> due =
        followed.stream().filter(a -> !a.logs.due.isAfter(now)).limit(AT_ONCE).toList();
    if (!due.isEmpty() && !now.isBefore(nextRound)) {
      attempts.update(due, attempt -> open(attempt, 0, TaskResult.of(attempt.tasks.live().get(0))));
      Set<Attempt> behind = catchUp(cluster, due);
      Duration interval = Collections.min(List.of(INTERVAL, limits.queuePoll()));
      attempts.update(
          due,
          a ->
              a.logs.polled(
                  now,
                  Collections.max(
                      List.of(a.files.logs.due(), behind.contains(a) ? now : now.plus(interval)))));
      nextRound = behind.stream().anyMatch(a -> a.files.logs.isDue(now)) ? now : now.plus(SPACING);
      followed = followed(cluster);
    }
    return followed.isEmpty()
        ? Instant.MAX
        : Collections.max(List.of(nextRound, followed.get(0).logs.due));
  }

  /** Names the logs of this task as the ones to read, unless some are being read already. */
  void open(Attempt attempt, int task, TaskResult result) {
    if (attempt.logs.tails.isEmpty() && !attempt.files.secretsUnknown) {
      for (String pattern : attempt.desired().watch().logs()) {
        String file = attempt.tasks.logOf(pattern, attempt.id(), task, result);
        attempt.logs.tails.add(
            new LogTail(
                file, attempt.logs.reader, attempt.secrets, attempt.desired().watch().follow()));
      }
    }
  }

  /**
   * Reads one more piece of some of these attempts' logs, and gives those with more to read, be it
   * that a log gave no answer.
   */
  Set<Attempt> catchUp(ClusterClient cluster, List<Attempt> all) throws IOException {
    List<Attempt> some = all.subList(0, Math.min(AT_ONCE, all.size()));
    attempts.update(some, LogPoller::beginPass);
    // One log after the other, or a long output would seem to go on after the error in the other.
    List<WorkDir.Span> spans =
        some.stream().flatMap(a -> a.logs.unread.stream().limit(1)).map(LogTail::next).toList();
    Iterator<Answer<Optional<WorkDir.Chunk>>> chunks = cluster.files().readLogs(spans).iterator();
    Set<Attempt> behind = new HashSet<>(all.subList(some.size(), all.size()));
    // Outside the lock, as only this thread touches logs, and a megabyte takes a while.
    List<Answer<?>> worst = new ArrayList<>();
    for (Attempt attempt : some) {
      Answer<?> soFar = Answer.of(true);
      for (LogTail log : attempt.logs.unread.stream().limit(1).toList()) {
        Answer<Optional<WorkDir.Chunk>> answer = chunks.next();
        if (answer.value() == null) {
          soFar = soFar.problem() == null ? answer : soFar;
        } else if (log.accept(answer.value())) {
          attempt.logs.grewAt = clock.instant();
        }
        if (answer.value() != null && !log.isBehind()) {
          attempt.logs.unread.remove(log);
        }
      }
      if (!attempt.logs.unread.isEmpty()
          || (attempt.logs.passBeganEarly && attempts.locked(attempt.tasks::hasLeftQueue))) {
        behind.add(attempt);
      }
      worst.add(soFar);
    }
    attempts.update(some, worst, (a, answer) -> a.files.logs.take(answer, clock.instant()));
    // Progress from the middle of a backlog is old, and after a restart would run backwards.
    attempts.update(
        some.stream().filter(a -> !behind.contains(a)).toList(),
        a -> a.logs.progress = a.logs.reader.progress());
    return behind;
  }

  private static void beginPass(Attempt attempt) {
    if (attempt.logs.unread.isEmpty()) {
      attempt.logs.unread.addAll(attempt.logs.tails);
      attempt.logs.passBeganEarly = !attempt.tasks.hasLeftQueue();
    }
  }

  private List<Attempt> followed(ClusterClient cluster) {
    List<Attempt> running =
        attempts.on(
            cluster,
            a -> a.isLive() && a.desired().watch().follow() && !a.tasks.all(JobRow::isWaiting));
    running.sort(Comparator.comparing(attempt -> attempt.logs.due));
    return running;
  }
}
