package dev.trtllm.operator.slurmjob;

import dev.trtllm.operator.attempt.Indices;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * What sbatch gets as {@code --array}. Slurm takes 4,096 characters, which scattered indices
 * exceed. Those are submitted within a simpler array, whose other tasks are cancelled before its
 * release.
 *
 * @param tasks all that the text names
 */
record ArrayArgument(String text, Indices tasks) {
  static final int SLURM_LIMIT = 4096;

  private static final int ROOM = SLURM_LIMIT - "%1000000".length();
  private static final int RANGES = ROOM / "4000000-4000000:4000000,".length();

  /**
   * The argument with the fewest tasks beside the wanted ones.
   *
   * @param declared the user's own notation for the whole array, which may be the best
   */
  static ArrayArgument of(Indices wanted, String declared) {
    String listed = wanted.toString();
    if (listed.length() <= ROOM) {
      return new ArrayArgument(listed, wanted);
    }
    return Stream.of(wanted.withSteps(), declared, covering(wanted))
        .filter(text -> text.length() <= ROOM)
        .flatMap(text -> Indices.parse(text).map(all -> new ArrayArgument(text, all)).stream())
        .filter(argument -> wanted.without(argument.tasks).isEmpty())
        .min(Comparator.comparing(argument -> argument.tasks.size()))
        .orElseThrow();
  }

  /**
   * Ranges that always fit: they leave out the widest gaps, and each has the widest step it can.
   */
  private static String covering(Indices wanted) {
    int[] all = wanted.stream().toArray();
    IntStream afterGaps =
        IntStream.range(1, all.length)
            .boxed()
            .sorted(Comparator.comparing(at -> all[at - 1] - all[at]))
            .limit(RANGES - 1)
            .mapToInt(at -> at);
    List<String> ranges = new ArrayList<>();
    int first = 0;
    for (int end : IntStream.concat(afterGaps, IntStream.of(all.length)).sorted().toArray()) {
      BigInteger step = BigInteger.ZERO;
      for (int at = first + 1; at < end; at++) {
        step = step.gcd(BigInteger.valueOf((long) all[at] - all[first]));
      }
      ranges.add(Indices.range(all[first], all[end - 1], step.intValue()));
      first = end;
    }
    return String.join(",", ranges);
  }
}
