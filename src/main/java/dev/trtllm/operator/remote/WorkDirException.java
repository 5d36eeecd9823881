package dev.trtllm.operator.remote;

import java.io.IOException;

/** The login node answered, but could not read the work directory. */
public final class WorkDirException extends IOException {
  WorkDirException(String message) {
    super(message);
  }
}
