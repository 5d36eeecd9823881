package dev.trtllm.operator.cli.core;

import static java.util.stream.Collectors.joining;

import dev.trtllm.operator.api.Api;
import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.text.Printable;
import dev.trtllm.operator.text.Script;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** Quantities and paragraphs, as people read them. */
public final class TextFormat {
  private TextFormat() {}

  public static String duration(Duration time) {
    long seconds = Math.max(0, time.toSeconds());
    if (seconds < 60) {
      return seconds + "s";
    }
    if (seconds < 3600) {
      return seconds / 60 + "m" + seconds % 60 + "s";
    }
    return seconds < 86400
        ? seconds / 3600 + "h" + seconds % 3600 / 60 + "m"
        : seconds / 86400 + "d" + seconds % 86400 / 3600 + "h";
  }

  public static String bytes(long count) {
    if (count < 1024) {
      return count + " B";
    }
    int power = Math.min(4, (63 - Long.numberOfLeadingZeros(count)) / 10);
    return String.format(
        Locale.ROOT, "%.1f %ciB", count / Math.pow(1024, power), "KMGT".charAt(power - 1));
  }

  /** The end of a sentence that starts "... asks for", and then the note and the warning. */
  public static String request(JobStatus.Request request) {
    return request.summary()
        + "."
        + (request.note() == null ? "" : " " + request.note())
        + (request.warning() == null ? "" : " Warning: " + request.warning());
  }

  /** Breaks at spaces only, so that a path can still be copied whole. */
  public static List<String> wrap(String text, int width) {
    List<String> lines = new ArrayList<>();
    StringBuilder line = new StringBuilder();
    for (String word : Printable.of(text).strip().split("\\s+", -1)) {
      if (!line.isEmpty() && line.length() + 1 + word.length() > width) {
        lines.add(line.toString());
        line.setLength(0);
      }
      line.append(line.isEmpty() ? "" : " ").append(word);
    }
    lines.add(line.toString());
    return lines;
  }

  /** Words as a shell would need them. */
  public static String commandLine(List<String> words) {
    return words.stream()
        .map(word -> word.matches("[\\w%+,./:=@-]+") ? word : Script.quote(word))
        .collect(joining(" "));
  }

  /** What a suggested command needs at its end to mean this SlurmCluster. */
  public static String clusterFlag(String cluster) {
    return cluster.equals(Api.DEFAULT_CLUSTER) ? "" : " --cluster " + cluster;
  }
}
