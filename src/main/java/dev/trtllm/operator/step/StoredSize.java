package dev.trtllm.operator.step;

import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.run.Input;
import dev.trtllm.operator.run.Inputs;
import java.util.Optional;

/** The sbatch options that the operator chose for a job, as its inputs keep them. */
public final class StoredSize {
  private static final String NOTHING = "given";

  private StoredSize() {}

  public static Inputs store(SbatchOptions chosen, Inputs inputs) {
    return inputs.with(
        Input.SIZE, chosen.words().isEmpty() ? NOTHING : String.join(" ", chosen.words()));
  }

  /** Empty for a job that the first release planned. */
  public static Optional<SbatchOptions> of(Inputs inputs) {
    return inputs
        .find(Input.SIZE)
        .map(
            words -> {
              SbatchOptions chosen = SbatchOptions.NONE;
              for (String word : words.split(" ", -1)) {
                String[] parts = word.replaceFirst("\\A--", "").split("=", 2);
                chosen = chosen.with(parts[0], parts.length == 2 ? parts[1] : null);
              }
              return chosen;
            });
  }

  /** The user's options, and ours where they are silent. */
  static SbatchOptions applyTo(SbatchOptions given, JobStatus job) {
    return of(Inputs.of(job))
        .map(chosen -> applyTo(given, chosen))
        .orElseGet(
            () ->
                given.over(
                    SbatchOptions.NONE
                        .with("time", job.doesMainStep() ? "02:00:00" : "01:00:00")
                        .with("gres", job.doesMainStep() ? "gpu:4" : "none")));
  }

  /** A chosen gres replaces the given one, since it counts a GPU type that had no count. */
  public static SbatchOptions applyTo(SbatchOptions given, SbatchOptions chosen) {
    return given.with("gres", chosen.get("gres").orElse(null)).over(chosen);
  }
}
