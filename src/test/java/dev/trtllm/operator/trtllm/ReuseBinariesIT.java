package dev.trtllm.operator.trtllm;

import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.Phase;
import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.e2e.Program;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Whatever changes, a wheel that was repacked, or compiled in a warm checkout, equals a full
 * build's. For a longer run, set {@code -Drounds=N} and {@code -Dproperties.seed=N}.
 */
@Execution(ExecutionMode.SAME_THREAD)
class ReuseBinariesIT {
  /**
   * Each needs no compile. %1$s is a directory, %2$s a file that is there, and %3$d a new number.
   */
  private static final List<String> PYTHON =
      List.of(
          "echo 'x = %3$d' >>%2$s",
          "rm %2$s",
          "chmod +x %2$s",
          "mkdir -p %1$s; mv %2$s %1$s/moved%3$d.py",
          "cd tensorrt_llm/configs; if rm swap.yaml; then mkdir swap.yaml; echo 1"
              + " >swap.yaml/a.yaml; else rm -rf swap.yaml; echo 2 >swap.yaml; fi",
          "mkdir -p %1$s; echo %3$d >%1$s/new%3$d.py",
          "mkdir -p %1$s; echo %3$d >'%1$s/a, \"b\" '$'\\303\\251''%3$d.py'",
          "mkdir -p %1$s; echo %3$d >%1$s/data%3$d.yaml",
          "mkdir -p %1$s; printf '\\0%3$d' >%1$s/data%3$d.json; chmod +x %1$s/data%3$d.json",
          "mkdir -p %1$s; echo %3$d >%1$s/.hidden%3$d.yaml",
          "echo 'key%3$d: 1' >>tensorrt_llm/configs/default.yaml",
          "mkdir -p tensorrt_llm/models/loose; touch tensorrt_llm/models/loose/__init__.py",
          "rm -f tensorrt_llm/models/__init__.py",
          "mkdir -p tensorrt_llm/models; touch tensorrt_llm/models/__init__.py");

  /** Each needs one. */
  private static final List<String> NATIVE =
      List.of(
          "echo 'int added%1$d() { return %1$d; }' >>cpp/tensorrt_llm/common/mathUtils.cpp",
          "echo '__version__ = \"1.9.%1$d\"' >tensorrt_llm/version.py",
          "rm -f cpp/tensorrt_llm/common/extra*; echo 'int extra%1$d() { return 1; }'"
              + " >cpp/tensorrt_llm/common/extra.cpp",
          "echo '// %1$d' >>cpp/include/tensorrt_llm/deep_gemm/impls/block.h",
          "echo 'x = %1$d' >>tensorrt_llm/linked.py");

  private static final List<String> DIRECTORIES =
      List.of(
          "tensorrt_llm",
          "tensorrt_llm/configs",
          "tensorrt_llm/models",
          "tensorrt_llm/models/loose",
          "tensorrt_llm/evaluate/tasks/deep",
          "tensorrt_llm/with.dot",
          "triton_kernels",
          "examples/configs",
          "tests",
          "docs");

  private static final String FIXTURE =
      """
      mkdir -p tensorrt_llm/{models/loose,evaluate/tasks/deep} triton_kernels examples/configs tests docs
      for file in tensorrt_llm/models/{__init__,llama,loose/one,loose/two}.py tensorrt_llm/evaluate/tasks/{a.yaml,deep/b.py} \\
        triton_kernels/{__init__.py,matmul.py,VERSION} examples/{__init__,configs/__init__,run}.py tests/test_a.py tensorrt_llm/linked.py; do
        echo "# $file" >$file
      done
      ln -s linked.py tensorrt_llm/link.py
      git add -A; git commit -qm 'Add more of what upstream has'
      """;

