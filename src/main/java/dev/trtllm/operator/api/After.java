package dev.trtllm.operator.api;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import dev.trtllm.operator.api.schema.FieldFormat;
import dev.trtllm.operator.api.schema.Formatted;
import dev.trtllm.operator.api.schema.ResourcePart;
import io.fabric8.generator.annotation.Required;
import org.jspecify.annotations.Nullable;

/** An edge from another run in the same namespace. */
@ResourcePart
public record After(
    @JsonPropertyDescription("The other run's kind. Defaults to SlurmJob.") @Nullable RunKind kind,
    @JsonPropertyDescription("Its name. It need not exist yet.")
        @Required
        @Formatted(FieldFormat.RESOURCE_NAME)
        String name,
    @JsonPropertyDescription(
            "What to wait for. Defaults to Succeeded. SameIndex starts each task of an array once"
                + " the other array's task of that index has succeeded.")
        @Nullable When when) {
  /** What an edge waits for. */
  public enum When {
    @JsonProperty("Succeeded")
    SUCCEEDED,
    @JsonProperty("Failed")
    FAILED,
    @JsonProperty("Finished")
    FINISHED,
    @JsonProperty("Started")
    STARTED,
    @JsonProperty("SameIndex")
    SAME_INDEX
  }

  public RunName parent() {
    return new RunName(requireNonNullElse(kind, RunKind.SLURM_JOB), name);
  }

  public When condition() {
    return requireNonNullElse(when, When.SUCCEEDED);
  }
}
