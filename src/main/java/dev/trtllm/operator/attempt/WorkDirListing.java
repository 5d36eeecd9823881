package dev.trtllm.operator.attempt;

import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a workDir holds that retention cares about, for one namespace. Paths start at workDir, and
 * times are by the caller's clock.
 *
 * @param listed the directories that could be read, so that what they do not show is absent
 * @param links those that were passed over for being links
 * @param offers the records by which later builds find earlier wheels
 */
public record WorkDirListing(
    List<Entry> entries, Set<String> listed, List<String> links, List<Offer> offers) {
  /**
   * A file, directory or link.
   *
   * @param type as {@code find -printf %y} gives it
   * @param own whether it belongs to the account
   * @param changed when it was last written, renamed or copied here
   * @param target what a link points to
   */
  public record Entry(
      String path, char type, boolean own, Instant modified, Instant changed, String target) {
    public String name() {
      return path.substring(path.lastIndexOf('/') + 1);
    }

    public String directory() {
      return path.substring(0, path.lastIndexOf('/'));
    }
  }

  /** A donor's directory or an entry of the wheel index, and the wheel that it names. */
  public record Offer(String path, String wheel, String commit) {
    public boolean isDonor() {
      return path.startsWith("donors/");
    }
  }

  /**
   * A closer look at one run's directory.
   *
   * @param modified the latest change near its top
   * @param clusters Slurm's names for the clusters that its attempts belong to
   * @param foreign something at its top that is no attempt's directory
   * @param queued whether Slurm still has a live job of it
   */
  public record Inspection(
      Instant modified, Set<String> clusters, @Nullable String foreign, boolean queued) {}

  public Stream<Entry> in(String directory) {
    return entries.stream().filter(entry -> entry.directory().equals(directory));
  }
}
