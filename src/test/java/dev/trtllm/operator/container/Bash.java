package dev.trtllm.operator.container;

import dev.trtllm.operator.e2e.Program;
import dev.trtllm.operator.text.Script;

/** Calls a function of one of this package's scripts. */
final class Bash {
  private Bash() {}

  static Program run(String script, String code) {
    return Program.withInput(Script.load(Bash.class, script).text() + code + "\n", "bash");
  }
}
