package dev.trtllm.operator.controller;

import static java.util.Objects.requireNonNull;

import dev.trtllm.operator.run.Facts;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Lets runs take turns on a checkout or an import, oldest first. It stores nothing: a run holds its
 * lock for as long as its status has an unfinished job that needs it.
 */
final class RunLocks {
  private final Consumer<RunKey> wake;
  private final Map<String, Line> lines = new HashMap<>();
  private final Map<RunKey, Place> places = new HashMap<>();
  private @Nullable Supplier<Map<RunKey, String>> heldAtStart;

  private record Place(RunKey run, String lock, Instant since) {}

  /** There can be several holders only if a backup brought them. */
  private record Line(Set<RunKey> holders, NavigableSet<Place> waiting) {}

  RunLocks(Supplier<Map<RunKey, String>> heldAtStart, Consumer<RunKey> wake) {
    this.heldAtStart = heldAtStart;
    this.wake = wake;
  }

  /** Where the run stands, if it holds or waits for anything. */
  synchronized Facts.@Nullable Turn of(RunKey run) {
    recall();
    Place place = places.get(run);
    if (place == null) {
      return null;
    }
    Set<RunKey> holders = line(place.lock()).holders();
    return new Facts.Turn(place.lock(), holders.contains(run));
  }

  /** Joins the line for a lock, or keeps its place there, and leaves any other. */
  synchronized Facts.Turn ask(RunKey run, String lock, Instant since) {
    join(run, lock, since);
    grant(lock).filter(next -> !next.equals(run)).ifPresent(wake);
    return requireNonNull(of(run));
  }

  /** The run has a job that needs the lock, whoever else may. */
  synchronized void hold(RunKey run, String lock) {
    line(lock).waiting().remove(join(run, lock, Instant.EPOCH));
    line(lock).holders().add(run);
  }

  synchronized void leave(RunKey run) {
    recall();
    Place place = places.remove(run);
    if (place != null) {
      line(place.lock()).holders().remove(run);
      line(place.lock()).waiting().remove(place);
      grant(place.lock()).ifPresent(wake);
    }
  }

  private Place join(RunKey run, String lock, Instant since) {
    recall();
    Place place = places.get(run);
    if (place == null || !place.lock().equals(lock)) {
      leave(run);
      place = new Place(run, lock, since);
      places.put(run, place);
      line(lock).waiting().add(place);
    }
    return place;
  }

  /** Grants a free lock to whoever is next, and says to whom. */
  private Optional<RunKey> grant(String lock) {
    Line line = line(lock);
    if (!line.holders().isEmpty()) {
      return Optional.empty();
    }
    Optional<RunKey> next = Optional.ofNullable(line.waiting().pollFirst()).map(Place::run);
    next.ifPresentOrElse(line.holders()::add, () -> lines.remove(lock));
    return next;
  }

  /** On first use, when this process has become the leader and its caches are full. */
  private void recall() {
    Supplier<Map<RunKey, String>> held = heldAtStart;
    heldAtStart = null;
    if (held != null) {
      held.get().forEach(this::hold);
    }
  }

  private Line line(String lock) {
    return lines.computeIfAbsent(
        lock,
        name ->
            new Line(
                new HashSet<>(),
                new TreeSet<>(
                    Comparator.comparing(Place::since)
                        .thenComparing(place -> place.run().toString()))));
  }
}