  /** Prints each entry's name, mode and digest, after checking it against RECORD. */
  private static final String LIST =
      """
      import base64, csv, hashlib, sys, zipfile
      wheel = zipfile.ZipFile(sys.argv[1])
      [record] = [name for name in wheel.namelist() if name.endswith(".dist-info/RECORD")]
      rows = sorted(csv.reader(wheel.read(record).decode().splitlines()))
      assert [row[0] for row in rows] == sorted(wheel.namelist())
      for name, digest, size in rows:
          data = wheel.read(name)
          found = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip("=")
          assert name == record or (digest, size) == ("sha256=" + found, str(len(data))), name
          print(ascii(name), oct(wheel.getinfo(name).external_attr >> 16), digest)
      """;

  private static LocalBuilds builds;
  private static RunStatus first;

  @BeforeAll
  static void buildTheDonor(@TempDir Path root) {
    builds = new LocalBuilds(root);
    builds.shell(FIXTURE + "git tag base");
    first = builds.build();
    assertThat(first.result()).as("%s %s", first.message(), first.failure()).isNotNull();
  }

  @BeforeEach
  void forgetEdits() {
    builds.shell("git reset -q --hard base; git clean -qfdx");
  }

  @Test
  void eachWheelEqualsAFullBuilds() {
    long seed = Long.getLong("properties.seed", 1);
    Random random = new Random(seed);
    int number = 0;
    for (int round = 1; round <= Integer.getInteger("rounds", 4); round++) {
      List<String> edits = new ArrayList<>();
      for (int count = 0; count < 7; count++) {
        List<String> files =
            builds
                .shell(
                    "find tensorrt_llm triton_kernels examples tests -type f | LC_ALL=C grep -xE"
                        + " '[a-zA-Z0-9_./]+' | grep -vE"
                        + " '__init__|version.py|linked.py|default.yaml' | LC_ALL=C sort")
                .lines()
                .toList();
        edits.add(
            pick(PYTHON, random)
                .formatted(pick(DIRECTORIES, random), pick(files, random), ++number));
        builds.shell(edits.get(count));
      }
      boolean compiles = round % 2 == 0;
      if (compiles) {
        String edit = NATIVE.get((round / 2 - 1) % NATIVE.size()).formatted(++number);

        edits.add(edit);
        builds.shell(edit);
      }
      if (random.nextInt(3) == 0) {
        builds.shell("git add -A; git commit -qm Push --allow-empty");
      }

      RunStatus status = builds.build();

      String what =
          "seed %d, round %d: %s\n%s\n%s"
              .formatted(seed, round, edits, status.message(), status.failure());
      assertThat(status.phase()).as(what).isEqualTo(Phase.SUCCEEDED);
      Path wheel = Path.of(status.result().wheel());
      Path full = builds.fullBuild();
      assertThat(wheel.getFileName()).as(what).isEqualTo(full.getFileName());
      assertThat(entries(wheel)).as(what).containsExactlyElementsOf(entries(full));
      assertThat(Program.output("sha256sum", wheel.toString()))
          .startsWith(status.result().sha256());
      if (!compiles) {
        assertThat(status.jobs()).as(what).extracting(JobStatus::step).doesNotContain("Compile");
        assertThat(status.result().binariesFrom()).as(what).startsWith("build-");
      } else {
        assertThat(status.result().compileReason()).as(what).contains(" differs from ");
        assertThat(LocalBuilds.log(status)).as(what).contains("Virtual environment already exists");
      }
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          echo unpublished                                                                  | Git cannot read the patch
          printf 'diff --git a/x b/x\\n--- a/x\\n+++ b/x\\n@@ -1,9 +1 @@ unpublished\\n'       | Git cannot read the patch
          printf -- '--- /dev/null\\n+++ b/../x\\n@@ -0,0 +1 @@\\n+unpublished\\n'             | will not write the paths
          echo unpublished >>README.md; git diff -R --no-prefix --src-prefix=b/ --dst-prefix=a/ | in README.md
          git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),sub; git diff HEAD --cached | changes the submodule sub
          echo '*.a filter=lfs' >.gitattributes; echo unpublished >x.a; git add -A; git diff HEAD | x.a, which is in Git LFS
          """)
  void aPatchThatCannotBeAppliedIsRefusedWithoutBeingQuoted(String command, String words) {
    RunStatus status = builds.buildPatch(command);

    assertThat(status.reason()).isEqualTo("InvalidPatch");
    assertThat(status.message()).contains(words);
    assertThat(LocalBuilds.log(status) + status).doesNotContain("unpublished");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          echo 1 >>tensorrt_llm/linked.py                            | tensorrt_llm/linked.py differs from build team/build-1, and a link leads to it
          ln -s llama.py tensorrt_llm/models/alias.py                | it is a link or a submodule
          rm triton_kernels/__init__.py                              | that changes which packages there are
          mkdir tensorrt_llm/libs; echo 1 >tensorrt_llm/libs/x.py; git add -f tensorrt_llm | tensorrt_llm/libs/x.py differs
          echo 1 >>README.md                                         | README.md differs
          sed -i 's/^toolchain=./toolchain=x/' ../work/donors/*/*/outputs | compilers, Python or torch differ from those of build team/build-1
          printf x >>%1$s                                            | the wheel of build team/build-1 has changed since it was built
          truncate -s 100 %1$s                                       | the wheel of build team/build-1 has changed since it was built
          rm %1$s                                                    | the wheel of build team/build-1 is gone
          """)
  void inAnyDoubtItCompiles(String edit, String reason) {
    String wheel = first.result().wheel();
    // Only the first donor is on record meanwhile.
    builds.shell(
        "cd ../work; cp -a donors donors.kept; cp %s wheel.kept; grep -L 'builtBy=team/build-1$' donors/*/*/outputs | xargs -r dirname | xargs rm -rf"
            .formatted(wheel));
    try {
      builds.shell(edit.formatted(wheel));

      assertThat(builds.untilCompile().lastJob().orElseThrow().note())
          .startsWith("It compiles because ")
          .contains(reason);
    } finally {
      builds.shell("cd ../work; rm -r donors; mv donors.kept donors; mv wheel.kept " + wheel);
    }
  }

