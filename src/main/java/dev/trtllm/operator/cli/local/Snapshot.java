package dev.trtllm.operator.cli.local;

import dev.trtllm.operator.cli.core.TextFormat;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** A checkout as it was at one moment: a commit that a server has, and a patch to it. */
public final class Snapshot {
  private static final int MAX_LISTED = 20;

  private final Path checkout;
  private final BaseCommit.Base base;
  private final List<Change> changes;
  private final byte[] patch;

  Snapshot(Path checkout, BaseCommit.Base base, List<Change> changes, byte[] patch) {
    this.checkout = checkout;
    this.base = base;
    this.changes = changes;
    this.patch = patch;
  }

  public String url() {
    return base.url();
  }

  public String commit() {
    return base.commit();
  }

  public boolean hasChanges() {
    return !changes.isEmpty();
  }

  /** Gzipped. */
  public byte[] patch() {
    return patch.clone();
  }

  /** What is sent, in lines for people. */
  public List<String> describe() {
    String start = "%s is commit %s of %s".formatted(checkout, commit().substring(0, 12), url());
    if (!hasChanges()) {
      return List.of(start + ", with no changes.");
    }
    int count = changes.size();
    return Stream.of(
            Stream.of(
                "%s, with a patch of %s to %d %s:"
                    .formatted(
                        start,
                        TextFormat.bytes(patch.length),
                        count,
                        count == 1 ? "file" : "files")),
            changes.stream().limit(MAX_LISTED).map(change -> "  " + change.describe()),
            Stream.of("  and " + (count - MAX_LISTED) + " more").filter(any -> count > MAX_LISTED))
        .flatMap(lines -> lines)
        .toList();
  }
}
