package dev.trtllm.operator.cli.core;

import dev.trtllm.operator.api.Phase;
import dev.trtllm.operator.api.RunStatus;

/** The exit codes. Scripts depend on them. */
public enum Exit {
  OK(0),
  /** The run, a check or the command itself failed. */
  FAILED(1),
  USAGE(2),
  NOT_FOUND(3),
  UNREACHABLE(4),
  DENIED(5),
  /** The followed run was cancelled or skipped. */
  CANCELLED(6),
  INTERRUPTED(130);

  private final int code;

  Exit(int code) {
    this.code = code;
  }

  public int code() {
    return code;
  }

  public static Exit of(RunStatus finished) {
    return finished.phase() == Phase.SUCCEEDED
        ? OK
        : finished.phase() == Phase.FAILED ? FAILED : CANCELLED;
  }
}
