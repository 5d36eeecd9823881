package dev.trtllm.operator.retention;

import dev.trtllm.operator.api.SlurmCluster;
import dev.trtllm.operator.api.SlurmClusterStatus;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * What a person has agreed to remove, as the plugin writes it into an annotation. The operator
 * removes only those of these items that it finds old and unneeded itself.
 */
public record PruneRequest(String id, Duration olderThan, Set<String> items) {
  /** All annotations together may have 256 KiB. */
  public static final int MOST_ITEMS = 10_000;

  private static final Pattern TEXT = Pattern.compile("([\\w-]{1,64}) (\\d{1,12}) ([0-9a-f,]*)");

  /** The cluster's request, unless its status says that this was carried out. */
  public static Optional<PruneRequest> pendingOn(SlurmCluster cluster) {
    SlurmClusterStatus.Removal last = cluster.statusOrNew().removal();
    return Optional.of(
            TEXT.matcher(
                cluster
                    .getMetadata()
                    .getAnnotations()
                    .getOrDefault(SlurmCluster.PRUNE_REQUEST, "")))
        .filter(Matcher::matches)
        .map(
            words ->
                new PruneRequest(
                    words.group(1),
                    Duration.ofSeconds(Long.parseLong(words.group(2))),
                    new HashSet<>(List.of(words.group(3).split(",", -1)))))
        .filter(request -> last == null || !request.id().equals(last.request()));
  }

  public boolean isDue(Item item, Instant now) {
    return items.contains(item.id()) && new Ages(olderThan, olderThan).isDue(item, now);
  }

  public String text() {
    return id + " " + olderThan.toSeconds() + " " + String.join(",", new TreeSet<>(items));
  }
}
