package dev.trtllm.operator.cli.local;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.trtllm.operator.cli.core.Problem;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What {@code --local} makes of real repositories. Of the sandbox, it needs only git and LFS. */
class CheckoutIT {
  private static final String LFS =
      "git lfs install --skip-repo; git -c core.hooksPath=$HOME/hooks lfs track '*.xz';"
          + " echo big >k.xz; commit; git push -q --no-verify; rm -f .git/hooks/*;";

  private static final String SUBMODULE =
      "git submodule -q add ../server.git sub; commit; git push -q;";

  private Repositories repositories;

  @BeforeEach
  void createRepositories(@TempDir Path directory) throws IOException {
    repositories = Repositories.in(directory);
  }

  /** The last column undoes in the checkout what git is right not to carry. */
  @ParameterizedTest(name = "{0}")
  @CsvSource(
      delimiter = '¦',
      quoteCharacter = '`',
      textBlock =
          """
          unpushed, staged, unstaged, stashed ¦ echo s >>docs/c.md; git stash -q; echo 1 >>pkg/a.py; commit; echo 2 >>pkg/a.py; git add pkg; echo 3 >>pkg/a.py ¦
          new, empty, ignored, forced         ¦ mkdir -p n/e; echo x >n/e/w; touch empty x.o forced.o later; git add -f forced.o; git add -N later ¦ rm x.o
          deleted and renamed                 ¦ rm docs/c.md; git rm -q link; mv pkg/a.py moved.py; echo 1 >>moved.py; git rm -q --cached pkg/d.bin ¦
          modes, links and changes of type    ¦ chmod +x pkg/a.py; rm link; echo f >link; ln -s /nowhere new; ln -sf a.py pkg/d.bin ¦
          files and directories swapped       ¦ rm pkg/a.py; mkdir pkg/a.py; echo x >pkg/a.py/x; rm -r docs; echo f >docs; mv pkg/deep far; ln -s ../far pkg/deep ¦
          binary                              ¦ head -c 2000000 /dev/urandom >old; commit; git push -q; rm old; head -c 5000 /dev/urandom >new; printf '\\0\\1' >>pkg/d.bin ¦
          a large file renamed                ¦ head -c 2000000 /dev/urandom >old; commit; git push -q; mv old new ¦
          odd names                           ¦ for n in 'a b' ' e ' -f '"q"' $'t\\tb' $'n\\nl' $'\\xc3\\xa9' $'\\xff' '*' ':(top)x' '%41+' 'b\\s'; do echo x >"./$n"; done ¦
          odd text                            ¦ printf 'a \\r\\nb\\rc\\xff' >crlf; printf 'diff --git a/x b/x\\nGIT binary patch\\n\\n\\nend' >>pkg/deep/b.py ¦
          autocrlf                            ¦ git config --global core.autocrlf true; git config --global core.safecrlf true; clone; printf 'x\\r\\n' >>pkg/a.py; echo lf >new ¦ sed -i 's/\\r$//' pkg/a.py pkg/deep/b.py docs/c.md .gitignore
          settings for diffs                  ¦ for s in diff.noprefix=true diff.mnemonicPrefix=true diff.external=false diff.x.textconv=rev diff.x.command=false color.ui=always diff.context=0 diff.suppressBlankEmpty=true diff.relative=true status.showUntrackedFiles=no; do git config --global ${s/=/ }; done; echo '* diff=x' >.git/info/attributes; echo 1 >>pkg/deep/b.py; echo n >new ¦
          hooks and a monitor                 ¦ printf '#!/bin/sh\\ntouch ~/ran; printf "t\\\\\\\\0"' >.git/hooks/post-index-change; chmod +x .git/hooks/*; git config core.fsmonitor $PWD/.git/hooks/post-index-change; git status; git status; rm ~/ran; echo 1 >>pkg/a.py; echo n >new ¦
          a split index and its caches        ¦ git config core.splitIndex true; git config feature.manyFiles true; git update-index --split-index; git status; echo 1 >>pkg/a.py; echo n >new ¦
          edits that git is told to overlook  ¦ git update-index --assume-unchanged pkg/a.py; git update-index --skip-worktree docs/c.md; echo 1 | tee -a pkg/a.py docs/c.md ¦
          an edit in the index's instant      ¦ git config core.trustctime false; touch -d 2020-01-01 docs/c.md; git add docs; sed s/d/D/ docs/c.md >~/t; cat ~/t >docs/c.md; touch -d 2020-01-01 docs/c.md .git/index ¦
          unchanged files, which are not read ¦ git ls-files -z | xargs -0 touch -h -d yesterday; git status; git config filter.only.clean 'test %f = pkg/a.py && cat'; git config filter.only.required true; echo '* filter=only' >.git/info/attributes; echo 1 >>pkg/a.py ¦
          a conflict                          ¦ git checkout -q -b b HEAD~; echo b >>docs/c.md; git rm -q pkg/a.py; commit; git checkout -q main; echo 1 >>pkg/a.py; commit; ! git merge b ¦
          a worktree                          ¦ cd; mv work first; git -C first worktree add -q ../work -b b; cd work; echo 1 >>pkg/a.py; commit; echo n >new ¦
          a shallow clone, detached           ¦ server tag v1 main~; clone --depth 1 --branch v1; echo 1 >>pkg/a.py; commit; echo n >new ¦
          a sparse checkout                   ¦ git sparse-checkout set --sparse-index pkg; echo 1 >>pkg/a.py; mkdir out; echo n >out/new ¦ git sparse-checkout disable
          a partial clone                     ¦ server config uploadpack.allowFilter true; echo 1 >>docs/c.md; commit; git push -q; clone --filter=blob:none; server update-ref refs/heads/main main~; server gc -q --prune=now; echo n >new ¦
          a replaced commit                   ¦ git replace HEAD HEAD~; echo 1 >>pkg/a.py ¦
          a branch that the server dropped    ¦ git checkout -q -b b; echo 1 >>pkg/a.py; commit; git push -q -u origin b; server branch -q -D b; server gc -q --prune=now ¦
          a branch that the server rewrote    ¦ server update-ref refs/heads/main $(server commit-tree -p main~ -m new main~^{tree}); server gc -q --prune=now ¦
          """)
  void theServersCommitAndThePatchGiveTheCheckout(String name, String change, String adjust)
      throws Exception {
    repositories.shell(change);

    Snapshot snapshot = repositories.snapshot();

    assertThat(snapshot.hasChanges()).isTrue();
    repositories.assertCarried(snapshot, adjust);
    assertThat(repositories.remarks()).isEmpty();
  }

