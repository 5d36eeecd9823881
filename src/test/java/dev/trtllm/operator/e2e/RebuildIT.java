package dev.trtllm.operator.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A checkout that was built before gives the wheel that a fresh one would. */
class RebuildIT {
  private static final String HEADERS = "cpp/include/tensorrt_llm/deep_gemm/impls/";

  private final Tenant tenant = Tenant.shared();
  private final Workspace space = Workspace.create();

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "build: {extraArgs: [--build_root, ROOT, --out-of-tree]}",
        "env: [{name: TRTLLM_BUILD_ROOT, value: ROOT}]"
      })
  void nothingThatLeftTheSourceStaysInTheWheel(String placement) throws IOException {
    String spec = placement.replace(" ROOT", " " + path("../root"));
    Path ownWheel = Sandbox.write(path("build/mine.whl"), "mine");
    Path ownNotes = Sandbox.write(path("build/lib.notes/todo"), "mine");
    Map<String, Long> before = contents(tenant.build(space.build(), spec));

    Files.delete(path("tensorrt_llm/commands/bench.py"));
    Files.move(path("tensorrt_llm/configs/default.yaml"), path("tensorrt_llm/configs/new.yaml"));
    Files.move(path(HEADERS + "block.h"), path(HEADERS + "tile.h"));
    Path generator = path("cpp/kernels/fmha_v2/setup.py");
    Sandbox.write(generator, Sandbox.read(generator).replace("[64, 128]", "[64, 256]"));
    Map<String, Long> after = contents(tenant.build(space.build(), spec));

    Program.output("git", "-C", space.source().toString(), "add", "--all");
    assertThat(ownWheel).exists();
    assertThat(ownNotes).exists();
    Program.output("git", "-C", space.source().toString(), "clean", "-dfX");
    Program.output("rm", "-rf", path("../root").toString());
    assertThat(before).containsKey("tensorrt_llm/commands/bench.py");
    assertThat(after).isEqualTo(contents(tenant.build(space.build(), spec)));
  }

  @Test
  void anOutOfTreeBuildNeitherPacksNorRemovesWhatAnEarlierBuildLeft() throws IOException {
    Path left = Sandbox.write(path("tensorrt_llm/include/deep_gemm/gone.h"), "");

    Map<String, Long> wheel =
        contents(
            tenant.build(
                space.build(),
                "build: {extraArgs: [--out-of-tree, --build_root, " + path("../root") + "]}"));

    assertThat(wheel)
        .containsKey("tensorrt_llm/include/deep_gemm/impls/block.h")
        .doesNotContainKey("tensorrt_llm/include/deep_gemm/gone.h");
    assertThat(left).exists();
  }

  @Test
  void aFileThatGitTracksIsNeverTakenForALeftover() throws IOException {
    Path own = Sandbox.write(path("tensorrt_llm/flash_mla/__init__.py"), "");
    Program.output("git", "-C", space.source().toString(), "add", own.toString());

    assertThat(contents(tenant.build(space.build())))
        .containsKey("tensorrt_llm/flash_mla/__init__.py");
  }

  private Path path(String inSource) {
    return space.source().resolve(inSource).normalize();
  }

  /** The checksum of each file in the build's wheel. */
  private static Map<String, Long> contents(RunHandle build) throws IOException {
    try (ZipFile wheel = new ZipFile(build.awaitSuccess().result().wheel())) {
      return wheel.stream().collect(Collectors.toMap(ZipEntry::getName, ZipEntry::getCrc));
    }
  }
}
