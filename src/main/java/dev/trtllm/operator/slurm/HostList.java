package dev.trtllm.operator.slurm;

import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Slurm's notation for nodes, such as {@code gpu[03-05,09],big1}. */
public final class HostList {
  private static final Pattern RANGE = Pattern.compile("\\[(\\d++)[^\\]]*+]");

  private HostList() {}

  /** Each node, up to more than any cluster has. */
  public static Stream<String> expand(String nodes) {
    return Stream.of(nodes.split(",(?![^\\[]*\\])", -1))
        .flatMap(HostList::expandOne)
        .limit(100_000);
  }

  private static Stream<String> expandOne(String name) {
    Matcher ranges = Pattern.compile("(.*?)\\[(\\d{1,9}(?:[,-]\\d{1,9})*+)](.*)").matcher(name);
    if (!ranges.matches()) {
      return Stream.of(name);
    }
    return Stream.of(ranges.group(2).split(",", -1))
        .map(range -> range.split("-", -1))
        .flatMap(
            ends ->
                IntStream.rangeClosed(
                        Integer.parseInt(ends[0]), Integer.parseInt(ends[ends.length - 1]))
                    .mapToObj(
                        number ->
                            String.format(Locale.ROOT, "%0" + ends[0].length() + "d", number)))
        .flatMap(number -> expandOne(ranges.group(1) + number + ranges.group(3)));
  }

  /** The first node, which is the one that runs a job's batch script. */
  public static String first(String nodes) {
    return RANGE.matcher(nodes).replaceAll("$1").split(",", 2)[0];
  }
}
