package dev.trtllm.operator.cli.local;

import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.e2e.Program;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** A server's repository and a clone of it, {@code work}, for a user with no settings yet. */
record Repositories(Path root, List<String> remarks) {
  private static final String FUNCTIONS =
      """
      commit() { git add --all && git commit --quiet --message="${1-change}"; }
      server() { git -C "$HOME/server.git" "$@"; }
      clone() { cd && rm -rf work && git clone --quiet "$@" "file://$HOME/server.git" work && cd work; }
      """;

  static Repositories in(Path directory) throws IOException {
    Repositories repositories = new Repositories(directory.toRealPath(), new ArrayList<>());
    Files.createDirectory(repositories.work());
    repositories.shell(
        """
        printf '[user]\\nname=A\\nemail=a@localhost\\n[init]\\ndefaultBranch=main\\ntemplateDir=\\n[protocol "file"]\\nallow=always\\n' >~/.gitconfig
        git init --quiet --bare ~/server.git
        git init --quiet && mkdir -p scripts pkg/deep docs .git/info .git/hooks
        touch scripts/build_wheel.py
        seq 100 >pkg/a.py && printf 'one\\n\\ntwo\\n' >pkg/deep/b.py && echo docs >docs/c.md
        printf '\\0binary' >pkg/d.bin && ln -s pkg/a.py link && echo '*.o' >.gitignore
        commit first && echo more >>docs/c.md && commit second
        git remote add origin "file://$HOME/server.git" && git push --quiet -u origin main
        """);
    return repositories;
  }

  Path work() {
    return root.resolve("work");
  }

  Map<String, String> environment() {
    return Map.of(
        "PATH",
        System.getenv("PATH"),
        "HOME",
        root.toString(),
        "GIT_CONFIG_NOSYSTEM",
        "1",
        "GIT_ALLOW_PROTOCOL",
        "file:ssh");
  }

  String shell(String script) {
    Program program =
        Program.withInput(
            FUNCTIONS + "cd ~/work\n" + script,
            Stream.of(
                    Stream.of("env", "-i"),
                    environment().entrySet().stream().map(Object::toString),
                    Stream.of("bash", "-eo", "pipefail"))
                .flatMap(words -> words)
                .toArray(String[]::new));
    assertThat(program.status()).as("%s said: %s", script, program.output()).isZero();
    return program.output().strip();
  }

  Snapshot snapshot() throws IOException, InterruptedException {
    return snapshot(work(), environment(), null, null);
  }

  /** Whether it works or is refused, no file in any repository may differ afterwards. */
  Snapshot snapshot(Path directory, Map<String, String> environment, String url, String revision)
      throws IOException, InterruptedException {
    String state =
        "cd; find . -type f -size -20M -print0 | sort -z | xargs -0 cksum; find . | sort | cksum";
    String before = shell(state);
    try (Checkout checkout = Checkout.open(directory, environment)) {
      return checkout.snapshot(url, revision, remarks::add);
    } finally {
      assertThat(shell(state)).isEqualTo(before);
    }
  }

  /**
   * Rebuilds the tree from only the server and the patch, and compares it with the files of {@code
   * work}, once {@code adjust} has run there.
   */
  void assertCarried(Snapshot snapshot, String adjust) throws IOException {
    Files.write(root.resolve("patch.gz"), snapshot.patch());
    shell(
        """
        (%s)
        export GIT_CONFIG_GLOBAL=/dev/null
        git init --quiet --template= ~/rebuilt && cd ~/rebuilt
        git fetch --quiet ~/server.git %2$s && git read-tree %2$s
        gunzip <~/patch.gz | git apply --cached --allow-empty --whitespace=nowarn
        git checkout-index --all
        list() { cd "$1" && find . -name .git -prune -o ! -type d -printf '%%p %%y %%l\\n' -type f -executable -print -name '' -o -type f -exec cksum {} + | sort; }
        diff <(list ~/rebuilt) <(list ~/work)
        """
            .formatted(adjust == null ? ":" : adjust, snapshot.commit()));
  }
}
