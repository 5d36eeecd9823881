package dev.trtllm.operator.cli;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.trtllm.operator.ssh.LoginException;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.NoSuchFileException;

/** Ends a command. The message names the cause and the fix. */
final class Problem extends RuntimeException {
  private final Exit exit;

  Problem(Exit exit, String message) {
    super(message);
    this.exit = exit;
  }

  static Problem usage(String message) {
    return new Problem(Exit.USAGE, message);
  }

  static Problem of(LoginException refusal) {
    boolean away =
        refusal.kind() == LoginException.Kind.HOST_UNREACHABLE
            || refusal.kind() == LoginException.Kind.SHELL_UNAVAILABLE;
    // The operator's advice is about its own network, but this login was tried from here.
    return new Problem(
        away ? Exit.UNREACHABLE : Exit.DENIED,
        refusal.getMessage().replace("the operator's network", "this machine"));
  }

  /** Java names only the file for the commonest failures. */
  static String why(IOException failure) {
    if (failure instanceof NoSuchFileException) {
      return "there is no such file";
    }
    if (failure instanceof AccessDeniedException) {
      return "permission denied";
    }
    if (failure instanceof FileAlreadyExistsException) {
      return failure.getMessage() + " is not a directory";
    }
    return requireNonNullElse(failure.getMessage(), failure.toString());
  }

  Exit exit() {
    return exit;
  }

  @Override
  public String getMessage() {
    return requireNonNull(super.getMessage());
  }
}
