package dev.trtllm.operator.container;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** A directory or file of the node, shown in a container. */
public record Mount(String source, String target, boolean readOnly) {
  public static Mount of(String path) {
    return new Mount(path, path, false);
  }

  /** The directory that holds a file, read-only. */
  public static Mount directoryOf(String file) {
    String directory = file.substring(0, file.lastIndexOf('/'));
    return new Mount(directory, directory, true);
  }

  /** Reads {@code SRC[:DST[:ro]]}. */
  public static Mount parse(String text) {
    String[] parts = text.split(":", -1);
    return new Mount(
        trim(parts[0]),
        trim(parts[parts.length > 1 ? 1 : 0]),
        parts.length > 2 && parts[2].equals("ro"));
  }

  /** One mount for each target, the later winning, and parents before what they would cover. */
  public static List<Mount> arrange(List<Mount> mounts) {
    Map<String, Mount> byTarget = new TreeMap<>();
    mounts.forEach(mount -> byTarget.put(mount.target, mount));
    return List.copyOf(byTarget.values());
  }

  /** As all three runtimes write it. */
  @Override
  public String toString() {
    return source + ":" + target + (readOnly ? ":ro" : "");
  }

  private static String trim(String path) {
    return path.replaceFirst("(?<=.)/+\\z", "");
  }
}
