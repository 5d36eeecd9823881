package dev.trtllm.operator.cli.local;

import dev.trtllm.operator.cli.core.Problem;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A git checkout of TensorRT-LLM on this machine. It is only ever read. */
public final class Checkout implements Closeable {
  private static final String BUILD_SCRIPT = "scripts/build_wheel.py";

  private final Git git;
  private final BaseCommit bases;

  private Checkout(Git git, String head) {
    this.git = git;
    this.bases = new BaseCommit(git, head);
  }

  /** The checkout that holds this directory. */
  public static Checkout open(Path directory, Map<String, String> environment)
      throws IOException, InterruptedException {
    // What Java 17 makes of a name that the locale has no letters for.
    if (!Files.isDirectory(directory)
        && directory.toAbsolutePath().toString().matches("(?s).*[?\uFFFD].*")) {
      throw Problem.usage(
          "Java cannot read the name of %s in this locale. Set LC_ALL=C.UTF-8, and run this again."
              .formatted(directory.toAbsolutePath()));
    }
    if (!Files.isDirectory(directory)) {
      throw Problem.usage(
          "--local takes the directory of a checkout, and %s is not a directory. For the current one, write `--local .`."
              .formatted(directory));
    }
    Path scratch = Files.createTempDirectory("kubectl-trtllm-");
    try {
      Git inside = Git.in(directory.toRealPath(), environment, scratch);
      Git.Answer top = inside.ask("rev-parse", "--show-toplevel");
      if (!top.ok()) {
        throw Problem.usage(
            "%s is not in a git checkout (%s). Give --local your checkout of TensorRT-LLM."
                .formatted(inside.directory(), top.complaint()));
      }
      Git git = Git.in(inside.file(top.out().replaceFirst("\n\\z", "")), environment, scratch);
      Git.Answer head = git.ask("rev-parse", "--verify", "--quiet", "HEAD^{commit}");
      // Or a command that is typed in the wrong directory would send somebody's other work.
      if (!head.ok() || !git.ask("rev-parse", "--verify", "HEAD:" + BUILD_SCRIPT).ok()) {
        throw Problem.usage(
            "%s is not a checkout of TensorRT-LLM, as its HEAD has no %s. Give --local the directory of one."
                .formatted(git.directory(), BUILD_SCRIPT));
      }
      return new Checkout(git, head.out().strip());
    } catch (IOException | InterruptedException | RuntimeException e) {
      remove(scratch);
      throw e;
    }
  }

  public Path top() {
    return git.directory();
  }

  /** The URL that each remote has for the cluster, with origin's first. */
  public List<String> remotes() throws IOException, InterruptedException {
    return bases.urls();
  }

  /** Whether this is a plain file that a snapshot would hold. */
  public boolean holds(Path file) throws IOException, InterruptedException {
    if (!Files.isRegularFile(file) || !file.toRealPath().startsWith(top())) {
      return false;
    }
    return !git.output(
            "ls-files",
            "--cached",
            "--others",
            "--exclude-standard",
            "--",
            ":(literal)" + top().relativize(file.toRealPath()))
        .isEmpty();
  }

  /**
   * The checkout as it is now.
   *
   * @param url the server that the cluster is to fetch from, or null for the best of the remotes
   * @param revision the commit to compare with, or null for the best that the server has
   */
  public Snapshot snapshot(@Nullable String url, @Nullable String revision, Consumer<String> remark)
      throws IOException, InterruptedException {
    ScratchIndex index = ScratchIndex.of(git);
    List<Change> edits = index.edits();
    // A submodule's directory that has gone was only ever a copy of what the server has.
    refuseSubmodules(paths(edits, edit -> edit.isSubmodule() && !edit.isDeletion()));
    index.remove(paths(edits, edit -> edit.isDeletion() && !edit.isSubmodule()));
    List<String> untracked = index.untracked();
    refuse(
        untracked.stream().filter(path -> path.endsWith("/")).toList(),
        "A patch cannot carry a git repository within the checkout: %s. Add it to"
            + " .git/info/exclude, or remove its .git to send its files.");
    List<String> edited = paths(edits, edit -> !edit.isDeletion());
    PatchFile.refuseLarge(git, untracked, edited);
    index.add(Stream.concat(edited.stream(), untracked.stream()).toList());

    BaseCommit.Base base = bases.find(url, revision, remark);
    List<Change> changes = index.changesSince(base.commit());
    refuseSubmodules(paths(changes, Change::isSubmodule));
    refuseLfs(index.inLfs(paths(changes, any -> true), base.commit()));
    return new Snapshot(top(), base, changes, PatchFile.of(index.git(), base.commit()));
  }

  @Override
  public void close() throws IOException {
    remove(git.scratch());
  }

  private static void refuseSubmodules(List<String> paths) {
    refuse(
        paths,
        "A patch cannot carry a change to a submodule: %s. If you did not mean to change it, run"
            + " `git submodule update --recursive`, and see what `git status` shows in it."
            + " Otherwise commit and push it, and then a commit here that points to it.");
  }

  private static void refuseLfs(List<String> paths) {
    refuse(
        paths,
        "A patch cannot carry a change to a Git LFS file: %s. Commit and push it, or undo it with"
            + " `git restore`. If it is new and the build does not need it, add it to"
            + " .git/info/exclude.");
  }

  private static void refuse(List<String> paths, String message) {
    if (!paths.isEmpty()) {
      throw Problem.usage(message.replace("%s", Change.listed(paths)));
    }
  }

  private static List<String> paths(List<Change> changes, Predicate<Change> wanted) {
    return changes.stream().filter(wanted).map(Change::path).distinct().toList();
  }

  private static void remove(Path directory) throws IOException {
    try (Stream<Path> files = Files.walk(directory)) {
      for (Path file : files.sorted(Comparator.reverseOrder()).toList()) {
        Files.delete(file);
      }
    }
  }
}
