package dev.trtllm.operator.tracker;

import dev.trtllm.operator.attempt.JobRequest;
import dev.trtllm.operator.attempt.Observation;
import dev.trtllm.operator.slurm.JobUsage;
import dev.trtllm.operator.slurm.SlurmException;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Tidies up after attempts whose end is on record. Nothing depends on it, so a crash may skip it.
 */
final class PostJobTasks {
  private static final Logger LOG = LoggerFactory.getLogger(PostJobTasks.class);

  /** Accounting lags behind the queue. Waiting also lets one query serve many jobs. */
  private static final Duration SPACING = Duration.ofSeconds(5);

  private static final int USAGE_QUERIES = 3;

  /** Time for the owner to observe the usage. */
  private static final Duration KEEP = Duration.ofMinutes(1);

  private final Attempts attempts;
  private final InstantSource clock;
  private final Set<String> leftovers = ConcurrentHashMap.newKeySet();
  private Instant due = Instant.MAX;

  PostJobTasks(Attempts attempts, InstantSource clock) {
    this.attempts = attempts;
    this.clock = clock;
  }

  void discard(List<String> files) {
    leftovers.addAll(files);
  }

  Instant step(ClusterClient cluster) throws IOException {
    Instant now = clock.instant();
    long began = attempts.nextRevision();
    Predicate<Attempt> done = a -> a.isForgotten() && a.isUnchangedSince(began);
    // Secrets stay until now because after a crash they are needed to blank out the excerpt.
    List<Attempt> withSecrets =
        attempts.on(
            cluster, done.and(a -> a.state() == AttemptState.ENDED && !a.secrets.isEmpty()));
    List<String> files = new ArrayList<>(leftovers);
    withSecrets.forEach(attempt -> files.add(attempt.directory + "/" + JobRequest.SECRETS));
    cluster.files().remove(files);
    files.forEach(leftovers::remove);
    attempts.update(withSecrets, attempt -> attempt.secrets.clear());

    if (!now.isBefore(due)) {
      due = Instant.MAX;
      fetchUsage(cluster, attempts.on(cluster, PostJobTasks::lacksUsage));
    }
    if (due.equals(Instant.MAX)
        && cluster.accounting()
        && !attempts.on(cluster, PostJobTasks::lacksUsage).isEmpty()) {
      due = now.plus(SPACING);
    }
    attempts.removeIf(done.and(a -> a.wasForgottenBefore(now.minus(KEEP))));
    boolean anyKept = !attempts.where(Attempt::isForgotten).isEmpty();
    return anyKept ? Collections.min(List.of(due, now.plus(KEEP))) : due;
  }

  private static boolean lacksUsage(Attempt attempt) {
    Observation.Job job = attempt.observation().job();
    return attempt.state() == AttemptState.ENDED
        && job != null
        && job.startTime() != null
        && attempt.end.usage == null
        && attempt.end.usageQueries < USAGE_QUERIES;
  }

  private void fetchUsage(ClusterClient cluster, List<Attempt> ended) throws IOException {
    attempts.update(ended, attempt -> attempt.end.usageQueries++);
    try {
      Map<String, JobUsage> used = cluster.slurm().usage(attempts.ids(ended));
      attempts.update(
          ended,
          attempt -> {
            JobUsage own = used.get(attempt.id());
            attempt.end.usage = own == null ? null : Observation.Usage.of(own);
          });
    } catch (SlurmException e) {
      LOG.debug("Accounting gave no usage", e);
    }
  }
}
