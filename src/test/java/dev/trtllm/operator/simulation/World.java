package dev.trtllm.operator.simulation;

import dev.trtllm.operator.ssh.ShellException;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.PriorityQueue;
import java.util.Random;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * Time, chance, and the boundary across which every remote call goes. One seed gives one history.
 */
final class World implements InstantSource {
  private static final Instant START = Instant.parse("2026-01-01T00:00:00Z");

  final Random random;
  boolean faulty = true;

  /** Whether the one Secret that runs can name has been created. */
  boolean secretExists;

  /** Lets something else happen in the middle of a call, as other threads and processes do. */
  Runnable meanwhile = () -> {};

  /** The operator whose call is under way, if any. */
  ModelOperator caller;

  /** The situations that this history has been through. */
  final Set<String> reached = new HashSet<>();

  private final PriorityQueue<Event> events =
      new PriorityQueue<>(Comparator.comparing(Event::time).thenComparingLong(Event::order));
  private final List<String> notes = new ArrayList<>();
  private Instant now = START;
  private Instant lastInOrder = START;
  private long order;

  private record Event(Instant time, long order, Runnable effect) {}

  /** The operator's process dies where it stands. */
  static final class Crash extends Error {
    Crash() {
      super(null, null, false, false);
    }
  }

  World(long seed) {
    // Neighbouring seeds would otherwise begin with the same numbers.
    random = new Random(new java.util.SplittableRandom(seed).nextLong());
  }

  @Override
  public Instant instant() {
    return now;
  }

  boolean chance(double probability) {
    return random.nextDouble() < probability;
  }

  boolean fault(double probability) {
    return faulty && chance(probability);
  }

  <T> T pick(List<T> options) {
    return options.get(random.nextInt(options.size()));
  }

  void after(int seconds, Runnable effect) {
    if (seconds == 0) {
      effect.run();
    } else {
      events.add(new Event(now.plusSeconds(seconds), order++, effect));
    }
  }

  /** Like {@link #after}, but never ahead of an earlier such effect. */
  void inOrderAfter(int seconds, Runnable effect) {
    lastInOrder = Collections.max(List.of(lastInOrder, now.plusSeconds(seconds)));
    events.add(new Event(lastInOrder, order++, effect));
  }

  void pass(int seconds) {
    Instant until = now.plusSeconds(seconds);
    ModelOperator interrupted = caller;
    caller = null;
    while (!events.isEmpty() && !events.peek().time().isAfter(until)) {
      Event event = events.remove();
      now = event.time();
      event.effect().run();
    }
    caller = interrupted;
    now = until;
  }

  boolean isQuiet() {
    return events.isEmpty();
  }

  <T> T once(String call, Supplier<T> effect) throws IOException {
    return each(call, List.of(call), false, same -> effect.get()).get(0);
  }

  /**
   * One round trip with a command for each item. It may not be sent, be cut short, lose its reply,
   * or outlive the caller; and if {@code mayRunLate}, what was cut off may still run afterwards.
   */
  <I, T> List<T> each(String call, List<I> items, boolean mayRunLate, Function<I, T> effect)
      throws IOException {
    if (items.isEmpty()) {
      return List.of();
    }
    meanwhile.run();
    if (fault(0.03)) {
      throw ShellException.notSent("the connection was lost", null);
    }
    boolean cut = fault(0.08);
    int done = cut ? random.nextInt(items.size() + 1) : items.size();
    note(call + (cut ? " is cut after " + done : ""));
    List<T> answers = items.subList(0, done).stream().map(effect).toList();
    if (cut && mayRunLate && done < items.size()) {
      after(1 + random.nextInt(60), () -> Objects.requireNonNull(effect.apply(items.get(done))));
    }
    meanwhile.run();
    if (cut && chance(0.5)) {
      throw new Crash();
    }
    if (cut) {
      throw ShellException.outcomeUnknown("the connection was lost", null);
    }
    return answers;
  }

  void reach(String situation) {
    reached.add(situation);
  }

  void note(String what) {
    notes.add(Duration.between(START, now).toSeconds() + " s: " + what);
  }

  /** How many calls and happenings so far have this in their note. */
  long count(String text) {
    return notes.stream().filter(note -> note.contains(text)).count();
  }

  void check(boolean holds, String otherwise) {
    if (!holds) {
      throw new AssertionError(
          otherwise
              + "\n"
              + String.join("\n", notes.subList(Math.max(0, notes.size() - 120), notes.size())));
    }
  }
}
