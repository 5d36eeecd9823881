package dev.trtllm.operator.api;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import dev.trtllm.operator.api.schema.OmitFields;
import dev.trtllm.operator.api.schema.ResourcePart;
import io.fabric8.generator.annotation.Size;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The {@code install} block. */
@ResourcePart
public record InstallOptions(
    @JsonPropertyDescription(
            "A program and its arguments, which must succeed with the wheel installed. It runs"
                + " outside the checkout. Defaults to [python3, -c, import tensorrt_llm]; [] is no"
                + " test.")
        @JsonInclude(JsonInclude.Include.NON_NULL)
        @Size(max = 256)
        @Nullable List<String> test,
    @JsonPropertyDescription(
            "What the test needs from Slurm. It defaults to the build's partition and one GPU, if"
                + " that has any. No field of it can be edited.")
        @OmitFields({"nodes", "tasksPerNode"})
        @Nullable SlurmOptions slurm) {
  public static final InstallOptions DEFAULTS = new InstallOptions(null, null);

  /** Empty for no test. */
  public List<String> testOrDefault() {
    return requireNonNullElse(test, List.of("python3", "-c", "import tensorrt_llm"));
  }
}