  @Test
  void aSubdirectorySendsTheWholeCheckoutWhateverGitsVariablesSay() throws Exception {
    repositories.shell("sed -i 50d pkg/a.py; rm docs/c.md; touch $'new\\e[2J'");
    Map<String, String> environment = new HashMap<>(repositories.environment());
    environment.putAll(
        Map.of("GIT_DIR", "/nowhere", "GIT_DIFF_OPTS", "-u0", "GIT_EXTERNAL_DIFF", "false"));

    Snapshot snapshot =
        repositories.snapshot(repositories.work().resolve("pkg/deep"), environment, null, null);

    repositories.assertCarried(snapshot, null);
    assertThat(snapshot.describe().get(0))
        .startsWith(repositories.work() + " is commit " + snapshot.commit().substring(0, 12))
        .endsWith("to 3 files:");
    assertThat(snapshot.describe())
        .endsWith("  deleted   docs/c.md", "  new       new", "  modified  pkg/a.py");
  }

  @Test
  void theComparisonNoticesAnEditOrAModeThatThePatchLacks() throws Exception {
    repositories.shell("echo 1 >>pkg/a.py");
    Snapshot snapshot = repositories.snapshot();

    assertThatThrownBy(
            () -> repositories.assertCarried(snapshot, "echo 2 >>docs/c.md; chmod +x pkg/d.bin"))
        .hasMessageContainingAll("./docs/c.md\n", "> ./pkg/d.bin\n");
  }

  @Test
  void filesThatWereOnlyTouchedAreNoChange() throws Exception {
    repositories.shell(SUBMODULE + LFS + "touch -d tomorrow k.xz pkg/a.py sub/pkg/a.py");

    Snapshot snapshot = repositories.snapshot();

    assertThat(snapshot.hasChanges()).isFalse();
    assertThat(snapshot.commit()).isEqualTo(repositories.shell("git rev-parse HEAD"));
  }

  @ParameterizedTest(name = "{0}")
  @CsvSource(
      delimiter = '¦',
      quoteCharacter = '`',
      textBlock =
          """
          the fork that has more   ¦ git clone -q --bare . ~/fork.git; git remote add z file://$HOME/fork.git; echo 1 >x; commit; git push -q z main ¦ /fork.git   ¦ HEAD
          origin among equals      ¦ git clone -q --bare . ~/fork.git; git remote add a file://$HOME/fork.git; git fetch -q a; echo 1 >x; commit     ¦ /server.git ¦ HEAD~
          the nearer of two merged ¦ git checkout -q -b b HEAD~; touch 1 2 3; commit; git push -q origin b; git merge -q main                        ¦ /server.git ¦ HEAD^1
          pushed from elsewhere    ¦ echo 1 >x; commit; git push -q ~/server.git main                                                                ¦ /server.git ¦ HEAD
          a relative path          ¦ git remote set-url origin ../server.git                                                                         ¦ /server.git ¦ HEAD
          """)
  void theBaseIsTheNearestCommitOfAnyRemote(String name, String change, String url, String base)
      throws Exception {
    repositories.shell(change);

    Snapshot snapshot = repositories.snapshot();

    assertThat(snapshot.url()).isEqualTo("file://" + repositories.root() + url);
    assertThat(snapshot.commit()).isEqualTo(repositories.shell("git rev-parse " + base));
  }

