package dev.trtllm.operator;

/** A mistake in how the operator was installed. The message names the cause and the fix. */
final class CannotStart extends RuntimeException {
  CannotStart(String message) {
    super(message);
  }
}
