package dev.trtllm.operator.cli.local;

import static java.util.Comparator.comparing;

import dev.trtllm.operator.api.schema.FieldFormat;
import dev.trtllm.operator.cli.core.Problem;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Finds the commit that a server has, and from which the fewest files differ. */
final class BaseCommit {
  private static final Duration PATIENCE = Duration.ofSeconds(10);

  /** Each merge of a pushed branch into an unpushed one adds a candidate. The newest are best. */
  private static final int MAX_CANDIDATES = 8;

  private static final Map<String, String> NO_PROMPTS =
      Map.of(
          "GIT_TERMINAL_PROMPT", "0",
          "GIT_ASKPASS", "",
          "GCM_INTERACTIVE", "never",
          "SSH_ASKPASS", "false",
          "SSH_ASKPASS_REQUIRE", "force");

  private final Git git;
  private final String head;

  /** {@code distance} counts the files in which HEAD differs. */
  record Base(String url, String commit, int distance) {}

  /**
   * @param target the name or URL by which git reaches it from here
   * @param recorded the best base by the remote-tracking refs, which may be stale
   */
  private record Remote(String target, String url, Optional<Base> recorded) {
    int distance() {
      return recorded.map(Base::distance).orElse(Integer.MAX_VALUE);
    }

    boolean isOnThisMachine() {
      return url.startsWith("file:");
    }
  }

  BaseCommit(Git git, String head) {
    this.git = git;
    this.head = head;
  }

  /**
   * @param url the only server to consider
   * @param revision what the caller knows the server to have, so that it is not asked
   */
  Base find(@Nullable String url, @Nullable String revision, Consumer<String> remark)
      throws IOException, InterruptedException {
    if (revision != null) {
      String commit = resolve(revision);
      return new Base(remotes(url, commit).get(0).url(), commit, differences(commit, head));
    }
    List<Remote> remotes = remotes(url, head);
    Base best = null;
    List<String> doubts = new ArrayList<>();
    for (Remote remote : remotes) {
      if (best != null && (best.distance() <= remote.distance() || remote.isOnThisMachine())) {
        break;
      }
      // The server names the commits that it shares with us, and sends nothing.
      Git.Answer shared =
          git.with(NO_PROMPTS)
              .askWithin(
                  PATIENCE,
                  "fetch",
                  "--negotiate-only",
                  "--no-recurse-submodules",
                  "--negotiation-tip=" + head,
                  "--",
                  remote.target());
      Optional<Base> found =
          shared.ok() ? nearest(remote.url(), head, shared.out()) : remote.recorded();
      if (!shared.ok()) {
        doubts.add(
            "Could not ask %s which commits it has (%s)."
                .formatted(remote.url(), shared.complaint()));
      }
      if (found.isPresent() && (best == null || found.get().distance() < best.distance())) {
        best = found.get();
      }
    }
    if (best == null) {
      throw Problem.usage(
          "No commit of this checkout is known to be on %s. %s Push a commit or run `git fetch`, or name the server with --git URL and its commit with --revision."
              .formatted(
                  String.join(" or ", remotes.stream().map(Remote::url).toList()),
                  String.join(" ", doubts))
              .replace("  ", " "));
    }
    doubts.forEach(doubt -> remark.accept(doubt + " Going by the last `git fetch`."));
    return best;
  }

  List<String> urls() throws IOException, InterruptedException {
    List<String> urls = new ArrayList<>();
    for (String name : names()) {
      urls.add(urlOf(name));
    }
    return urls;
  }

  /** The most promising first. The cluster can seldom read a directory of this machine. */
  private List<Remote> remotes(@Nullable String only, String tip)
      throws IOException, InterruptedException {
    if (only != null) {
      Optional<String> objection = FieldFormat.GIT_URL.objection(only);
      if (objection.isPresent()) {
        throw Problem.usage("--git " + objection.get() + ".");
      }
    }
    List<Remote> remotes = new ArrayList<>();
    for (String name : names()) {
      String url = urlOf(name);
      if (only == null ? FieldFormat.GIT_URL.objection(url).isEmpty() : only.equals(url)) {
        remotes.add(new Remote(name, url, nearest(url, tip, tracked(name + "/"))));
      }
    }
    if (remotes.isEmpty() && only == null) {
      throw Problem.usage(
          "%s has no remote with an https, ssh or file URL for the cluster to fetch from. Add one with `git remote add`, or pass --git URL."
              .formatted(git.directory()));
    }
    if (only != null && remotes.isEmpty()) {
      return List.of(new Remote(only, only, nearest(only, tip, tracked(""))));
    }
    remotes.sort(comparing(Remote::isOnThisMachine).thenComparing(Remote::distance));
    return remotes;
  }

  /** These two come first, as they are likelier to be open to the cluster than a colleague's. */
  private List<String> names() throws IOException, InterruptedException {
    List<String> usual = List.of("upstream", "origin");
    return git.output("remote")
        .lines()
        .map(Git::text)
        .sorted(comparing(name -> -usual.indexOf(name)))
        .toList();
  }

  private String urlOf(String remote) throws IOException, InterruptedException {
    return RemoteUrl.forCluster(
        Git.text(git.output("ls-remote", "--get-url", "--", remote).strip()), git);
  }

  private String tracked(String prefix) throws IOException, InterruptedException {
    return git.output("for-each-ref", "--format=%(objectname)", "refs/remotes/" + prefix);
  }

  private String resolve(String revision) throws IOException, InterruptedException {
    Git.Answer commit = git.ask("rev-parse", "--verify", "--quiet", revision + "^{commit}");
    if (!commit.ok()) {
      throw Problem.usage(
          "With --local, --revision is the commit to send the changes against, and this checkout has no %s. Run `git fetch`, or leave it out."
              .formatted(revision));
    }
    return commit.out().strip();
  }

  /** Of the ancestors of {@code tip} that these commits, one to a line, also have. */
  private Optional<Base> nearest(String url, String tip, String known)
      throws IOException, InterruptedException {
    if (known.isBlank()) {
      return Optional.empty();
    }
    List<String> unpushed =
        git.feed(
                known.lines().map(commit -> "^" + commit).toList(),
                "\n",
                "rev-list",
                "--boundary",
                "--stdin",
                tip,
                "--")
            .lines()
            .toList();
    if (unpushed.isEmpty()) {
      return Optional.of(new Base(url, tip, 0));
    }
    List<Base> bases = new ArrayList<>();
    for (String line :
        unpushed.stream().filter(line -> line.startsWith("-")).limit(MAX_CANDIDATES).toList()) {
      bases.add(new Base(url, line.substring(1), differences(line.substring(1), tip)));
    }
    return bases.stream().min(comparing(Base::distance));
  }

  private int differences(String from, String to) throws IOException, InterruptedException {
    return git.items("diff-tree", "-r", "-z", "--name-only", from, to, "--").size();
  }
}
