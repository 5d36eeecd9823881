package dev.trtllm.operator.api;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import dev.trtllm.operator.api.schema.Editable;
import dev.trtllm.operator.api.schema.FieldFormat;
import dev.trtllm.operator.api.schema.Formatted;
import dev.trtllm.operator.api.schema.OmitFields;
import dev.trtllm.operator.api.schema.ResourcePart;
import io.fabric8.generator.annotation.Default;
import io.fabric8.generator.annotation.Max;
import io.fabric8.generator.annotation.Min;
import io.fabric8.generator.annotation.Size;
import io.fabric8.generator.annotation.ValidationRule;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What to run, and how. */
@ResourcePart
@ValidationRule(value = RunSpec.CANCEL_IS_FINAL, message = RunSpec.CANCEL_IS_FINAL_MESSAGE)
@ValidationRule(
    value =
        "(has(self.script) ? 1 : 0) + (has(self.scriptPath) ? 1 : 0) + (has(self.command) ? 1 : 0)"
            + " == 1",
    message =
        "set exactly one of script, scriptPath and command, such as command: [python, train.py]")
@ValidationRule(
    value = "!has(self.stage) || (has(self.command) && has(self.workingDir))",
    message = "stage needs command, and the workingDir to copy")
public record SlurmJobSpec(
    @JsonPropertyDescription(CLUSTER_NAME)
        @Default(Api.DEFAULT_CLUSTER)
        @Formatted(FieldFormat.RESOURCE_NAME)
        @Nullable String clusterName,
    @JsonPropertyDescription(
            "An sbatch script, as it is. Its #SBATCH lines apply where the slurm block is silent.")
        @Size(min = 1, max = SlurmJobSpec.MAX_SCRIPT)
        @Nullable String script,
    @JsonPropertyDescription(
            "An sbatch script on the cluster, which is read when the job is submitted.")
        @Formatted(FieldFormat.ANY_PATH)
        @Nullable String scriptPath,
    @JsonPropertyDescription(
            "A program and its arguments, which srun starts on every task. No shell reads them; to"
                + " use a variable, run [bash, -c, ...].")
        @Size(min = 1, max = 256)
        List<String> command,
    @JsonPropertyDescription("Arguments for the script or the command.") @Size(max = 1024)
        List<String> args,
    @JsonPropertyDescription(
            "Where sbatch is run: relative paths and SLURM_SUBMIT_DIR follow it. Defaults to an"
                + " empty directory of the attempt's own.")
        @Formatted(FieldFormat.ANY_PATH)
        @Nullable String workingDir,
    @JsonPropertyDescription(
            "The container that command runs in. A script runs in it once, on the first node."
                + " Without this block, either runs on the node itself.")
        @OmitFields("imageMirror")
        @Nullable ContainerOptions container,
    @JsonPropertyDescription("Runs command in a copy of workingDir on each node's scratchDir.")
        @Nullable Stage stage,
    @JsonPropertyDescription(
            "What to ask of Slurm. Unset fields come from the script's #SBATCH lines, then from the"
                + " cluster's defaults.")
        @Nullable SlurmOptions slurm,
    @JsonPropertyDescription(
            "Runs many tasks as one Slurm array. Each finds its index in SLURM_ARRAY_TASK_ID.")
        @Nullable ArrayOptions array,
    @JsonPropertyDescription(ENV) @Size(max = 256) List<EnvVar> env,
    @JsonPropertyDescription(
            AFTER
                + " After a build, TRTLLM_WHEEL and TRTLLM_IMAGE are set, and with its install,"
                + " TRTLLM_INSTALLATION.")
        @Size(max = 64)
        List<After> after,
    @JsonPropertyDescription(
            "Further attempts after a node failure, or preemption that Slurm did not requeue. Of an"
                + " array, only the tasks so ended run again. Defaults to 0.")
        @Min(0)
        @Max(20)
        @Nullable Integer retryLimit,
    @JsonPropertyDescription(HOLD) @Editable @Nullable Boolean hold,
    @JsonPropertyDescription(CANCEL) @Editable @Nullable Boolean cancel,
    @JsonPropertyDescription(TTL) @Editable @Min(0) @Max(Integer.MAX_VALUE)
        @Nullable Integer ttlSecondsAfterFinished)
    implements RunSpec {
  public static final int MAX_SCRIPT = 256 << 10;

  /** Staging to node-local scratch. */
  @ResourcePart
  public record Stage(
      @JsonPropertyDescription(
              "Files, directories or patterns to copy back to workingDir, after a failure or the"
                  + " time limit too.")
          @Size(max = 64)
          @Formatted(FieldFormat.RELATIVE_PATH)
          List<String> outputs) {
    public Stage {
      outputs = Api.orEmpty(outputs);
    }
  }

  public SlurmJobSpec {
    command = Api.orEmpty(command);
    args = Api.orEmpty(args);
    env = Api.orEmpty(env);
    after = Api.orEmpty(after);
  }

  @Override
  public int retriesAllowed() {
    return requireNonNullElse(retryLimit, 0);
  }
}
