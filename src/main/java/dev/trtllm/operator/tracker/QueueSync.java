package dev.trtllm.operator.tracker;

import dev.trtllm.operator.attempt.DesiredAttempt;
import dev.trtllm.operator.attempt.Observation;
import dev.trtllm.operator.remote.Receipt;
import dev.trtllm.operator.remote.WorkDir;
import dev.trtllm.operator.slurm.JobRow;
import java.io.IOException;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.HashMap;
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
final class QueueSync {
  private final Attempts attempts;
  private final QueueSchedule queue;
  private final InstantSource clock;

  QueueSync(Attempts attempts, QueueSchedule queue, InstantSource clock) {
    this.attempts = attempts;
    this.queue = queue;
    this.clock = clock;
  }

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
    Predicate<Attempt> shown =
        a -> a.recordRead && !a.isOver() && !a.submitting && a.changedAt < began;

    adoptDuplicates(cluster, attempts.on(cluster, shown.and(Attempt::isOpen)), byDirectory, shown);
    List<Attempt> live = attempts.on(cluster, shown.and(Attempt::isLive));
    attempts.update(
        live,
        attempt ->
            attempt.tasks.update(
                rowsOf(attempt.directory, byDirectory)
                    .filter(row -> row.id().equals(attempt.id()))
                    .toList()));

