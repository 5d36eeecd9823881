package dev.trtllm.operator.cli.local;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardCopyOption.COPY_ATTRIBUTES;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * A copy of the checkout's index, with an object store of its own that borrows from the checkout's.
 * The copy knows each file's size and time, so git reads only the files that have changed.
 */
record ScratchIndex(Git git) {
  static ScratchIndex of(Git checkout) throws IOException, InterruptedException {
    Path index = checkout.scratch().resolve("index");
    Path objects = checkout.scratch().resolve("objects");
    Path original = path(checkout, "index");
    if (Files.exists(original)) {
      // With its time, by which git knows to distrust a file that changed in the same instant.
      Files.copy(original, index, COPY_ATTRIBUTES);
    }
    Files.createDirectories(objects.resolve("info"));
    Files.createSymbolicLink(checkout.scratch().resolve("borrowed"), path(checkout, "objects"));
    Files.writeString(objects.resolve("info/alternates"), "../borrowed\n", ISO_8859_1);
    return new ScratchIndex(
        checkout.with(
            Map.of(
                "GIT_INDEX_FILE", index.toString(), "GIT_OBJECT_DIRECTORY", objects.toString())));
  }

  /** The tracked files that differ from the index, even where git was told to overlook them. */
  List<Change> edits() throws IOException, InterruptedException {
    List<String> assumed = new ArrayList<>();
    List<String> skipped = new ArrayList<>();
    for (String entry : git.items("ls-files", "-v", "-z")) {
      String path = entry.substring(2);
      if (Character.isLowerCase(entry.charAt(0))) {
        assumed.add(path);
      }
      // A file that a sparse checkout leaves out has not been deleted.
      if (Character.toUpperCase(entry.charAt(0)) == 'S'
          && Files.exists(git.file(path), NOFOLLOW_LINKS)) {
        skipped.add(path);
      }
    }
    update(assumed, "--no-assume-unchanged");
    update(skipped, "--no-skip-worktree");
    git.output("update-index", "-q", "--unmerged", "--ignore-submodules", "--refresh");
    return Change.parse(git.items("diff-files", "--raw", "-z", "--ignore-submodules=none"));
  }

  /** A repository within the checkout is listed as its directory, with a slash. */
  List<String> untracked() throws IOException, InterruptedException {
    return git.items("ls-files", "-z", "--others", "--exclude-standard");
  }

  void remove(List<String> paths) throws IOException, InterruptedException {
    update(paths, "--force-remove");
  }

  void add(List<String> paths) throws IOException, InterruptedException {
    update(paths, "--add", "--remove", "--replace");
  }

  List<Change> changesSince(String commit) throws IOException, InterruptedException {
    return Change.parse(
        git.items(
            "diff-index", "--cached", "--raw", "-z", "--ignore-submodules=none", commit, "--"));
  }

  /** Those that Git LFS holds, by the attributes of the checkout or of the commit. */
  List<String> inLfs(List<String> paths, String commit) throws IOException, InterruptedException {
    if (paths.isEmpty()) {
      return List.of();
    }
    Git then = git.with(Map.of("GIT_INDEX_FILE", git.scratch().resolve("base").toString()));
    then.output("read-tree", commit);
    List<String> triples =
        Git.split(
            git.feed(paths, "\0", "check-attr", "-z", "--stdin", "filter")
                + then.feed(paths, "\0", "check-attr", "--cached", "-z", "--stdin", "filter"));
    List<String> found = new ArrayList<>();
    for (int i = 0; i < triples.size(); i += 3) {
      if (triples.get(i + 2).equals("lfs")) {
        found.add(triples.get(i));
      }
    }
    return found.stream().distinct().toList();
  }

  private void update(List<String> paths, String... flags)
      throws IOException, InterruptedException {
    if (!paths.isEmpty()) {
      List<String> arguments = new ArrayList<>(List.of("update-index"));
      arguments.addAll(List.of(flags));
      arguments.addAll(List.of("-z", "--stdin"));
      git.feed(paths, "\0", arguments.toArray(String[]::new));
    }
  }

  private static Path path(Git git, String name) throws IOException, InterruptedException {
    return git.file(git.output("rev-parse", "--git-path", name).stripTrailing());
  }
}
