package dev.trtllm.operator.tracker;

import static dev.trtllm.operator.tracker.AttemptState.HELD;

import dev.trtllm.operator.attempt.DesiredAttempt.Goal;
import dev.trtllm.operator.attempt.Observation;
import dev.trtllm.operator.attempt.Observation.Obstacle;
import dev.trtllm.operator.remote.Answer;
import dev.trtllm.operator.remote.Receipt;
import dev.trtllm.operator.remote.WorkDir;
import dev.trtllm.operator.slurm.JobRow;
import java.io.IOException;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Brings jobs in line with their desired states. It acts only straight after a look at the queue,
 * which proves that an id still belongs to our script: ids get reused, and the account may be
 * shared.
 */
record SlurmQueueSync(Attempts attempts, QueueSchedule queue, InstantSource clock) {
  void lookAndAct(ClusterClient cluster, Limits limits) throws IOException {
    long began = attempts.nextRevision();
    Map<String, List<JobRow>> byDirectory = new HashMap<>();
    for (JobRow row : cluster.slurm().queue()) {
      int end = row.command().length() - WorkDir.SCRIPT.length();
      if (row.command().endsWith(WorkDir.SCRIPT) && cluster.files().contains(row.command())) {
        byDirectory
            .computeIfAbsent(row.command().substring(0, end), d -> new ArrayList<>())
            .add(row);
      }
    }
    Predicate<Attempt> shown = a -> a.isUnchangedSince(began);

    adoptDuplicates(cluster, shown.and(Attempt::awaitsReceipt), byDirectory);
    attempts.update(
        attempts.on(cluster, shown.and(Attempt::isLive)),
        a ->
            a.seenInQueue(
                rowsOf(a.directory, byDirectory).filter(row -> row.id().equals(a.id())).toList(),
                clock.instant()));

    List<Attempt> queued =
        attempts.on(cluster, shown.and(a -> a.isLive() && !a.tasks.live().isEmpty()));
    cancel(cluster, wanting(Goal.CANCEL, queued, a -> !a.tasks.all(SlurmQueueSync::isCompleting)));
    cancelDuplicates(cluster, byDirectory);
    amend(cluster, attempts.among(queued, a -> !a.wants(Goal.CANCEL)));
    hold(cluster, wanting(Goal.HOLD, queued, a -> a.tasks.any(SlurmQueueSync::couldStart)));
    List<Attempt> unread =
        rereadRelease(cluster, wanting(Goal.RUN, queued, a -> a.tasks.any(JobRow::isHeldByUser)));
    List<Attempt> held = wanting(Goal.RUN, queued, a -> a.state() == HELD && !unread.contains(a));
    recordRelease(cluster, attempts.among(held, a -> !a.tasks.any(JobRow::isHeldByUser)));
    if (release(cluster, attempts, clock, attempts.among(held, a -> a.state() == HELD))) {
      queue.hint(Duration.ofSeconds(1));
    } else if (!attempts.among(queued, this::isAboutToChange).isEmpty()) {
      queue.followUp(limits.queuePoll());
    }
  }

  /** Releases jobs that the caller has just seen to be ours and held by us; says if it did. */
  static boolean release(
      ClusterClient cluster, Attempts attempts, InstantSource clock, List<Attempt> ours)
      throws IOException {
    List<Attempt> held = new UserDirectories(cluster, attempts, clock).withLogDirectories(ours);
    if (held.isEmpty()) {
      return false;
    }
    // A filler that survives this ends as soon as it starts, so a refusal stops nothing.
    Stream<String> fillers =
        held.stream().flatMap(a -> a.tasks.fillers(a.id(), a.desired().request()).stream());
    cluster.slurm().cancel(attempts.locked(fillers::toList));
    List<String> records =
        held.stream().map(attempt -> attempt.directory + WorkDir.RELEASED).toList();
    Optional<String> refusal = cluster.slurm().release(attempts.ids(held), records);
    attempts.update(
        held,
        attempt -> {
          if (refusal.isPresent()) {
            attempt.blocked(Obstacle.Kind.RELEASE_REFUSED, refusal.get());
          } else {
            attempt.tasks.markStale();
            released(attempt);
          }
        });
    return refusal.isEmpty();
  }

  /** An sbatch whose answer was lost may have left a held job, which is as good as a new one. */
  private void adoptDuplicates(
      ClusterClient cluster, Predicate<Attempt> which, Map<String, List<JobRow>> byDirectory)
      throws IOException {
    Map<Attempt, Receipt> offers = new LinkedHashMap<>();
    attempts.update(
        attempts.on(cluster, which),
        attempt -> {
          // The submitting thread may have taken it since the list was made.
          if (!which.test(attempt)) {
            return;
          }
          Optional<JobRow> duplicate =
              rowsOf(attempt.directory, byDirectory).filter(row -> !row.hasEnded()).findFirst();
          attempt.duplicateSuspected(duplicate.isPresent());
          if (duplicate.isPresent() && !attempt.wants(Goal.CANCEL)) {
            offers.put(attempt, new Receipt(duplicate.get().id()));
          }
        });
    attempts.claim(
        cluster,
        offers,
        clock,
        (attempt, won) -> {
          if (!won) {
            // Another leader's job, which may be younger than this look at the queue.
            attempt.changedAt(attempts.nextRevision());
            queue.hint(Duration.ofSeconds(1));
          }
        });
  }

