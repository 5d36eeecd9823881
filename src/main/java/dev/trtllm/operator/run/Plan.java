package dev.trtllm.operator.run;

import dev.trtllm.operator.api.JobStatus;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What one run does, step by step. Each step hands all that later ones need to the next in its
 * inputs, so the last job alone says where a run stands.
 */
public interface Plan {
  /** Throws if the spec cannot work, whatever the cluster is like. */
  void validate() throws PlanStopped;

  /** The Secrets that its steps' requests read. */
  Set<String> secretNames();

  /** The step after {@code last}, which succeeded, or the first step if that is null. */
  Launch next(@Nullable JobStatus last, Facts facts, Instant now) throws PlanStopped;

  /** The step that a job is a try of. */
  Step step(JobStatus job);

  /** Small files to remove when the run is over. */
  default List<String> leftovers(JobStatus last) {
    return List.of();
  }

  /** A step to try, and what is settled for it. */
  record Launch(String step, Map<String, String> inputs) {}
}
