package dev.trtllm.operator.cli;

import dev.trtllm.operator.api.Phase;
import dev.trtllm.operator.api.RunStatus;

/** The exit codes. Scripts depend on them. */
enum Exit {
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

  int code() {
    return code;
  }

  static Exit of(RunStatus finished) {
    return finished.phase() == Phase.SUCCEEDED
        ? OK
        : finished.phase() == Phase.FAILED ? FAILED : CANCELLED;
  }
}
