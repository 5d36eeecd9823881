package dev.trtllm.operator.tracker;

import dev.trtllm.operator.attempt.DesiredAttempt.Goal;
import dev.trtllm.operator.attempt.Observation.Obstacle;
import dev.trtllm.operator.remote.Receipt;
import dev.trtllm.operator.slurm.JobRow;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;

/** One round of all that the watching thread does, the urgent first. */
final class Watcher {
  private static final Duration MARKERS_WHILE_RUNNING = Duration.ofMillis(500);
  private static final Duration MARKERS_WHILE_WAITING = Duration.ofSeconds(1);

  final FileChecks fileChecks;
  final PostJobTasks postJobTasks;
  private final Attempts attempts;
  private final QueueSchedule queue;
  private final InstantSource clock;
  private final SlurmQueueSync queueSync;
  private final RecordReader records;
  private final LogPoller logs;
  private final OutcomeResolver outcomes;
  private Instant markersDue = Instant.MIN;

  Watcher(Attempts attempts, QueueSchedule queue, InstantSource clock) {
    this.attempts = attempts;
    this.queue = queue;
    this.clock = clock;
    this.queueSync = new SlurmQueueSync(attempts, queue, clock);
    this.fileChecks = new FileChecks(clock);
    this.records = new RecordReader(attempts, queue, clock);
    this.logs = new LogPoller(attempts, clock);
    this.outcomes = new OutcomeResolver(attempts, logs, clock);
    this.postJobTasks = new PostJobTasks(attempts, clock);
  }

  Instant step(ClusterClient cluster, Limits limits) throws IOException {
    List<Instant> due = new ArrayList<>();
    if (markOtherClusters(cluster)) {
      // There is nothing to ask about them, but the caller must notice if the connection dies.
      due.add(clock.instant().plus(limits.queuePoll()));
    }
    due.add(records.step(cluster));
    due.add(withdraw(cluster));
    due.add(takeMarkers(cluster));
    if (!clock.instant().isBefore(queueDue(cluster, limits))) {
      queue.querying();
      try {
        queueSync.lookAndAct(cluster, limits);
      } catch (IOException | RuntimeException e) {
        queue.failed();
        throw e;
      }
    }
    due.add(outcomes.step(cluster, limits));
    due.add(fileChecks.answer(cluster));
    due.add(logs.step(cluster, limits));
    due.add(postJobTasks.step(cluster));
    due.add(queueDue(cluster, limits));
    return Collections.min(due);
  }

  private Instant queueDue(ClusterClient cluster, Limits limits) {
    Predicate<Attempt> mayBeQueued = a -> a.isLive() || a.is(AttemptState.UNCONFIRMED);
    return queue.due(!attempts.on(cluster, mayBeQueued).isEmpty(), limits.queuePoll());
  }

  /** The host now leads to another cluster than some attempts belong to, or leads back. */
  private boolean markOtherClusters(ClusterClient cluster) {
    Predicate<Attempt> elsewhere = attempt -> !attempt.desired().cluster().equals(cluster.name());
    Predicate<Attempt> marked = a -> a.isBlockedBy(Obstacle.Kind.OTHER_CLUSTER);
    attempts.update(attempts.where(marked.and(elsewhere.negate())), Attempt::unblocked);
    attempts.update(
        attempts.where(elsewhere.and(marked.negate())),
        attempt -> attempt.blocked(Obstacle.Kind.OTHER_CLUSTER, cluster.name()));
    return !attempts.where(elsewhere.and(attempt -> !attempt.isOver())).isEmpty();
  }

  /** A cancel competes with the submission for the receipt, and whichever wins is final. */
  private Instant withdraw(ClusterClient cluster) throws IOException {
    Instant now = clock.instant();
    Predicate<Attempt> unwanted = a -> a.awaitsReceipt() && a.wants(Goal.CANCEL);
    Map<Attempt, Receipt> offers = new LinkedHashMap<>();
    for (Attempt attempt : attempts.on(cluster, unwanted.and(a -> a.retry.allows(now)))) {
      offers.put(attempt, Receipt.WITHDRAWN);
    }
    attempts.claim(
        cluster,
        offers,
        clock,
        (attempt, won) -> {
          if (attempt.isLive()) {
            queue.urgent();
          } else if (attempt.mayHaveDuplicate()) {
            queue.expectDuplicate();
          }
        });
    return attempts.earliest(attempts.on(cluster, unwanted), attempt -> attempt.retry.until());
  }

  private Instant takeMarkers(ClusterClient cluster) throws IOException {
    List<Attempt> live = attempts.on(cluster, Attempt::isLive);
    if (live.isEmpty()) {
      return Instant.MAX;
    }
    if (clock.instant().isBefore(markersDue)) {
      return markersDue;
    }
    Set<String> markers = cluster.files().takeMarkers();
    if (!markers.isEmpty()) {
      queue.hint(Duration.ZERO);
      attempts.update(
          attempts.on(
              cluster, a -> markers.contains(a.startMarker) || markers.contains(a.endMarker)),
          a ->
              a.end.expected =
                  markers.contains(a.endMarker) && a.desired().watch().tasks() == null);
    }
    boolean allWaiting =
        attempts.among(live, a -> !a.tasks.isSeen() || !a.tasks.all(JobRow::isWaiting)).isEmpty();
    markersDue = clock.instant().plus(allWaiting ? MARKERS_WHILE_WAITING : MARKERS_WHILE_RUNNING);
    return markersDue;
  }
}
