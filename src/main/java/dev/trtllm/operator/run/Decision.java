package dev.trtllm.operator.run;

import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.attempt.DesiredAttempt;
import dev.trtllm.operator.attempt.FileCheck;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * What to do about a run. The status must be stored before the desired state is acted on.
 *
 * @param lock what the run holds or waits for; it gives up any other
 * @param recheck when to decide again though nothing has happened; null for never
 * @param expired whether to delete the resource, as its time to live is over
 */
@RecordBuilder
public record Decision(
    RunStatus status,
    @Nullable DesiredAttempt desired,
    @Nullable FileCheck fileCheck,
    @Nullable String lock,
    @Nullable Duration recheck,
    boolean expired) {

  /** Secrets are not watched, so a run that lacks one asks again and again. */
  public boolean pollsForSecret() {
    return PlanStopped.SECRET_MISSING.equals(status.reason());
  }
}
