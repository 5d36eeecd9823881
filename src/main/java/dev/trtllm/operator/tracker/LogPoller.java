package dev.trtllm.operator.tracker;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.trtllm.operator.remote.WorkDir;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Reads what jobs have added to their logs, a few logs at a time. */
final class LogPoller {
  /** Linking is often silent for minutes, so anything shorter would say nothing. */
  private static final Duration SILENCE = Duration.ofMinutes(5);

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
        followed.stream().filter(a -> !a.logDue.isAfter(now)).limit(AT_ONCE).toList();
    if (!due.isEmpty() && !now.isBefore(nextRound)) {
      attempts.update(due, attempt -> open(attempt, 0, TaskResult.of(attempt.tasks.live().get(0))));
      Set<Attempt> behind = catchUp(cluster, due);
      Duration interval = Collections.min(List.of(INTERVAL, limits.queuePoll()));
      attempts.update(
          due,
          attempt -> {
            attempt.logDue = behind.contains(attempt) ? now : now.plus(interval);
            Instant grewAt = requireNonNullElse(attempt.logGrewAt, now);
            attempt.logGrewAt = grewAt;
            attempt.silentSince = grewAt.plus(SILENCE).isBefore(now) ? grewAt : null;
          });
      nextRound = behind.isEmpty() ? now.plus(SPACING) : now;
      followed = followed(cluster);
    }
    return followed.isEmpty()
        ? Instant.MAX
        : Collections.max(List.of(nextRound, followed.get(0).logDue));
  }

  /** Names the logs of this task as the ones to read, unless some are being read already. */
  void open(Attempt attempt, int task, TaskResult ending) {
    if (attempt.logs.isEmpty()) {
      for (String pattern : attempt.desired.watch().logs()) {
        String file = attempt.tasks.logOf(pattern, requireNonNull(attempt.id()), task, ending);
        attempt.logs.add(new LogTail(file, attempt.reader, attempt.secrets));
      }
    }
  }

  /** Reads one more piece of some of these attempts' logs, and gives those with more to read. */
  Set<Attempt> catchUp(ClusterClient cluster, List<Attempt> all) throws IOException {
    List<Attempt> some = all.subList(0, Math.min(AT_ONCE, all.size()));
    Iterator<Optional<WorkDir.Chunk>> chunks =
        cluster
            .files()
            .readLogs(some.stream().flatMap(a -> a.logs.stream()).map(LogTail::next).toList())
            .iterator();
    Set<Attempt> behind = new HashSet<>(all.subList(some.size(), all.size()));
    // Outside the lock, as only this thread touches logs, and a megabyte takes a while.
    for (Attempt attempt : some) {
      for (LogTail log : attempt.logs) {
        if (log.accept(chunks.next())) {
          attempt.logGrewAt = clock.instant();
        }
        if (log.isBehind()) {
          behind.add(attempt);
        }
      }
    }
    // Progress from the middle of a backlog is old, and after a restart would run backwards.
    attempts.update(
        some.stream().filter(a -> !behind.contains(a)).toList(),
        a -> a.progress = a.reader.progress());
    return behind;
  }

  private List<Attempt> followed(ClusterClient cluster) {
    return attempts
        .on(
            cluster,
            a ->
                a.isLive()
                    && a.desired.watch().follow()
                    && a.tasks.live().stream().anyMatch(row -> !row.isWaiting()))
        .stream()
        .sorted(Comparator.comparing(attempt -> attempt.logDue))
        .toList();
  }
}
