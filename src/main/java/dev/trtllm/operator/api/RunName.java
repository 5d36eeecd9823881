package dev.trtllm.operator.api;

/** Names a run within its namespace. */
public record RunName(RunKind kind, String name) {
  @Override
  public String toString() {
    return kind + " " + name;
  }
}
