package dev.trtllm.operator.trtllm;

import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.e2e.Program;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The scripts that work on a build's source, on trees of a few files. */
class SourceScriptsTest {
  private static final Path SCRIPTS =
      Path.of("src/main/resources/dev/trtllm/operator/trtllm").toAbsolutePath();

  @TempDir Path root;

  @Test
  void aWarmCheckoutStartsAfreshWhenALinkLeadsToAnotherOldFile() {
    String output =
        shell(
            """
            mkdir -p checkout/{.git,cpp,tensorrt_llm} changes/files warm
            touch checkout/cpp/{a,b}.h checkout/tensorrt_llm/__init__.py
            update() {
              ln -sfn $1 checkout/cpp/link.h
              printf '%s 0\\t%s\\0' '100644 1' cpp/a.h '100644 2' cpp/b.h "100644 $2" tensorrt_llm/__init__.py \\
                "120000 $1" cpp/link.h >changes/manifest
              python3 -B "$scripts/update_tree.py" checkout changes warm >log
              [[ -e warm/source/cpp/built.o ]] && echo warm || echo afresh
              touch warm/source/cpp/built.o
            }
            update a.h 3; update a.h 4; update b.h 4
            """);

    assertThat(output.lines()).containsExactly("afresh", "warm", "afresh");
  }

  @Test
  void aNewHeaderMakesThoseThatItCouldHideNewToo() {
    String output =
        shell(
            """
            mkdir -p checkout/{.git,cpp/first,cpp/second,tensorrt_llm} changes/files warm
            touch checkout/cpp/{first/a,second/a,second/b}.h checkout/tensorrt_llm/__init__.py
            update() {
              printf '100644 1 0\\t%s\\0' tensorrt_llm/__init__.py cpp/second/{a,b}.h "$@" >changes/manifest
              python3 -B "$scripts/update_tree.py" checkout changes warm
            }
            update; update cpp/first/a.h; update cpp/first/a.h
            """);

    assertThat(output).containsSubsequence("wrote 3 of", "wrote 2 of", "wrote 0 of");
  }

  @Test
  void onlyABuildWithoutAnImageGoesByTheNodesCompilers() {
    List<String> digests =
        shell(
                """
                source "$scripts/toolchain.sh"
                for release in 12.8 12.8 13.0; do
                  nvcc() { echo "$release"; }
                  trtllm_toolchain
                done
                echo "image$(trtllm_has_image=yes trtllm_toolchain)"
                """)
            .lines()
            .toList();

    assertThat(digests.get(0)).isEqualTo(digests.get(1)).isNotEqualTo(digests.get(2));
    assertThat(digests.get(3)).isEqualTo("image");
  }

  @Test
  void removingAFileThatTheBuildWritesOverNeedsACompile() {
    String output =
        shell(
            """
            mkdir -p changes/files
            printf '100644 1 0\\ttensorrt_llm/__init__.py\\0' >changes/manifest
            echo '{"packages": ["tensorrt_llm"], "searches": [], "data": {}, "excluded": {}, "inputs": [], "complete": true}' >setup.json
            PYTHONPATH=$scripts python3 -B - <<'END'
            import pathlib, zipfile
            from source_tree import Entry
            from wheel_changes import *
            tree = SourceTree(pathlib.Path("checkout"), pathlib.Path("changes"))
            old = {**tree.manifest, "tensorrt_llm/table.py": Entry("100644", blob_id(b"as in git", 40))}
            for packed in ("as in git", "generated"):
                with zipfile.ZipFile("old.whl", "w") as wheel:
                    wheel.writestr("tensorrt_llm/__init__.py", "")
                    wheel.writestr("tensorrt_llm/table.py", packed)
                    try:
                        print(wheel_changes(old, tree, PackageRules(pathlib.Path("setup.json")), wheel))
                    except MustCompile as doubt:
                        print(doubt.why)
            END
            """);

    assertThat(output.lines())
        .containsExactly(
            "{'tensorrt_llm/table.py': None}", "the wheel does not hold it as git does");
  }

  /** The stand-in for the container prints the indexes that pip would get. */
  @Test
  void theJobThatAppliesAPatchInstallsWithThePatchedIndexes() {
    String output =
        shell(
            """
            mkdir -p checkout changes/files
            echo '--extra-index-url file:///old' >checkout/requirements.txt
            echo '--extra-index-url file:///new' >changes/files/requirements.txt
            echo "changes=$PWD/changes" >outputs
            touch a.whl
            trtllm_directory=$PWD trtllm_source=$PWD/checkout trtllm_installs=$PWD/installs trtllm_downloads=$PWD/downloads
            trtllm_make_scratch() { :; }
            trtllm_remove_scratch() { :; }
            trtllm_launch() { cat "$TRTLLM_PARTIAL/indexes.txt"; trtllm_status=0; }
            source "$scripts/install-node.sh"
            source "$scripts/install.sh" a.whl
            """);

    assertThat(output).isEqualTo("--extra-index-url file:///new");
  }

  private String shell(String script) {
    return Program.output("env", "-C", root.toString(), "scripts=" + SCRIPTS, "bash", "-c", script);
  }
}
