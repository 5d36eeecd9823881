package dev.trtllm.operator.run;

import dev.trtllm.operator.api.InheritedSettings;
import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.api.SlurmClusterStatus;
import org.jspecify.annotations.Nullable;

/**
 * How a run's SlurmCluster is doing.
 *
 * @param settings null if there is no such SlurmCluster
 * @param slurmName Slurm's name for the cluster if new runs may start, else null
 * @param trouble why they may not; null while that is still being found out
 * @param watching whether live jobs are being followed all the same
 */
public record ClusterFacts(
    @Nullable InheritedSettings settings,
    @Nullable String slurmName,
    @Nullable StatusSummary trouble,
    boolean watching,
    SlurmClusterStatus offers) {

  /** The settings that a run started with, or else those that it would start with now. */
  public @Nullable InheritedSettings settingsOf(RunStatus run) {
    return run.inherited() != null ? run.inherited() : settings;
  }
}
