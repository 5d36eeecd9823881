package dev.trtllm.operator.attempt;

import java.time.Instant;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What should become of one attempt. It is repeated for as long as it holds, so it carries all that
 * a tracker with no memory needs.
 *
 * @param directory the attempt's own, and its identity
 * @param cluster the name of the Slurm cluster that the attempt belongs to
 * @param knownId the job id recorded earlier, which forbids a submission even if files are lost
 * @param since orders the attempts that wait to be submitted, and none is submitted before it
 * @param request null when nothing may be submitted
 * @param amendments fields of the job to change, as {@code scontrol update} names them
 */
public record DesiredAttempt(
    String directory,
    Goal goal,
    String cluster,
    @Nullable String knownId,
    Instant since,
    @Nullable JobRequest request,
    WatchSpec watch,
    Map<String, String> amendments) {
  /** {@code HOLD} keeps a job from starting, and leaves one that has started alone. */
  public enum Goal {
    RUN,
    HOLD,
    CANCEL
  }

  public DesiredAttempt cancelled() {
    return new DesiredAttempt(
        directory, Goal.CANCEL, cluster, knownId, since, null, watch, Map.of());
  }
}