    List<Attempt> queued =
        attempts.on(cluster, shown.and(a -> a.isLive() && !a.tasks.live().isEmpty()));
    cancel(
        cluster,
        among(
            queued, a -> a.wants(DesiredAttempt.Goal.CANCEL) && !all(a, QueueSync::isCompleting)));
    cancelDuplicates(cluster, byDirectory);
    amend(cluster, among(queued, a -> !a.wants(DesiredAttempt.Goal.CANCEL)));
    hold(
        cluster,
        among(queued, a -> a.wants(DesiredAttempt.Goal.HOLD) && any(a, QueueSync::couldStart)));
    recallRelease(
        cluster,
        among(queued, a -> a.wants(DesiredAttempt.Goal.RUN) && any(a, JobRow::isHeldByUser)));
    List<Attempt> unreleased = among(queued, a -> a.wants(DesiredAttempt.Goal.RUN) && !a.released);
    recordRelease(cluster, among(unreleased, a -> !any(a, JobRow::isHeldByUser)));
    if (release(cluster, attempts, among(unreleased, a -> !a.released))) {
      queue.hint(Duration.ofSeconds(1));
    } else if (!among(queued, QueueSync::isInFlux).isEmpty()
        || (!queue.awaitsLull() && !among(queued, a -> any(a, QueueSync::isUnweighed)).isEmpty())) {
      queue.followUp(limits.queuePoll());
    }
  }

  /** Releases jobs that the caller has just seen to be ours and held by us; says if it did. */
  static boolean release(ClusterClient cluster, Attempts attempts, List<Attempt> held)
      throws IOException {
    if (held.isEmpty()) {
      return false;
    }
    // Slurm 22.05 silently kills a job whose log it cannot open. The name may need the job's id.
    cluster
        .files()
        .makeDirectories(
            attempts.read(
                () -> held.stream().flatMap(Attempt::logDirectories).distinct().toList()));
    List<String> records =
        held.stream().map(attempt -> attempt.directory + WorkDir.RELEASED).toList();
    Optional<String> refusal = cluster.slurm().release(attempts.ids(held), records);
    attempts.update(
        held,
        attempt -> {
          attempt.obstacle =
              refusal
                  .map(
                      why ->
                          new Observation.Obstacle(Observation.Obstacle.Kind.RELEASE_REFUSED, why))
                  .orElse(null);
          if (refusal.isEmpty()) {
            attempt.released = true;
            attempt.tasks.outdate();
          }
        });
    return refusal.isEmpty();
  }

  /** An sbatch whose answer was lost may have left a held job, which is as good as a new one. */
  private void adoptDuplicates(
      ClusterClient cluster,
      List<Attempt> open,
      Map<String, List<JobRow>> byDirectory,
      Predicate<Attempt> shown)
      throws IOException {
    List<Attempt> adopting = new ArrayList<>();
    List<WorkDir.Offer> offers = new ArrayList<>();
    attempts.update(
        open,
        attempt -> {
          if (!shown.test(attempt)) {
            return;
          }
          Optional<JobRow> duplicate =
              rowsOf(attempt.directory, byDirectory).filter(row -> !row.hasEnded()).findFirst();
          attempt.mayHaveDuplicate = duplicate.isPresent();
          if (duplicate.isPresent() && !attempt.wants(DesiredAttempt.Goal.CANCEL)) {
            adopting.add(attempt);
            offers.add(new WorkDir.Offer(attempt.directory, new Receipt(duplicate.get().id())));
          }
        });
    List<WorkDir.Claim> claims = cluster.files().claim(offers);
    attempts.update(
        adopting,
        claims,
        (attempt, claim) -> {
          attempt.accept(claim, clock.instant());
          if (!offers.get(adopting.indexOf(attempt)).receipt().equals(claim.winner())) {
            // Another's job, which may be younger than this look at the queue.
            attempt.changedAt = attempts.nextRevision();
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
            attempts.read(() -> Optional.ofNullable(attempt == null ? null : attempt.receipt));
        known.ifPresentOrElse(
            receipt -> receipts.put(directory, receipt), () -> untracked.add(directory));
      }
    }
    List<WorkDir.SubmitRecord> records = cluster.files().read(untracked);
    for (int i = 0; i < records.size(); i++) {
      Receipt receipt = records.get(i).receipt();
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
    cluster.slurm().cancel(attempts.ids(unwanted));
    attempts.update(
        unwanted,
        attempt -> {
          if (!attempt.cancelSent) {
            attempt.cancelSent = true;
            queue.hint(Duration.ofMillis(200));
          }
        });
  }

  /** The record goes first: a job held by us but recorded as released would never be released. */
  private void hold(ClusterClient cluster, List<Attempt> waiting) throws IOException {
    if (waiting.isEmpty()) {
      return;
    }
    attempts.update(waiting, attempt -> attempt.released = false);
    cluster.files().recordRelease(Attempts.directories(waiting), false);
    if (cluster.slurm().hold(attempts.ids(waiting))) {
      queue.hint(Duration.ZERO);
    }
  }

  /** Whose hold it is goes by the record, not by memory: a reply may have been lost since. */
  private void recallRelease(ClusterClient cluster, List<Attempt> held) throws IOException {
    attempts.update(
        held,
        cluster.files().read(Attempts.directories(held)),
        (attempt, record) ->
            attempt.released = record.receipt() == null ? attempt.released : record.released());
  }

  /** The job is free though no release is on record, so any hold from now on is a person's. */
  private void recordRelease(ClusterClient cluster, List<Attempt> free) throws IOException {
    cluster.files().recordRelease(Attempts.directories(free), true);
    attempts.update(
        free,
        attempt -> {
          attempt.released = true;
          attempt.obstacle = null;
        });
  }

  private void amend(ClusterClient cluster, List<Attempt> queued) throws IOException {
    for (Attempt attempt : among(queued, a -> !a.desired.amendments().isEmpty())) {
      Map<String, String> owed = attempts.read(() -> new TreeMap<>(attempt.desired.amendments()));
      for (Map.Entry<String, String> change : owed.entrySet()) {
        if (attempts.read(() -> attempt.amended.entrySet().contains(change))) {
          continue;
        }
        String id = attempts.ids(List.of(attempt)).get(0);
        Optional<String> refusal = cluster.slurm().amend(id, change.getKey(), change.getValue());
        attempts.update(
            List.of(attempt),
            same -> {
              attempt.amended.put(change.getKey(), change.getValue());
              attempt.refusal = refusal.map(why -> change + ": " + why).orElse(null);
            });
        queue.hint(Duration.ofSeconds(1));
      }
    }
  }

  private List<Attempt> among(List<Attempt> some, Predicate<Attempt> which) {
    return attempts.read(() -> some.stream().filter(which).toList());
  }

  private static boolean isInFlux(Attempt attempt) {
    return attempt.endExpected
        || (!attempt.released && attempt.wants(DesiredAttempt.Goal.RUN))
        || attempt.cancelSent
        || any(attempt, QueueSync::isCompleting);
  }

  /** The scheduler has yet to give it a reason to wait. */
  private static boolean isUnweighed(JobRow row) {
    return row.isWaiting() && row.reason().equals("None");
  }

  private static boolean isCompleting(JobRow row) {
    return row.state().equals("COMPLETING");
  }

  private static boolean couldStart(JobRow row) {
    return row.state().equals("PENDING") && !row.reason().toLowerCase(Locale.ROOT).contains("held");
  }

  private static boolean any(Attempt attempt, Predicate<JobRow> which) {
    return attempt.tasks.live().stream().anyMatch(which);
  }

  private static boolean all(Attempt attempt, Predicate<JobRow> which) {
    return attempt.tasks.live().stream().allMatch(which);
  }

  private static Stream<JobRow> rowsOf(String directory, Map<String, List<JobRow>> byDirectory) {
    return byDirectory.getOrDefault(directory, List.of()).stream();
  }
}
