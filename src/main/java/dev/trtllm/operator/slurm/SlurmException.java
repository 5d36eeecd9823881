package dev.trtllm.operator.slurm;

import java.io.IOException;

/** The login node answered, but Slurm did not. */
public final class SlurmException extends IOException {
  public SlurmException(String message) {
    super(message);
  }
}
