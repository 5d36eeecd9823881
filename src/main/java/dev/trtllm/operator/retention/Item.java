package dev.trtllm.operator.retention;

import dev.trtllm.operator.api.RunName;
import dev.trtllm.operator.attempt.WorkDirListing;
import dev.trtllm.operator.text.Sha256;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Something that the operator made in workDir, and that is removed as one.
 *
 * @param name that of its directory or file
 * @param paths from workDir. If the first cannot be removed, the others stay too
 * @param keptBecause why it stays however old it is, as the end of a sentence
 * @param predatesCluster whether it was last touched before the SlurmCluster was created
 * @param run the resource that it belongs to, if that still exists
 */
public record Item(
    Kind kind,
    String name,
    List<String> paths,
    Instant lastUsed,
    @Nullable String keptBecause,
    boolean predatesCluster,
    @Nullable RunName run) {
  /** What an item is. */
  public enum Kind {
    /** A run's directory and its installation, with the records that offer its wheel to others. */
    RUN,
    IMAGE,
    /** The packages that installed wheels share. */
    REQUIREMENTS,
    /** This namespace's claim on an image that another namespace has one on too. */
    IMAGE_USE
  }

  /** Short enough that a request can name thousands. */
  public String id() {
    return Sha256.prefix(kind + " " + name, 12);
  }

  public boolean hasRunDirectory() {
    return paths.get(0).startsWith("runs/");
  }

  /**
   * This run as a closer look at its directory shows it.
   *
   * @param slurmName that of the cluster whose queue was searched
   */
  public Item inspected(WorkDirListing.@Nullable Inspection found, String slurmName) {
    if (found == null) {
      return new Item(
          kind, name, paths, lastUsed, "its directory cannot be read", predatesCluster, run);
    }
    Optional<String> other =
        found.clusters().stream().filter(cluster -> !cluster.equals(slurmName)).findFirst();
    String why = keptBecause;
    if (found.queued()) {
      why = "Slurm still has a job of it";
    } else if (found.foreign() != null) {
      why = "it holds " + found.foreign() + ", which the operator did not make";
    } else if (other.isPresent()) {
      why = "it ran on the Slurm cluster " + other.get();
    }
    // Without a resource, only its files can say when it ended.
    return new Item(
        kind,
        name,
        paths,
        run == null ? Collections.max(List.of(lastUsed, found.modified())) : lastUsed,
        why,
        predatesCluster,
        run);
  }

  /** Such as "2 runs and 1 image". */
  public static String count(Collection<Item> items) {
    List<String> parts = new ArrayList<>();
    for (Kind each : List.of(Kind.RUN, Kind.IMAGE, Kind.REQUIREMENTS)) {
      long count = items.stream().filter(item -> item.kind() == each).count();
      String plural = count == 1 ? "" : "s";
      if (count > 0) {
        parts.add(
            count
                + (each == Kind.RUN
                    ? " run" + plural
                    : each == Kind.IMAGE
                        ? " image" + plural
                        : " set" + plural + " of requirements"));
      }
    }
    return parts.isEmpty()
        ? "nothing"
        : String.join(", ", parts).replaceFirst(", ([^,]*)\\z", " and $1");
  }
}
