package dev.trtllm.operator.tracker;

import static java.util.Objects.requireNonNull;

import dev.trtllm.operator.attempt.EndedAttempt;
import dev.trtllm.operator.attempt.JobRequest;
import dev.trtllm.operator.attempt.Observation;
import dev.trtllm.operator.remote.Answer;
import dev.trtllm.operator.remote.Receipt;
import dev.trtllm.operator.remote.WorkDir;
import dev.trtllm.operator.slurm.JobUsage;
import dev.trtllm.operator.slurm.SlurmException;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Removes the secrets of attempts whose end is on record, and finds out what their jobs used. */
final class PostJobTasks {
  private static final Logger LOG = LoggerFactory.getLogger(PostJobTasks.class);

  /** Accounting lags behind the queue. Waiting also lets one query serve many jobs. */
  private static final Duration SPACING = Duration.ofSeconds(5);

  private static final int USAGE_QUERIES = 3;
  private static final int AT_ONCE = 100;

  /** How long a forgotten attempt stays, in case it is wanted again. */
  private static final Duration KEEP = Duration.ofMinutes(1);

  /** Runs repeat what is owed whenever they are reconciled, and it must not be done each time. */
  private static final int REMEMBERED = 10_000;

  private final Attempts attempts;
  private final InstantSource clock;
  private final Map<String, FileAccess> leftovers = new ConcurrentHashMap<>();

  // These two are guarded by the lock of the attempts.
  private final Map<String, Task> open = new LinkedHashMap<>();
  private final Map<String, Task> done = new LinkedHashMap<>();

  private Instant usageDue = Instant.MAX;

  private static final class Task {
    final EndedAttempt ended;
    final Runnable onChange;
    final FileAccess access = new FileAccess();
    SecretsRemoval secrets;
    int queriesLeft;
    Observation.@Nullable Usage usage;

    Task(EndedAttempt ended, Runnable onChange) {
      this.ended = ended;
      this.onChange = onChange;
      this.secrets = ended.secrets() ? SecretsRemoval.PENDING : SecretsRemoval.DONE;
      this.queriesLeft = ended.usage() ? USAGE_QUERIES : 0;
    }
  }

  PostJobTasks(Attempts attempts, InstantSource clock) {
    this.attempts = attempts;
    this.clock = clock;
  }

  void discard(List<String> files) {
    files.forEach(file -> leftovers.put(file, new FileAccess()));
  }

  /** Says whether this is new. */
  boolean add(EndedAttempt ended, Runnable onChange) {
    return attempts.locked(
        () ->
            find(ended.directory()).isEmpty()
                && open.put(ended.directory(), new Task(ended, onChange)) == null);
  }

  /** The attempt is wanted again, as after a restore. Call under the lock. */
  void drop(String directory) {
    open.remove(directory);
    done.remove(directory);
  }

  SecretsRemoval secrets(String directory) {
    return attempts.locked(
        () -> find(directory).map(task -> task.secrets).orElse(SecretsRemoval.DONE));
  }

  Optional<Observation.Usage> usage(String directory) {
    return attempts.locked(() -> find(directory).map(task -> task.usage));
  }

  boolean isIdle() {
    return where(task -> task.secrets == SecretsRemoval.PENDING || task.queriesLeft > 0).isEmpty();
  }

  Instant step(ClusterClient cluster) throws IOException {
    Instant now = clock.instant();
    long began = attempts.nextRevision();
    update(
        where(task -> !task.ended.cluster().equals(cluster.name())),
        task -> {
          task.queriesLeft = 0;
          task.secrets =
              task.secrets == SecretsRemoval.DONE ? task.secrets : SecretsRemoval.FAILING;
        });
    List<Instant> due = new ArrayList<>();
    due.add(removeSecrets(cluster, began));
    due.add(removeLeftovers(cluster));
    due.add(fetchUsage(cluster));
    attempts.removeIf(a -> a.isUnchangedSince(began) && a.wasForgottenBefore(now.minus(KEEP)));
    due.add(attempts.where(Attempt::isForgotten).isEmpty() ? Instant.MAX : now.plus(KEEP));
    return Collections.max(List.of(now, Collections.min(due)));
  }

