package dev.trtllm.operator.trtllm;

import static java.util.Objects.requireNonNullElse;

import dev.trtllm.operator.api.FailureReason;
import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.attempt.Outcome;
import dev.trtllm.operator.run.Input;
import dev.trtllm.operator.run.Inputs;
import dev.trtllm.operator.run.Verdict;
import dev.trtllm.operator.step.ImageResolver;
import dev.trtllm.operator.text.KeyValues;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The last word on whether a build succeeded. Log text has no say in it. */
final class Wheel {
  private Wheel() {}

  /** Judges a job that Slurm calls completed by what the job itself reported. */
  static Verdict verdict(JobStatus job, Outcome outcome, Build build) {
    Map<String, String> outputs = outcome.outputs();
    if (!outcome.reported()) {
      return Verdict.failed(
          FailureReason.OUTCOME_UNKNOWN,
          "Slurm calls job %s completed, but its own record of that is not in %s."
              .formatted(job.id(), job.directory()));
    }
    boolean wanted = build.flags().makesWheel();
    String wheel = outputs.getOrDefault("wheel", "");
    if (wanted
        && !(wheel.startsWith(job.directory() + "/")
            && outputs.getOrDefault("sha256", "").matches("[0-9a-f]{64}"))) {
      return Verdict.failed(
          FailureReason.WHEEL_MISSING, "Job " + job.id() + " completed without reporting a wheel.");
    }
    long hits = requireNonNullElse(KeyValues.number(outputs, "ccacheHits"), 0L);
    long calls = hits + requireNonNullElse(KeyValues.number(outputs, "ccacheMisses"), 0L);
    String image = ImageResolver.startable(Inputs.of(job));
    String reusedFrom = outputs.get("reusedFrom");
    String binariesFrom = local(outputs.get("binariesFrom"), build);
    String compileReason = Input.COMPILE_REASON.find(job).orElse(null);
    return new Verdict.Succeed(
        !wanted
            ? "Compiled, with no wheel as build.skipWheel asks."
            : reusedFrom == null
                ? "Built " + wheel + how(binariesFrom, compileReason) + "."
                : "Took the wheel of " + reusedFrom + " as " + wheel + ".",
        new RunStatus.Result(
            wanted ? wheel : null,
            null,
            outputs.get("sha256"),
            KeyValues.number(outputs, "sizeBytes"),
            outputs.get("commit"),
            outputs.containsKey("dirty") ? Boolean.valueOf(outputs.get("dirty")) : null,
            image.isEmpty() ? null : image,
            null,
            build.flags().architectures(),
            calls == 0 ? null : (int) (100 * hits / calls),
            reusedFrom,
            Input.PATCH_SHA256.find(job).orElse(null),
            binariesFrom,
            compileReason));
  }

  /** A build's name, without the namespace if that is this build's too. */
  private static @Nullable String local(@Nullable String name, Build build) {
    return name == null
        ? null
        : name.replaceFirst("^" + Pattern.quote(build.context().run().namespace() + "/"), "");
  }

  private static String how(@Nullable String binariesFrom, @Nullable String compileReason) {
    if (binariesFrom != null) {
      return " with the binaries of " + binariesFrom;
    }
    return compileReason == null ? "" : ", with a compile because " + compileReason;
  }
}
