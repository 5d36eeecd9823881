package dev.trtllm.operator.tracker;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.trtllm.operator.attempt.DesiredAttempt;
import dev.trtllm.operator.attempt.JobRequest;
import dev.trtllm.operator.attempt.Observation.Obstacle;
import dev.trtllm.operator.remote.Receipt;
import dev.trtllm.operator.remote.WorkDir;
import dev.trtllm.operator.slurm.Slurm;
import dev.trtllm.operator.slurm.Submission;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Submits held, publishes the id as the receipt, and releases only the job that the receipt names.
 * It can stop at any point: {@link QueueSync} finishes or undoes whatever it left.
 */
final class Submitter {
  private static final int BURST = 15;

  private final Attempts attempts;
  private final QueueSchedule queue;
  private final InstantSource clock;

  /** Submit limits that Slurm says we are at, by {@link JobRequest#limitGroup}. */
  private final Map<String, Deferral> deferrals = new HashMap<>();

  private final Backoff unanswered = new Backoff(Duration.ofSeconds(1), Duration.ofMinutes(1));
  private RateLimiter limiter;
  private int limiterPerMinute = 1;
  private int batchSize = 1;
  private int liveBefore;

  private record Deferral(Backoff backoff, String why) {}

  Submitter(Attempts attempts, QueueSchedule queue, InstantSource clock) {
    this.attempts = attempts;
    this.queue = queue;
    this.clock = clock;
    this.limiter = new RateLimiter(BURST, limiterPerMinute, clock);
  }

  /** Submits one batch, if any is due, and says when to call again. */
  Instant step(ClusterClient cluster, Limits limits) throws IOException {
    if (limits.submitsPerMinute() != limiterPerMinute) {
      limiterPerMinute = limits.submitsPerMinute();
      limiter = new RateLimiter(BURST, limiterPerMinute, clock);
    }
    List<DesiredAttempt> requested = new ArrayList<>();
    List<Attempt> batch = new ArrayList<>();
    Instant due = choose(cluster, limits, batch, requested);
    if (batch.isEmpty()) {
      return due;
    }
    queue.submitting();
    try {
      submit(cluster, batch, requested);
    } catch (IOException | RuntimeException e) {
      attempts.update(batch, attempt -> attempt.mayHaveDuplicate = true);
      queue.expectDuplicate();
      throw e;
    } finally {
      attempts.update(
          batch,
          attempt -> {
            attempt.submitting = false;
            attempt.changedAt = attempts.nextRevision();
          });
      queue.submitted();
      // A backlog may have no lull for minutes, and these go nowhere until the queue is looked at.
      if (attempts
          .map(batch, a -> a.mayHaveDuplicate || (a.isLive() && !a.released))
          .contains(true)) {
        queue.hint(Duration.ofSeconds(1));
      }
    }
    return clock.instant();
  }

  /** Fills the batch in order of age, tells the others why they wait, and says when one is due. */
  private Instant choose(
      ClusterClient cluster, Limits limits, List<Attempt> batch, List<DesiredAttempt> requested) {
    Instant now = clock.instant();
    int live =
        attempts
            .on(cluster, a -> a.isLive() || (!a.recordRead && a.desired.knownId() != null))
            .size();
    if (live < liveBefore) {
      // A job that ends may have made room under a submit limit.
      deferrals.values().forEach(deferral -> deferral.backoff().reset());
    }
    liveBefore = live;
    List<Attempt> waiting =
        attempts.read(
            () ->
                attempts.on(cluster, Submitter::canSubmit).stream()
                    .sorted(
                        Comparator.comparing((Attempt a) -> a.desired.since())
                            .thenComparing(a -> a.directory))
                    .toList());
    List<Instant> dueTimes = new ArrayList<>(List.of(Instant.MAX));
    attempts.update(
        waiting,
        attempt -> {
          if (!canSubmit(attempt)) {
            return;
          }
          Deferral deferral =
              deferrals.isEmpty() ? null : deferrals.get(limitGroup(attempt.desired));
          Instant due =
              Collections.max(
                  List.of(attempt.desired.since(), attempt.retry.until(), unanswered.until()));
          if (live + batch.size() >= limits.maxJobs()) {
            attempt.obstacle =
                new Obstacle(Obstacle.Kind.JOB_LIMIT, Integer.toString(limits.maxJobs()));
          } else if (deferral != null && !deferral.backoff().allows(now)) {
            attempt.obstacle = new Obstacle(Obstacle.Kind.SUBMIT_DEFERRED, deferral.why());
            dueTimes.add(deferral.backoff().until());
          } else if (due.isAfter(now)) {
            dueTimes.add(due);
          } else if (batch.size() < batchSize && limiter.take(1) == 1) {
            attempt.submitting = true;
            batch.add(attempt);
            requested.add(attempt.desired);
          } else if (batch.isEmpty()) {
            dueTimes.add(now.plus(limiter.untilNext()));
          }
        });
    return Collections.min(dueTimes);
  }

