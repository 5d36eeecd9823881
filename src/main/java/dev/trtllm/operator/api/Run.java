package dev.trtllm.operator.api;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.ObjectMeta;
import java.time.Instant;

/** A TrtllmBuild or a SlurmJob: one run, like a batch/v1 Job. */
public abstract class Run<S extends RunSpec> extends OwnResource<S, RunStatus> {
  public abstract RunName runName();

  /**
   * Drops the field managers, which are most of a resource's memory. A write without them keeps
   * them.
   */
  @Override
  public void setMetadata(ObjectMeta metadata) {
    metadata.setManagedFields(null);
    super.setMetadata(metadata);
  }

  public Instant created() {
    return Instant.parse(getMetadata().getCreationTimestamp());
  }

  public RunStatus statusOrNew() {
    return requireNonNullElse(getStatus(), RunStatus.NEW);
  }

  /** Any value but false counts, so that a slip in it loses nothing. */
  public boolean hasKeepLabel() {
    return !getMetadata().getLabels().getOrDefault(Api.KEEP, "false").equalsIgnoreCase("false");
  }
}
