package dev.trtllm.operator.ssh;

import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** A command brought no reply. */
public final class ShellException extends IOException {
  private final boolean mayHaveRun;

  private ShellException(String message, boolean mayHaveRun, @Nullable Throwable cause) {
    super(message, cause);
    this.mayHaveRun = mayHaveRun;
  }

  public static ShellException notSent(String message, @Nullable Throwable cause) {
    return new ShellException(message, false, cause);
  }

  public static ShellException outcomeUnknown(String message, @Nullable Throwable cause) {
    return new ShellException(message, true, cause);
  }

  /** If so it may even be running still: closing a channel does not end its command. */
  public boolean mayHaveRun() {
    return mayHaveRun;
  }
}