  private static boolean canSubmit(Attempt attempt) {
    return attempt.isOpen()
        && attempt.wants(DesiredAttempt.Goal.RUN)
        && attempt.desired.request() != null
        && !attempt.mayHaveDuplicate;
  }

  private void submit(ClusterClient cluster, List<Attempt> batch, List<DesiredAttempt> requested)
      throws IOException {
    List<Optional<String>> errors = cluster.files().prepare(requested);
    List<Attempt> prepared = new ArrayList<>();
    List<DesiredAttempt> preparedRequests = new ArrayList<>();
    attempts.update(
        batch,
        errors,
        (attempt, error) -> {
          DesiredAttempt desired = requested.get(batch.indexOf(attempt));
          // Kept together: a Secret may have changed since an earlier try wrote the file.
          attempt.secrets =
              Stream.concat(attempt.secrets.stream(), request(desired).secrets().values().stream())
                  .distinct()
                  .toList();
          if (error.isPresent()) {
            attempt.stumble(Obstacle.Kind.CANNOT_WRITE, error.get(), clock.instant());
          } else {
            prepared.add(attempt);
            preparedRequests.add(desired);
          }
        });

    List<Submission> answers =
        cluster.slurm().submitHeld(preparedRequests.stream().map(Submitter::batch).toList());
    List<Attempt> answered = new ArrayList<>();
    List<WorkDir.Offer> offers = new ArrayList<>();
    attempts.update(
        prepared,
        answers,
        (attempt, answer) ->
            receiptFor(attempt, preparedRequests.get(prepared.indexOf(attempt)), answer)
                .ifPresent(
                    receipt -> {
                      answered.add(attempt);
                      offers.add(new WorkDir.Offer(attempt.directory, receipt));
                    }));
    // One job at a time while Slurm is slow or at a limit: each costs a time-out, or a refusal.
    batchSize = answered.size() == batch.size() ? Math.min(BURST, 2 * batchSize) : 1;

    List<Attempt> won = new ArrayList<>();
    attempts.update(
        answered,
        cluster.files().claim(offers),
        (attempt, claim) -> {
          attempt.accept(claim, clock.instant());
          if (!offers.get(answered.indexOf(attempt)).receipt().equals(claim.winner())) {
            attempt.mayHaveDuplicate = true;
            queue.expectDuplicate();
          } else if (attempt.isLive()
              && attempt.wants(DesiredAttempt.Goal.RUN)
              && !attempt.released) {
            // Not if already released: after a loss of state, an old receipt can name a new job.
            won.add(attempt);
          }
        });
    QueueSync.release(cluster, attempts, won);
  }

  /** The receipt to offer, if the answer settles the attempt. */
  private Optional<Receipt> receiptFor(Attempt attempt, DesiredAttempt desired, Submission answer) {
    Instant now = clock.instant();
    return switch (answer.verdict()) {
      case ACCEPTED -> {
        unanswered.reset();
        deferrals.remove(limitGroup(desired));
        yield Optional.of(new Receipt(answer.text()));
      }
      case REJECTED -> Optional.of(Receipt.rejected(answer.text()));
      case DEFERRED -> {
        Deferral earlier = deferrals.get(limitGroup(desired));
        Backoff backoff =
            earlier == null
                ? new Backoff(Duration.ofSeconds(5), Duration.ofMinutes(2))
                : earlier.backoff();
        backoff.fail(now);
        deferrals.put(limitGroup(desired), new Deferral(backoff, answer.text()));
        attempt.obstacle = new Obstacle(Obstacle.Kind.SUBMIT_DEFERRED, answer.text());
        yield Optional.empty();
      }
      case UNKNOWN -> {
        if (attempt.receipt == null) {
          attempt.stumble(Obstacle.Kind.SUBMIT_UNCONFIRMED, answer.text(), now);
        }
        attempt.mayHaveDuplicate = true;
        if (unanswered.allows(now) && attempt.retry.until().isBefore(now.plusSeconds(3))) {
          // Only a first failure slows the others: an attempt that always fails must not.
          unanswered.fail(now);
        }
        queue.expectDuplicate();
        yield Optional.empty();
      }
    };
  }

  private static Slurm.Batch batch(DesiredAttempt desired) {
    JobRequest request = request(desired);
    return new Slurm.Batch(
        desired.directory() + WorkDir.SCRIPT,
        requireNonNullElse(request.workingDir(), desired.directory()),
        request.options());
  }

  private static String limitGroup(DesiredAttempt desired) {
    return request(desired).limitGroup();
  }

  private static JobRequest request(DesiredAttempt desired) {
    return requireNonNull(desired.request());
  }
}
