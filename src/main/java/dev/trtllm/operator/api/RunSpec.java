package dev.trtllm.operator.api;

import static java.util.Objects.requireNonNullElse;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** What the specs of both kinds of run share. */
public interface RunSpec {
  String CLUSTER_NAME = "The SlurmCluster in this namespace to run on.";
  String SLURM = "What to ask of Slurm. Unset fields come from the cluster's defaults.";
  String ENV = "Environment variables, merged by name over the cluster's.";
  String AFTER =
      "Runs that must come first. Nothing is submitted until all of these are met, and the run is"
          + " Skipped once one can no longer be.";
  String HOLD =
      "Keeps the run from being submitted, or holds its job while that is pending. A running job"
          + " goes on.";
  String CANCEL = "Cancels the run. It cannot be taken back.";
  String TTL =
      "Deletes the resource this long after it finishes, once no run waits on it. Files on the"
          + " cluster stay. It spares a channel's build, and a run with the keep label.";

  String CANCEL_IS_FINAL =
      "!(has(oldSelf.cancel) && oldSelf.cancel) || (has(self.cancel) && self.cancel)";
  String CANCEL_IS_FINAL_MESSAGE =
      "cancel cannot be taken back. To run again, delete this resource and apply it anew, or give"
          + " it another name";

  @Nullable String clusterName();

  @Nullable SlurmOptions slurm();

  List<EnvVar> env();

  List<After> after();

  @Nullable Boolean hold();

  @Nullable Boolean cancel();

  @Nullable Integer ttlSecondsAfterFinished();

  /** {@code retryLimit}, or the kind's default. */
  int retriesAllowed();

  /** Null unless the run is an array. */
  default @Nullable ArrayOptions array() {
    return null;
  }

  default String cluster() {
    return requireNonNullElse(clusterName(), Api.DEFAULT_CLUSTER);
  }

  default SlurmOptions slurmOrNone() {
    return requireNonNullElse(slurm(), SlurmOptions.NONE);
  }
}
