package dev.trtllm.operator.api;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import dev.trtllm.operator.api.schema.Editable;
import dev.trtllm.operator.api.schema.FieldFormat;
import dev.trtllm.operator.api.schema.Formatted;
import dev.trtllm.operator.api.schema.ResourcePart;
import io.fabric8.generator.annotation.Max;
import io.fabric8.generator.annotation.Min;
import org.jspecify.annotations.Nullable;

/** The {@code array} block. */
@ResourcePart
public record ArrayOptions(
    @JsonPropertyDescription(
            "The tasks' indices, such as 0-99, 1,5,9 or 0-90:10. Unset, the script's own --array"
                + " applies.")
        @Formatted(FieldFormat.ARRAY_INDICES)
        @Nullable String indices,
    @JsonPropertyDescription("The most tasks that run at once. Can be changed while they run.")
        @Editable
        @Min(1)
        @Max(1000000)
        @Nullable Integer maxRunning) {}