  /** Secrets stay until now because after a crash they are needed to blank out the excerpt. */
  private Instant removeSecrets(ClusterClient cluster, long began) throws IOException {
    Instant now = clock.instant();
    Predicate<Task> owed =
        task -> {
          Attempt attempt = attempts.find(task.ended.directory());
          // A submission that is under way may still write the file. Another round follows it.
          return task.secrets != SecretsRemoval.DONE
              && task.ended.cluster().equals(cluster.name())
              && (attempt == null || attempt.isUnchangedSince(began));
        };
    List<Task> tasks =
        where(owed.and(task -> task.access.isDue(now))).stream()
            .sorted(Comparator.comparing(task -> task.access.due()))
            .limit(AT_ONCE)
            .toList();
    // Without its secrets, an attempt that has no job yet must never get one.
    cluster
        .files()
        .claim(
            tasks.stream()
                .filter(task -> task.ended.id() == null)
                .map(task -> new WorkDir.Offer(task.ended.directory(), Receipt.WITHDRAWN))
                .toList());
    Iterator<Answer<Boolean>> answers =
        cluster
            .files()
            .remove(
                tasks.stream()
                    .map(task -> task.ended.directory() + "/" + JobRequest.SECRETS)
                    .toList())
            .iterator();
    update(
        tasks,
        task -> {
          if (task.access.take(answers.next(), now) != null) {
            task.secrets = SecretsRemoval.DONE;
          } else if (task.access.problem() != null && task.secrets == SecretsRemoval.PENDING) {
            LOG.warn(
                "Cannot remove the secrets file of {} yet: {}",
                task.ended.directory(),
                task.access.problem());
            task.secrets = SecretsRemoval.FAILING;
          }
        });
    return where(owed).stream()
        .map(task -> task.access.due())
        .min(Instant::compareTo)
        .orElse(Instant.MAX);
  }

  /** Nothing depends on these, so one attempt at each will do. */
  private Instant removeLeftovers(ClusterClient cluster) throws IOException {
    Instant now = clock.instant();
    List<Map.Entry<String, FileAccess>> due =
        leftovers.entrySet().stream()
            .filter(file -> file.getValue().isDue(now))
            .limit(AT_ONCE)
            .toList();
    Iterator<Answer<Boolean>> answers =
        cluster.files().remove(due.stream().map(Map.Entry::getKey).toList()).iterator();
    for (Map.Entry<String, FileAccess> file : due) {
      Answer<Boolean> answer = answers.next();
      file.getValue().take(answer, now);
      if (!answer.isLate()) {
        leftovers.remove(file.getKey());
      }
    }
    return leftovers.values().stream()
        .map(FileAccess::due)
        .min(Instant::compareTo)
        .orElse(Instant.MAX);
  }

  private Instant fetchUsage(ClusterClient cluster) throws IOException {
    Instant now = clock.instant();
    List<Task> tasks = where(task -> task.queriesLeft > 0);
    if (!cluster.accounting()) {
      update(tasks, task -> task.queriesLeft = 0);
      return Instant.MAX;
    }
    if (!now.isBefore(usageDue)) {
      usageDue = Instant.MAX;
      Map<String, JobUsage> used =
          usage(cluster, tasks.stream().map(task -> requireNonNull(task.ended.id())).toList());
      update(
          tasks,
          task -> {
            JobUsage own = used.get(requireNonNull(task.ended.id()));
            task.usage = own == null ? null : Observation.Usage.of(own);
            task.queriesLeft = own == null ? task.queriesLeft - 1 : 0;
          });
    }
    if (usageDue.equals(Instant.MAX) && !where(task -> task.queriesLeft > 0).isEmpty()) {
      usageDue = now.plus(SPACING);
    }
    return usageDue;
  }

  private static Map<String, JobUsage> usage(ClusterClient cluster, List<String> ids)
      throws IOException {
    try {
      return cluster.slurm().usage(ids);
    } catch (SlurmException e) {
      LOG.debug("Accounting gave no usage", e);
      return Map.of();
    }
  }

  private Optional<Task> find(String directory) {
    return Optional.ofNullable(open.getOrDefault(directory, done.get(directory)));
  }

  private List<Task> where(Predicate<Task> which) {
    return attempts.locked(() -> open.values().stream().filter(which).toList());
  }

  /** Changes each task, and tells the owners of those that have news. */
  private void update(List<Task> tasks, Consumer<Task> change) {
    attempts
        .locked(
            () -> {
              List<Runnable> news = new ArrayList<>();
              for (Task task : tasks) {
                SecretsRemoval secrets = task.secrets;
                Observation.Usage usage = task.usage;
                change.accept(task);
                if (secrets != task.secrets || !Objects.equals(usage, task.usage)) {
                  news.add(task.onChange);
                }
                closeIfDone(task);
              }
              return news;
            })
        .forEach(Runnable::run);
  }

  private void closeIfDone(Task task) {
    String directory = task.ended.directory();
    if (task.secrets == SecretsRemoval.DONE
        && task.queriesLeft == 0
        && open.remove(directory, task)) {
      done.put(directory, task);
      if (done.size() > REMEMBERED) {
        done.remove(done.keySet().iterator().next());
      }
    }
  }
}
