package dev.trtllm.operator.api;

import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;

/** Every step of either kind of run, in order. A status stores the name as text. */
public enum StepName {
  FETCH,
  RESOLVE,
  IMPORT,
  REUSE,
  REPACK,
  PREPARE,
  COMPILE,
  REQUIREMENTS,
  INSTALL,
  RUN;

  /** Empty for a step that only a later release knows. */
  public static Optional<StepName> named(String text) {
    return Stream.of(values()).filter(step -> step.toString().equals(text)).findFirst();
  }

  /** Whether a build or a SlurmJob exists for this step, so that its slurm block is about it. */
  public boolean isMain() {
    return this == COMPILE || this == RUN;
  }

  @Override
  public String toString() {
    return name().charAt(0) + name().substring(1).toLowerCase(Locale.ROOT);
  }
}