  @Test
  void aWarmCheckoutOutlastsACompileErrorAndKeepsNothingThatWouldBePacked() {
    builds.shell(
        """
        for tree in ../work/trees/*/; do echo stale >$tree/source/tensorrt_llm/stale.py; done
        mkdir ../work/trees/of-a-dead-job; touch ../work/trees/of-a-dead-job.used-9999-site ../work/trees/elsewhere.used-9999-other
        echo 'int broken() { return undeclared; }' >>cpp/tensorrt_llm/runtime/loraCache.cpp
        """);
    assertThat(builds.build().reason()).isEqualTo("CompileError");

    builds.shell("sed -i s/undeclared/1/ cpp/tensorrt_llm/runtime/loraCache.cpp");
    RunStatus fixed = builds.build();

    assertThat(LocalBuilds.log(fixed))
        .contains("wrote 1 of the", "Virtual environment already exists");
    assertThat(entries(Path.of(fixed.result().wheel())))
        .noneMatch(entry -> entry.contains("stale"));
    assertThat(builds.shell("ls ../work/trees"))
        .contains("elsewhere")
        .doesNotContain("of-a-dead-job");
  }

  @Test
  void aNearbyCommitSharesItsUnchangedFilesWithTheLastCheckout() {
    builds.shell("echo 'x = 1' >>tensorrt_llm/models/llama.py; git commit -qam Nearby");

    RunStatus status = builds.build();

    assertThat(status.jobs()).extracting(JobStatus::step).containsExactly("Fetch", "Repack");
    assertThat(status.result().dirty()).isFalse();
    String checkout = status.jobs().get(0).outputs().get("source");
    assertThat(
            builds.shell(
                "cd " + checkout + "; find setup.py tensorrt_llm/models/llama.py -links +1"))
        .isEqualTo("setup.py");
    assertThat(
            builds.shell(
                "for each in ../work/checkouts/*; do git -C $each --no-optional-locks status"
                    + " --porcelain; done"))
        .isEmpty();
  }

  private static List<String> entries(Path wheel) {
    return Program.output("python3", "-c", LIST, wheel.toString()).lines().toList();
  }

  private static String pick(List<String> choices, Random random) {
    return choices.get(random.nextInt(choices.size()));
  }
}
