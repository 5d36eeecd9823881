package dev.trtllm.operator.run;

import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.jobs.Survey;
import dev.trtllm.operator.jobs.Wish;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * What to do about a run. The status must be stored before the wish is acted on.
 *
 * @param lock what the run holds or waits for; it gives up any other
 * @param recheck when to decide again though nothing has happened; null for never
 * @param expired whether to delete the resource, as its time to live is over
 */
public record Decision(
    RunStatus status,
    @Nullable Wish wish,
    @Nullable Survey survey,
    @Nullable String lock,
    @Nullable Duration recheck,
    boolean expired) {}