  /** Cancels held jobs whose directory has a receipt for something else, tracked here or not. */
  private void cancelDuplicates(ClusterClient cluster, Map<String, List<JobRow>> byDirectory)
      throws IOException {
    Map<String, Receipt> receipts = new HashMap<>();
    List<String> untracked = new ArrayList<>();
    for (String directory : byDirectory.keySet()) {
      if (rowsOf(directory, byDirectory).anyMatch(JobRow::isHeldByUser)) {
        Attempt attempt = attempts.find(directory);
        Optional<Receipt> known =
            attempt == null ? Optional.empty() : attempts.locked(attempt::receipt);
        known.ifPresentOrElse(
            receipt -> receipts.put(directory, receipt), () -> untracked.add(directory));
      }
    }
    List<Answer<WorkDir.SubmitRecord>> records = cluster.files().read(untracked);
    for (int i = 0; i < records.size(); i++) {
      WorkDir.SubmitRecord record = records.get(i).value();
      Receipt receipt = record == null ? null : record.receipt();
      if (receipt != null) {
        receipts.put(untracked.get(i), receipt);
      }
    }
    Set<String> duplicates = new TreeSet<>();
    receipts.forEach(
        (directory, receipt) ->
            rowsOf(directory, byDirectory)
                .filter(row -> row.isHeldByUser() && !row.id().equals(receipt.jobId()))
                .forEach(row -> duplicates.add(row.id())));
    cluster.slurm().cancel(duplicates);
  }

  private void cancel(ClusterClient cluster, List<Attempt> unwanted) throws IOException {
    // Apart, so that a job that the site protects does not protect the others.
    Predicate<Attempt> refused = attempt -> attempt.isBlockedBy(Obstacle.Kind.CANCEL_REFUSED);
    for (List<Attempt> some :
        List.of(attempts.among(unwanted, refused.negate()), attempts.among(unwanted, refused))) {
      Optional<String> complaint = cluster.slurm().cancel(attempts.ids(some));
      attempts.update(
          some,
          attempt -> {
            if (!attempt.wasCancelled()) {
              // A complaint may be about another job, so it counts only if this one lives on.
              attempt.cancelSent();
              queue.hint(Duration.ofMillis(200));
            } else if (complaint.isPresent()) {
              attempt.blocked(Obstacle.Kind.CANCEL_REFUSED, complaint.get());
            } else if (refused.test(attempt)) {
              attempt.unblocked();
            }
          });
    }
  }

  /** The record goes first: a job held by us but recorded as released would never be released. */
  private void hold(ClusterClient cluster, List<Attempt> waiting) throws IOException {
    if (waiting.isEmpty()) {
      return;
    }
    attempts.update(waiting, attempt -> attempt.releaseRecorded(false));
    cluster.files().recordRelease(Attempts.directories(waiting), false);
    if (cluster.slurm().hold(attempts.ids(waiting))) {
      queue.hint(Duration.ZERO);
    }
  }

  /**
   * Whose hold it is goes by the record, not by memory: a reply may have been lost since. Gives
   * those whose record cannot be read.
   */
  private List<Attempt> rereadRelease(ClusterClient cluster, List<Attempt> held)
      throws IOException {
    List<Attempt> unread = new ArrayList<>();
    attempts.update(
        held,
        cluster.files().read(Attempts.directories(held)),
        (a, answer) -> {
          WorkDir.SubmitRecord record = a.files.record.take(answer, clock.instant());
          if (record == null) {
            unread.add(a);
          } else {
            a.releaseRecorded(record.receipt() == null ? a.state() != HELD : record.released());
          }
        });
    return unread;
  }

  /** The job is free though no release is on record, so any hold from now on is a person's. */
  private void recordRelease(ClusterClient cluster, List<Attempt> free) throws IOException {
    cluster.files().recordRelease(Attempts.directories(free), true);
    attempts.update(free, SlurmQueueSync::released);
  }

  private static void released(Attempt attempt) {
    attempt.releaseRecorded(true);
    attempt.unblocked();
  }

  private void amend(ClusterClient cluster, List<Attempt> queued) throws IOException {
    for (Attempt attempt : attempts.among(queued, a -> !a.desired().amendments().isEmpty())) {
      Map<String, String> owed =
          attempts.locked(() -> new TreeMap<>(attempt.desired().amendments()));
      Observation seen = attempts.locked(attempt::observation);
      owed.entrySet().removeAll(seen.amended().entrySet());
      for (Map.Entry<String, String> change : owed.entrySet()) {
        String id = attempts.locked(attempt::id);
        Optional<String> refusal = cluster.slurm().amend(id, change.getKey(), change.getValue());
        attempts.update(List.of(attempt), a -> a.amendmentAnswered(change, refusal.orElse(null)));
        queue.hint(Duration.ofSeconds(1));
      }
    }
  }

  private List<Attempt> wanting(Goal goal, List<Attempt> some, Predicate<Attempt> which) {
    return attempts.among(some, attempt -> attempt.wants(goal) && which.test(attempt));
  }

  private boolean isAboutToChange(Attempt attempt) {
    return attempt.end.expected
        || (attempt.state() == HELD && attempt.wants(Goal.RUN))
        || attempt.wasCancelled()
        || attempt.tasks.any(SlurmQueueSync::isCompleting)
        || (attempt.tasks.any(SlurmQueueSync::lacksReason) && !queue.inBurst());
  }

  /** The scheduler has yet to give it a reason to wait. */
  private static boolean lacksReason(JobRow row) {
    return row.isWaiting() && row.reason().equals("None");
  }

  private static boolean isCompleting(JobRow row) {
    return row.state().equals("COMPLETING");
  }

  private static boolean couldStart(JobRow row) {
    return row.state().equals("PENDING") && !row.reason().toLowerCase(Locale.ROOT).contains("held");
  }

  private static Stream<JobRow> rowsOf(String directory, Map<String, List<JobRow>> byDirectory) {
    return byDirectory.getOrDefault(directory, List.of()).stream();
  }
}
