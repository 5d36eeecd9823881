package dev.trtllm.operator.attempt;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A set of array indices, which reads and writes Slurm's notation such as {@code 0-9:2,15}. */
public final class Indices {
  /** Slurm's own ceiling for an index. */
  public static final int MAX = 4_000_000;

  private static final Pattern RANGE =
      Pattern.compile("(\\d{1,7})(?:-(\\d{1,7})(?::(\\d{1,7}))?)?");

  private final BitSet bits;

  private Indices(BitSet bits) {
    this.bits = bits;
  }

  public static Indices of(IntStream indices) {
    BitSet bits = new BitSet();
    indices.forEach(bits::set);
    return new Indices(bits);
  }

  /** Empty if the text is not a list of ranges. A trailing {@code %limit} is ignored. */
  public static Optional<Indices> parse(String text) {
    BitSet bits = new BitSet();
    for (String part : text.replaceFirst("%\\d+\\z", "").split(",", -1)) {
      Matcher range = RANGE.matcher(part);
      if (!range.matches()) {
        return Optional.empty();
      }
      int first = Integer.parseInt(range.group(1));
      int last = range.group(2) == null ? first : Integer.parseInt(range.group(2));
      int step = range.group(3) == null ? 1 : Integer.parseInt(range.group(3));
      if (last < first || last > MAX || step == 0) {
        return Optional.empty();
      }
      if (step == 1) {
        bits.set(first, last + 1);
      } else {
        IntStream.iterate(first, i -> i <= last, i -> i + step).forEach(bits::set);
      }
    }
    return Optional.of(new Indices(bits));
  }

  public IntStream stream() {
    return bits.stream();
  }

  public int size() {
    return bits.cardinality();
  }

  public boolean isEmpty() {
    return bits.isEmpty();
  }

  public boolean contains(int index) {
    return bits.get(index);
  }

  public Indices and(Indices others) {
    BitSet both = (BitSet) bits.clone();
    both.or(others.bits);
    return new Indices(both);
  }

  public Indices without(Indices others) {
    BitSet rest = (BitSet) bits.clone();
    rest.andNot(others.bits);
    return new Indices(rest);
  }

  /** Slurm's notation with steps, such as {@code 0-2000:2}. */
  public String withSteps() {
    int[] all = stream().toArray();
    List<String> ranges = new ArrayList<>();
    for (int first = 0; first < all.length; ) {
      int step = first + 1 < all.length ? all[first + 1] - all[first] : 1;
      int last = first;
      while (last + 1 < all.length && all[last + 1] - all[last] == step) {
        last++;
      }
      if (step > 1 && last - first < 2) {
        last = first;
      }
      ranges.add(range(all[first], all[last], step));
      first = last + 1;
    }
    return String.join(",", ranges);
  }

  /** One range in Slurm's notation. */
  public static String range(int first, int last, int step) {
    return first == last
        ? Integer.toString(first)
        : first + "-" + last + (step > 1 ? ":" + step : "");
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Indices indices && bits.equals(indices.bits);
  }

  @Override
  public int hashCode() {
    return bits.hashCode();
  }

  /** Ranges without steps, as the status shows them. */
  @Override
  public String toString() {
    List<String> ranges = new ArrayList<>();
    for (int first = bits.nextSetBit(0); first >= 0; ) {
      int last = bits.nextClearBit(first) - 1;
      ranges.add(range(first, last, 1));
      first = bits.nextSetBit(last + 1);
    }
    return String.join(",", ranges);
  }
}
