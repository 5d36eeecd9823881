package dev.trtllm.operator.tracker;

import dev.trtllm.operator.attempt.JobRequest;
import dev.trtllm.operator.attempt.Observation;
import dev.trtllm.operator.slurm.JobUsage;
import dev.trtllm.operator.slurm.SlurmException;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Tidies up after attempts whose end is on record. Nothing depends on it, so a crash may skip it.
 */
final class PostJobTasks {
  private static final Logger LOG = LoggerFactory.getLogger(PostJobTasks.class);

  /** Accounting lags behind the queue. Waiting also lets one query serve many jobs. */
  private static final Duration SPACING = Duration.ofSeconds(5);

  private static final int USAGE_TRIES = 3;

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
    // Secrets stay until now because after a crash they are needed to blank out the excerpt.
    List<Attempt> withSecrets =
        attempts.on(
            cluster, a -> a.forgottenAt != null && a.outcome != null && !a.secrets.isEmpty());
    List<String> files = List.copyOf(leftovers);
    cluster
        .files()
        .remove(
            Stream.concat(
                    files.stream(),
                    withSecrets.stream().map(a -> a.directory + "/" + JobRequest.SECRETS))
                .toList());
    files.forEach(leftovers::remove);
    attempts.update(withSecrets, attempt -> attempt.secrets = List.of());

    if (!now.isBefore(due)) {
      due = Instant.MAX;
      measure(cluster, attempts.on(cluster, PostJobTasks::lacksUsage));
    }
    if (due.equals(Instant.MAX)
        && cluster.accounting()
        && !attempts.on(cluster, PostJobTasks::lacksUsage).isEmpty()) {
      due = now.plus(SPACING);
    }
    attempts.removeIf(
        a -> a.forgottenAt != null && !a.submitting && a.forgottenAt.plus(KEEP).isBefore(now));
    boolean anyKept = !attempts.where(attempt -> attempt.forgottenAt != null).isEmpty();
    return anyKept ? Collections.min(List.of(due, now.plus(KEEP))) : due;
  }

  private static boolean lacksUsage(Attempt attempt) {
    Observation.Job job = attempt.observation().job();
    return attempt.outcome != null
        && job != null
        && job.startTime() != null
        && attempt.usage == null
        && attempt.usageTries < USAGE_TRIES;
  }

  private void measure(ClusterClient cluster, List<Attempt> ended) throws IOException {
    attempts.update(ended, attempt -> attempt.usageTries++);
    try {
      Map<String, JobUsage> used = cluster.slurm().usage(attempts.ids(ended));
      attempts.update(
          ended,
          attempt -> {
            JobUsage own = used.get(attempt.id());
            attempt.usage = own == null ? null : Observation.Usage.of(own);
          });
    } catch (SlurmException e) {
      LOG.debug("Accounting gave no usage", e);
    }
  }
}
