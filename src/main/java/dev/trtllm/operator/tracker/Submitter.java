package dev.trtllm.operator.tracker;

import static dev.trtllm.operator.tracker.AttemptState.HELD;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.trtllm.operator.attempt.DesiredAttempt;
import dev.trtllm.operator.attempt.DesiredAttempt.Goal;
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
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Submits held, publishes the id as the receipt, and releases only the job that the receipt names.
 * It can stop at any point: {@link SlurmQueueSync} finishes or undoes whatever it left.
 */
final class Submitter {
  private static final int BURST = 15;

  private final Attempts attempts;
  private final QueueSchedule queue;
  private final InstantSource clock;

  /** Submit limits that Slurm says we are at, by {@link JobRequest#limitGroup}. */
  private final Map<String, Deferral> deferrals = new HashMap<>();

  private final FailedSubmissions failed;
  private final SubmitTests tests;
  private RateLimiter rateLimit;
  private int submitsPerMinute = 1;
  private int batchSize = 1;
  private int liveBefore;

  /**
   * Lets a few attempts ask for themselves, in case a deferral was only about the job that got it.
   */
  private final RateLimiter pastDeferrals;

  private final Set<Attempt> deferred = Collections.newSetFromMap(new WeakHashMap<>());

  private record Deferral(Backoff backoff, String why) {}

  Submitter(Attempts attempts, QueueSchedule queue, InstantSource clock) {
    this.attempts = attempts;
    this.queue = queue;
    this.clock = clock;
    this.failed = new FailedSubmissions(clock);
    this.pastDeferrals = new RateLimiter(BURST, 6, clock);
    this.tests = new SubmitTests(attempts);
    this.rateLimit = new RateLimiter(BURST, submitsPerMinute, clock);
  }

  /** Submits one batch, if any is due, and says when to call again. */
  Instant step(ClusterClient cluster, Limits limits) throws IOException {
    if (limits.submitsPerMinute() != submitsPerMinute) {
      submitsPerMinute = limits.submitsPerMinute();
      rateLimit = new RateLimiter(BURST, submitsPerMinute, clock);
    }
    // Each with its desired state as it is now, which may lose its request at any moment.
    Map<Attempt, DesiredAttempt> chosen = new LinkedHashMap<>();
    Instant due = choose(cluster, limits, chosen);
    if (chosen.isEmpty()) {
      return tests.testOneThatFitsNoNode(cluster) ? clock.instant() : due;
    }
    List<Attempt> batch = List.copyOf(chosen.keySet());
    queue.submitting();
    try {
      submit(
          cluster,
          new UserDirectories(cluster, attempts, clock)
              .whoseWorkingDirAnswers(batch, a -> request(requireNonNull(chosen.get(a)))),
          chosen);
    } catch (IOException | RuntimeException e) {
      attempts.update(batch, attempt -> attempt.duplicateSuspected(true));
      queue.expectDuplicate();
      throw e;
    } finally {
      attempts.update(batch, attempt -> attempt.changedAt(attempts.nextRevision()));
      queue.submitted();
      // A burst may last for minutes, and these go nowhere until the queue is looked at.
      if (!attempts.among(batch, a -> a.mayHaveDuplicate() || a.is(HELD)).isEmpty()) {
        queue.hint(Duration.ofSeconds(1));
      }
    }
    return clock.instant();
  }

  /**
   * Fills the batch in order of age, tells the others why they wait, and says when one is due. An
   * attempt whose sbatch has failed goes alone, and after all that have had no turn.
   */
  private Instant choose(ClusterClient cluster, Limits limits, Map<Attempt, DesiredAttempt> batch) {
    int live = attempts.on(cluster, Submitter::countsAsLive).size();
    if (live < liveBefore) {
      // A job that ends may have made room under a submit limit.
      deferrals.values().forEach(deferral -> deferral.backoff().reset());
      attempts.update(attempts.on(cluster, Attempt::awaitsReceipt), failed::roomMade);
    }
    liveBefore = live;
    Comparator<Attempt> byAge = Comparator.comparing(attempt -> attempt.desired().since());
    Stream<Attempt> sorted =
        attempts.on(cluster, Submitter::canSubmit).stream()
            .sorted(
                Comparator.comparing((Attempt a) -> failed.has(a) ? a.retry.until() : Instant.MIN)
                    .thenComparing(failed::has)
                    .thenComparing(byAge)
                    .thenComparing(a -> a.directory));
    List<Attempt> waiting = attempts.locked(sorted::toList);
    List<Instant> dueTimes = new ArrayList<>(List.of(Instant.MAX));
    attempts.update(
        waiting,
        attempt -> {
          if (!canSubmit(attempt)) {
            return;
          }
          Deferral deferral =
              deferrals.isEmpty() ? null : deferrals.get(limitGroup(attempt.desired()));
          Instant due =
              Collections.max(
                  List.of(attempt.desired().since(), attempt.retry.until(), failed.due(attempt)));
          Instant now = clock.instant();
          int room = failed.has(attempt) ? 1 : batchSize;
          if (live + batch.size() >= limits.maxJobs()) {
            attempt.blocked(Obstacle.Kind.JOB_LIMIT, Integer.toString(limits.maxJobs()));
          } else if (deferral != null
              && !deferral.backoff().allows(now)
              && (deferred.contains(attempt) || !pastDeferrals.untilNext().isZero())) {
            attempt.blocked(Obstacle.Kind.SUBMIT_DEFERRED, deferral.why());
            dueTimes.add(deferral.backoff().until());
          } else if (due.isAfter(now)) {
            dueTimes.add(due);
            dueTimes.add(failed.explain(attempt, live > 0));
          } else if (batch.size() < room && rateLimit.take(1) == 1) {
            attempt.submissionBegan();
            attempt.secrets.addAll(request(attempt.desired()).secrets().values());
            batch.put(attempt, attempt.desired());
          } else if (batch.isEmpty()) {
            dueTimes.add(now.plus(rateLimit.untilNext()));
          }
        });
    return Collections.min(dueTimes);
  }

