package dev.trtllm.operator.trtllm;

import dev.trtllm.operator.run.Input;
import dev.trtllm.operator.run.Inputs;
import dev.trtllm.operator.text.Script;

/** The tree that a build compiles. */
sealed interface SourceTree {
  /** Defines {@code trtllm_record_changes} and {@code trtllm_copy_source}. */
  Script FUNCTIONS = Script.load(SourceTree.class, "changes.sh");

  String path();

  static SourceTree of(Inputs inputs) {
    String path = inputs.get(Input.SOURCE);
    return inputs.has(Input.COMMIT)
        ? new Fetched(path, inputs.get(Input.COMMIT))
        : new InPlace(path);
  }

  /** The user's own checkout. It may hold any change, and keeps what earlier builds left. */
  record InPlace(String path) implements SourceTree {}

  /** Exactly one commit. Builds share it, so each patches and compiles a copy. */
  record Fetched(String path, String commit) implements SourceTree {}
}
