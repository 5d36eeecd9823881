package dev.trtllm.operator.cli.core;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.trtllm.operator.ssh.LoginException;
import dev.trtllm.operator.ssh.ShellException;
import io.fabric8.kubernetes.client.KubernetesClientException;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.NoSuchFileException;
import picocli.CommandLine;
import picocli.CommandLine.ParameterException;

/** Ends a command. The message names the cause and the fix. */
public final class Problem extends RuntimeException {
  private final Exit exit;

  public Problem(Exit exit, String message) {
    super(message);
    this.exit = exit;
  }

  public static Problem usage(String message) {
    return new Problem(Exit.USAGE, message);
  }

  public static Problem of(LoginException refusal) {
    boolean away =
        refusal.kind() == LoginException.Kind.HOST_UNREACHABLE
            || refusal.kind() == LoginException.Kind.SHELL_UNAVAILABLE;
    // The operator's advice is about its own network, but this login was tried from here.
    return new Problem(
        away ? Exit.UNREACHABLE : Exit.DENIED,
        refusal.getMessage().replace("the operator's network", "this machine"));
  }

  public static Problem explain(Exception failure) {
    if (failure instanceof Problem problem) {
      return problem;
    }
    if (failure instanceof ParameterException misuse) {
      String guess =
          misuse instanceof CommandLine.UnmatchedArgumentException unknown
                  && !unknown.getSuggestions().isEmpty()
              ? " Did you mean " + unknown.getSuggestions().get(0) + "?"
              : "";
      return usage(
          misuse.getMessage()
              + "."
              + guess
              + " See `"
              + misuse.getCommandLine().getCommandSpec().qualifiedName()
              + " --help`.");
    }
    if (failure instanceof KubernetesClientException refusal) {
      return ApiProblems.of(refusal);
    }
    if (failure instanceof LoginException refusal) {
      return of(refusal);
    }
    if (failure instanceof InterruptedException) {
      return new Problem(Exit.INTERRUPTED, "Interrupted.");
    }
    if (failure instanceof ShellException) {
      return new Problem(
          Exit.UNREACHABLE,
          "The SSH connection was lost (" + failure.getMessage() + "). Run the command again.");
    }
    return new Problem(
        Exit.FAILED,
        failure instanceof IOException io
            ? why(io)
            : "Unexpected " + failure + ". This is a bug in the plugin.");
  }

  /** Java names only the file for the commonest failures. */
  public static String why(IOException failure) {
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

  public Exit exit() {
    return exit;
  }

  @Override
  public String getMessage() {
    return requireNonNull(super.getMessage());
  }
}
