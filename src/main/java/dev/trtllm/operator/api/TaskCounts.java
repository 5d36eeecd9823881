package dev.trtllm.operator.api;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import dev.trtllm.operator.api.schema.ResourcePart;
import org.jspecify.annotations.Nullable;

/** Where an array's tasks stand. */
@ResourcePart
public record TaskCounts(
    @JsonPropertyDescription("All tasks.") int total,
    @JsonPropertyDescription("Tasks that wait.") int pending,
    @JsonPropertyDescription("Tasks that run.") int running,
    @JsonPropertyDescription("Tasks that succeeded.") int succeeded,
    @JsonPropertyDescription("Tasks that failed or were cancelled.") int failed,
    @JsonPropertyDescription(
            "Their indices, such as 3,7-9. Beyond 32 KiB the list ends in three dots.")
        @Nullable String failedIndices) {
  /** Enough for any subset of 10,000 tasks. */
  public static final int MAX_INDICES_BYTES = 32 << 10;
}
