package dev.trtllm.operator.tracker;

import dev.trtllm.operator.remote.Receipt;
import dev.trtllm.operator.remote.WorkDir;
import java.io.IOException;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The attempts on one cluster, and the one lock that guards them all. Both threads reach an attempt
 * only through these methods, and the lock is never held across a remote call.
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
        attempt -> which.test(attempt) && attempt.desired().cluster().equals(cluster.name()));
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

  synchronized List<Attempt> among(List<Attempt> some, Predicate<Attempt> which) {
    return some.stream().filter(which).toList();
  }

  /** The earliest of these attempts' times, or {@link Instant#MAX}. */
  synchronized Instant earliest(List<Attempt> some, Function<Attempt, Instant> time) {
    return some.stream().map(time).min(Instant::compareTo).orElse(Instant.MAX);
  }

  synchronized <T> T locked(Supplier<T> work) {
    return work.get();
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
        change.accept(attempts.get(i), answers.get(i));
        attempts.get(i).publish(news);
      }
    }
    news.forEach(Runnable::run);
  }

  /** Offers each attempt's receipt, and tells {@code then} whether it is the one that stands. */
  void claim(
      ClusterClient cluster,
      Map<Attempt, Receipt> offers,
      InstantSource clock,
      BiConsumer<Attempt, Boolean> then)
      throws IOException {
    List<WorkDir.Offer> sent = new ArrayList<>();
    offers.forEach((attempt, receipt) -> sent.add(new WorkDir.Offer(attempt.directory, receipt)));
    update(
        List.copyOf(offers.keySet()),
        cluster.files().claim(sent),
        (attempt, claim) -> {
          attempt.claimAnswered(claim, clock.instant());
          then.accept(attempt, Objects.equals(offers.get(attempt), claim.winner()));
        });
  }

  /** A number greater than any given before. It orders our changes against looks at the queue. */
  synchronized long nextRevision() {
    return ++revision;
  }

  static List<String> directories(List<Attempt> attempts) {
    return attempts.stream().map(attempt -> attempt.directory).toList();
  }

  synchronized List<String> ids(List<Attempt> attempts) {
    return attempts.stream().map(Attempt::id).toList();
  }
}