  private static boolean countsAsLive(Attempt a) {
    return a.isLive() || (a.state() == AttemptState.UNREAD && a.desired().knownId() != null);
  }

  private static boolean canSubmit(Attempt a) {
    return a.is(AttemptState.UNSUBMITTED) && a.wants(Goal.RUN) && a.desired().request() != null;
  }

  private void submit(
      ClusterClient cluster, List<Attempt> batch, Map<Attempt, DesiredAttempt> chosen)
      throws IOException {
    if (batch.isEmpty()) {
      return;
    }
    Function<Attempt, DesiredAttempt> desired = attempt -> requireNonNull(chosen.get(attempt));
    List<Attempt> prepared = new ArrayList<>();
    attempts.update(
        batch,
        cluster.files().prepare(batch.stream().map(desired).toList()),
        (attempt, error) ->
            error.ifPresentOrElse(
                why -> attempt.failed(Obstacle.Kind.CANNOT_WRITE, why, clock.instant()),
                () -> prepared.add(attempt)));

    Map<Attempt, Receipt> offers = new LinkedHashMap<>();
    boolean repeat = failed.has(batch.get(0));
    Instant began = clock.instant();
    attempts.update(
        prepared,
        sbatch(cluster, prepared, prepared.stream().map(desired).map(Submitter::batch).toList()),
        (a, answer) -> receiptFor(a, desired.apply(a), answer).ifPresent(it -> offers.put(a, it)));
    if (!repeat) {
      // One job at a time while Slurm is slow or at a limit: each costs a time-out, or a refusal.
      batchSize = offers.size() == batch.size() ? Math.min(BURST, 2 * batchSize) : 1;
    } else if (offers.isEmpty()) {
      failed.repeatFailedAfter(Duration.between(began, clock.instant()));
    }

    List<Attempt> toRelease = new ArrayList<>();
    attempts.claim(
        cluster,
        offers,
        clock,
        (attempt, won) -> {
          if (!won) {
            attempt.duplicateSuspected(true);
            queue.expectDuplicate();
          } else if (attempt.is(HELD) && attempt.wants(Goal.RUN)) {
            // It may be RELEASED: after a loss of state, an old receipt can name a new job.
            toRelease.add(attempt);
          }
        });
    SlurmQueueSync.release(cluster, attempts, clock, toRelease);
  }

  /** Submits, and makes a refusal final if it proves to be of the job's size. */
  private List<Submission> sbatch(
      ClusterClient cluster, List<Attempt> prepared, List<Slurm.Batch> batches) throws IOException {
    List<Submission> answers = new ArrayList<>(cluster.slurm().submitHeld(batches));
    for (int i = 0; i < answers.size(); i++) {
      Submission answer = answers.get(i);
      if (answer.verdict() == Submission.Verdict.REFUSED
          && !failed.hasHeard(prepared.get(i), answer)
          && SubmitTests.isTooLarge(cluster.slurm(), batches.get(i))) {
        answers.set(i, new Submission(Submission.Verdict.REJECTED, answer.text()));
      }
    }
    return answers;
  }

  /** The receipt to offer, if the answer settles the attempt. */
  private Optional<Receipt> receiptFor(Attempt attempt, DesiredAttempt desired, Submission answer) {
    Instant now = clock.instant();
    return switch (answer.verdict()) {
      case ACCEPTED -> {
        failed.remove(attempt);
        tests.accepted(attempt, batch(desired));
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
        if (backoff.allows(now)) {
          backoff.fail(now);
        } else {
          pastDeferrals.take(1);
        }
        deferred.add(attempt);
        failed.remove(attempt);
        deferrals.put(limitGroup(desired), new Deferral(backoff, answer.text()));
        attempt.blocked(Obstacle.Kind.SUBMIT_DEFERRED, answer.text());
        yield Optional.empty();
      }
      case REFUSED, UNKNOWN -> {
        if (attempt.receipt().isEmpty()) {
          failed.add(attempt, answer, liveBefore > 0);
        }
        if (answer.verdict() == Submission.Verdict.UNKNOWN) {
          attempt.duplicateSuspected(true);
          queue.expectDuplicate();
        }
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
