package dev.trtllm.operator.cli.local;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;

/** One file of git's raw diff, without renames. {@code path} is as {@link Git} holds it. */
record Change(String path, char status, boolean isSubmodule) {
  private static final String SUBMODULE_MODE = "160000";
  private static final int MAX_LISTED = 10;

  /** Each is {@code :MODE MODE ID ID STATUS}, and then its path. */
  static List<Change> parse(List<String> items) {
    List<Change> changes = new ArrayList<>();
    for (int i = 0; i < items.size(); i += 2) {
      String[] fields = items.get(i).substring(1).split(" ", -1);
      changes.add(
          new Change(
              items.get(i + 1),
              fields[4].charAt(0),
              fields[0].equals(SUBMODULE_MODE) || fields[1].equals(SUBMODULE_MODE)));
    }
    return changes;
  }

  static String listed(List<String> paths) {
    return paths.stream().limit(MAX_LISTED).map(Git::text).collect(Collectors.joining(", "))
        + (paths.size() > MAX_LISTED ? " and " + (paths.size() - MAX_LISTED) + " more" : "");
  }

  boolean isDeletion() {
    return status == 'D';
  }

  String describe() {
    return (isDeletion() ? "deleted   " : status == 'A' ? "new       " : "modified  ")
        + Git.text(path);
  }
}
