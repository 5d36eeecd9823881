package dev.trtllm.operator.cli.files;

import dev.trtllm.operator.cli.core.Exit;
import dev.trtllm.operator.cli.core.Problem;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A file, directory or link on the cluster. A job chose its name, so nothing in it is trusted.
 *
 * @param type as {@code find -printf %y} gives it
 * @param name relative to the directory that was listed, which is itself the empty name
 * @param link what a link points to
 */
record RemoteEntry(
    char type, int mode, String inode, long size, long modified, String name, String link) {
  private static final Pattern LINE =
      Pattern.compile("(?s)(\\w) ([0-7]{1,4}) (\\d+) (\\d{1,18}) (-?\\d{1,15}) \\./(.*)");

  /** Reads what list-files.sh prints. A name that was listed twice comes once. */
  static List<RemoteEntry> parse(String listing) {
    String[] words = listing.split("\0", -1);
    Map<String, RemoteEntry> entries = new LinkedHashMap<>();
    for (int i = 0; i + 1 < words.length; i += 2) {
      Matcher line = LINE.matcher(words[i]);
      if (!line.matches()) {
        throw new Problem(
            Exit.FAILED,
            "The login node's list of files is garbled, so nothing was fetched. It needs GNU"
                + " find.");
      }
      RemoteEntry entry =
          new RemoteEntry(
              line.group(1).charAt(0),
              Integer.parseInt(line.group(2), 8),
              line.group(3),
              Long.parseLong(line.group(4)),
              Long.parseLong(line.group(5)),
              line.group(6),
              words[i + 1]);
      // A link that was named is also listed as what it points to.
      entries.merge(entry.name, entry, (first, second) -> first.type == 'l' ? second : first);
    }
    return List.copyOf(entries.values());
  }

  /** Whether a relative path stays below the directory that it starts in. */
  static boolean descends(String path) {
    return !path.startsWith("/") && !List.of(path.split("/", -1)).contains("..");
  }

  boolean isFile() {
    return type == 'f';
  }

  /** Why it is not copied, if it is of a kind that never is. */
  Optional<String> whyLeftOut() {
    // A link that only descends cannot leave the target, whatever other links it passes.
    return type == 'l' && !descends(link)
        ? Optional.of("it is a link to " + link + ". Name it to fetch what it points to")
        : "fdl".indexOf(type) < 0 ? Optional.of("it is not a regular file") : Optional.empty();
  }
}
