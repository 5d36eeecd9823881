package dev.trtllm.operator.tracker;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The attempts on one cluster, and the one lock that guards them all. Both threads reach an attempt
 * only through these methods, which are never held across a remote call.
 */
final class Attempts {
  private final Map<String, Attempt> byDirectory = new LinkedHashMap<>();
  private long revision;

  synchronized @Nullable Attempt find(String directory) {
    return byDirectory.get(directory);
  }

  synchronized void add(Attempt attempt) {
    byDirectory.put(attempt.directory, attempt);
  }

  synchronized void removeIf(Predicate<Attempt> which) {
    byDirectory.values().removeIf(which);
  }

  /** Those of this cluster that match. Another cluster's answers say nothing of the rest. */
  synchronized List<Attempt> on(ClusterClient cluster, Predicate<Attempt> which) {
    return where(
        attempt -> which.test(attempt) && attempt.desired.cluster().equals(cluster.name()));
  }

  synchronized List<Attempt> where(Predicate<Attempt> which) {
    // A loop, since each round of watching comes here a dozen times.
    List<Attempt> found = new ArrayList<>();
    for (Attempt attempt : byDirectory.values()) {
      if (which.test(attempt)) {
        found.add(attempt);
      }
    }
    return found;
  }

  synchronized <T> List<T> map(List<Attempt> attempts, Function<Attempt, T> view) {
    return attempts.stream().map(view).toList();
  }

  synchronized <T> T read(Supplier<T> view) {
    return view.get();
  }

  /** Changes each attempt, and tells the owners of those that now look different. */
  void update(List<Attempt> attempts, Consumer<Attempt> change) {
    update(attempts, attempts, (attempt, same) -> change.accept(attempt));
  }

  /** As above, giving each attempt the answer at its own position. */
  <T> void update(List<Attempt> attempts, List<T> answers, BiConsumer<Attempt, T> change) {
    List<Runnable> news = new ArrayList<>();
    synchronized (this) {
      for (int i = 0; i < attempts.size(); i++) {
        Attempt attempt = attempts.get(i);
        change.accept(attempt, answers.get(i));
        if (attempt.publish()) {
          news.add(attempt.onChange);
        }
      }
    }
    news.forEach(Runnable::run);
  }

  /** A number greater than any given before. It orders our changes against looks at the queue. */
  synchronized long nextRevision() {
    return ++revision;
  }

  static List<String> directories(List<Attempt> attempts) {
    return attempts.stream().map(attempt -> attempt.directory).toList();
  }

  synchronized List<String> ids(List<Attempt> attempts) {
    return map(attempts, attempt -> requireNonNull(attempt.id()));
  }
}
