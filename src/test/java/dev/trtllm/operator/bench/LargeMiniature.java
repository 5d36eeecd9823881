package dev.trtllm.operator.bench;

import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.e2e.Sandbox;
import dev.trtllm.operator.e2e.Workspace;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** The miniature with real weight, on a git server and in its developers' clones. */
record LargeMiniature(Path root) {
  static final Path RESOURCES =
      Path.of("src/test/resources/dev/trtllm/operator/bench").toAbsolutePath();

  /** Beside the sandbox's own repository, where its submodule is. */
  static LargeMiniature create(int percent) throws IOException, InterruptedException {
    LargeMiniature large = new LargeMiniature(Workspace.empty().root());
    large.shell(
        """
        git config --global user.name Developer
        git config --global user.email developer@localhost
        git config --global protocol.file.allow always
        git config --global gc.auto 0
        git lfs install --skip-repo
        cp -a "$SANDBOX_GIT_DIR" "$1"
        git clone --recurse-submodules "file://$1" laptop
        python3 -I "$2/enlarge.py" laptop "${SANDBOX_GIT_DIR%/*}/packages" "$3"
        cd laptop
        git add --all
        git commit --quiet --message='Add weight'
        git push
        """,
        large.server(), RESOURCES, percent);
    return large;
  }

  Path server() {
    return Path.of(Sandbox.variable("SANDBOX_GIT_DIR")).resolveSibling(root.getFileName() + ".git");
  }

  Path laptop() {
    return root.resolve("laptop");
  }

  /** Another clone, whose pushed commit changes a C++ file and ten Python files. */
  Path colleague(int cppValue) throws IOException, InterruptedException {
    Path clone = root.resolve("colleague");
    shell("git clone --recurse-submodules \"file://$1\" \"$2\"", server(), clone);
    editCpp(clone, cppValue);
    shell(
        """
        cd "$1"
        for file in tensorrt_llm/models0/model?.py; do echo 'NEARBY = True' >>"$file"; done
        git commit --all --message='Change a little'
        git push origin HEAD:refs/heads/nearby
        """,
        clone);
    return clone;
  }

  static void editPython(Path checkout, int value) {
    Sandbox.write(checkout.resolve("tensorrt_llm/edited.py"), "VALUE = " + value + "\n");
  }

  static void editCpp(Path checkout, int value) {
    Path file = checkout.resolve("cpp/tensorrt_llm/kernels/large0.cpp");
    Sandbox.write(
        file, Sandbox.read(file).replaceFirst("\\{ return \\d+; }", "{ return " + value + "; }"));
  }

  /** Runs as a developer whose home is the root, and gives what was printed. */
  String shell(String script, Object... arguments) throws IOException, InterruptedException {
    Path log = Files.createTempFile(root, "shell", ".log");
    List<String> command =
        Stream.concat(
                Stream.of("bash", "-euc", script, "bash"),
                Stream.of(arguments).map(String::valueOf))
            .toList();
    ProcessBuilder builder =
        new ProcessBuilder(command)
            .directory(root.toFile())
            .redirectErrorStream(true)
            .redirectOutput(Redirect.appendTo(log.toFile()));
    builder.environment().keySet().removeIf(name -> name.matches("(GIT|XDG)_.*"));
    builder.environment().put("HOME", root.toString());
    Process process = builder.start();
    try {
      assertThat(process.waitFor(30, TimeUnit.MINUTES) && process.exitValue() == 0)
          .as(() -> script + " said: " + Sandbox.read(log))
          .isTrue();
    } finally {
      process.destroyForcibly();
    }
    return Sandbox.read(log);
  }
}