  /** No server is asked: git may not use https here, and ssh only prints its settings. */
  @ParameterizedTest
  @CsvSource({
    "https://alice:s3c%40ret@git.invalid/a/b.git, https://git.invalid/a/b.git",
    "https://s3cret@git.invalid:8443/b,           https://git.invalid:8443/b",
    "short:b.git,                                 https://git.invalid/a/b.git",
    "git@git.invalid:a/b.git,                     git@git.invalid:a/b.git",
    "ssh://git:s3cret@git.invalid:2222/a/b.git,   ssh://git@git.invalid:2222/a/b.git",
    "alias:a/b.git,                               forge@real.invalid:a/b.git",
    "git@ported:a/b.git,                          ssh://git@real.invalid:443/a/b.git"
  })
  void theUrlHasNoPasswordOrAliasAndASilentServerLeavesTheLastFetch(String remote, String url)
      throws Exception {
    repositories.shell(
        """
        printf 'Host alias\\nHostName real.invalid\\nUser forge\\nHost ported\\nHostName real.invalid\\nPort 443\\n' >~/config
        git config core.sshCommand 'f() { [ "$1" = -G ] && ssh -F ~/config "$@"; }; f'
        git config url.https://s3cret@git.invalid/a/.insteadOf short:
        echo 1 >x; commit; git remote set-url origin %s
        """
            .formatted(remote));

    Snapshot snapshot = repositories.snapshot();

    assertThat(snapshot.url()).isEqualTo(url);
    assertThat(snapshot.commit()).isEqualTo(repositories.shell("git rev-parse HEAD~"));
    assertThat(repositories.remarks())
        .singleElement()
        .asString()
        .contains("Could not ask " + url, "last `git fetch`")
        .doesNotContain("s3c");
  }

  @Test
  void theServerAndTheBaseCanBeNamed() throws Exception {
    repositories.shell("git remote remove origin; echo 1 >x; commit");
    String url = "file://" + repositories.root() + "/server.git";

    Snapshot found =
        repositories.snapshot(repositories.work(), repositories.environment(), url, null);
    Snapshot named =
        repositories.snapshot(repositories.work(), repositories.environment(), url, "HEAD~2");

    assertThat(found.commit() + "\n" + named.commit())
        .isEqualTo(repositories.shell("git rev-parse HEAD~ HEAD~2"));
    repositories.assertCarried(named, null);
  }

  @ParameterizedTest(name = "{0}")
  @CsvSource(
      delimiter = '¦',
      quoteCharacter = '`',
      textBlock =
          """
          an edit in a submodule      ¦ SUBMODULE git config submodule.sub.ignore all; echo 1 >>sub/pkg/a.py ¦ a submodule: sub.   ¦ git submodule update
          a new file in a submodule   ¦ SUBMODULE touch sub/new                                ¦ a submodule: sub.         ¦ git status
          a submodule left behind     ¦ SUBMODULE git -C sub checkout -q HEAD~                 ¦ a submodule: sub.         ¦ git submodule update
          an unpushed submodule move  ¦ SUBMODULE git -C sub checkout -q HEAD~; commit         ¦ a submodule: sub.         ¦ push
          another repository          ¦ git init -q pkg/other                                  ¦ the checkout: pkg/other/. ¦ .git/info/exclude
          LFS files                   ¦ LFS echo 1 >>k.xz; echo n >n.xz                        ¦ LFS file: k.xz, n.xz.     ¦ Commit and push
          an unpushed LFS file        ¦ LFS git rm -q k.xz .gitattributes; commit              ¦ LFS file: k.xz.           ¦ Commit and push
          too much once gzipped       ¦ head -c 1000000 /dev/urandom >pkg/noise; echo 1 >small ¦ largest are pkg/noise (1. ¦ 900.0 KiB
          too much text               ¦ head -c 34000000 <(yes "$(seq -s ' ' 999)") >>pkg/a.py ¦ largest are pkg/a.py (32. ¦ 32.0 MiB
          a huge new file             ¦ truncate -s 50G weights                                ¦ weights (50.0 GiB)        ¦ .git/info/exclude
          a huge edit                 ¦ truncate -s 3G pkg/d.bin                               ¦ pkg/d.bin (3.0 GiB)       ¦ push
          no remote                   ¦ git remote remove origin                               ¦ has no remote             ¦ --git URL
          nothing in common           ¦ git checkout -q --orphan o; commit                     ¦ No commit of this         ¦ --revision
          another project             ¦ git rm -rq scripts; commit                             ¦ not a checkout of TensorRT ¦ scripts/build_wheel.py
          no repository               ¦ rm -rf .git                                            ¦ not in a git checkout     ¦ --local
          """)
  void whatCannotBeCarriedIsRefused(String name, String change, String cause, String remedy) {
    repositories.shell(change.replace("SUBMODULE", SUBMODULE).replace("LFS", LFS));

    assertThatThrownBy(repositories::snapshot)
        .isInstanceOf(Problem.class)
        .hasMessageContainingAll(cause, remedy);
  }
}
