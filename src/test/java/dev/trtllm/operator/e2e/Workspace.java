package dev.trtllm.operator.e2e;

import java.nio.file.Path;
import java.util.List;

/** One test's directory on the shared storage, with a copy of the miniature source tree. */
public record Workspace(Path root) {
  public static Workspace create() {
    Workspace workspace = empty();
    Program.output("cp", "-a", Sandbox.variable("SANDBOX_SOURCE"), workspace.source().toString());
    return workspace;
  }

  public static Workspace empty() {
    Workspace workspace =
        new Workspace(Sandbox.SHARED.resolve("tests").resolve(Sandbox.unique("space")));
    Sandbox.write(workspace.ledgerFile(), "");
    return workspace;
  }

  public Path source() {
    return root.resolve("TensorRT-LLM");
  }

  /** The spec of a small build of this source, with no container, that writes to the ledger. */
  public String build() {
    return """
    source: {path: %s}
    container: {runtime: None, mounts: [%s]}
    slurm: {gpusPerNode: 0, cpusPerTask: 1, timeLimit: 2h}
    env: [{name: MINIATURE_LEDGER, value: %s}]
    """
        .formatted(source(), root, ledgerFile());
  }

  /** A fragment that makes the compile wait halfway, until {@link #openGate}. */
  public String gated() {
    return "env: [{name: MINIATURE_GATE, value: " + gate() + "}]";
  }

  public Path gate() {
    return root.resolve("gate");
  }

  public void openGate() {
    Sandbox.write(gate(), "");
  }

  public Path ledgerFile() {
    return root.resolve("ledger");
  }

  /** A line of "job id, restart count, arguments" for each time that build_wheel.py was started. */
  public List<String> ledger() {
    return Sandbox.read(ledgerFile()).lines().toList();
  }

  public void breakSource() {
    Sandbox.write(
        source().resolve("cpp/tensorrt_llm/common/broken.cpp"),
        "int broken() { return undeclared; }\n");
  }
}
