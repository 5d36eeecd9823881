package dev.trtllm.operator.api;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import dev.trtllm.operator.api.schema.ResourcePart;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a run took from its SlurmCluster when it started. */
@ResourcePart
public record InheritedSettings(
    @JsonPropertyDescription("The account that runs the jobs.") String user,
    @JsonPropertyDescription("The cluster's workDir.") String workDir,
    @JsonPropertyDescription("The cluster's scratchDir.") @Nullable String scratchDir,
    @JsonPropertyDescription("The cluster's defaults.")
        SlurmClusterSpec.@Nullable Defaults defaults,
    @JsonPropertyDescription("The cluster's transfer block.") @Nullable SlurmOptions transfer,
    @JsonPropertyDescription("The cluster's compile block.") @Nullable SlurmOptions compile,
    @JsonPropertyDescription("Whether the compute nodes have no internet.")
        @Nullable Boolean offline) {
  public static InheritedSettings from(SlurmClusterSpec cluster) {
    return new InheritedSettings(
        cluster.ssh().user(),
        normal(cluster.workDir()),
        cluster.scratchDir(),
        cluster.defaults(),
        cluster.transfer(),
        cluster.compile(),
        cluster.offline());
  }

  /** These settings, with the transfer and compile blocks of others. */
  public InheritedSettings withJobBlocksOf(InheritedSettings other) {
    return new InheritedSettings(
        user, workDir, scratchDir, defaults, other.transfer, other.compile, offline);
  }

  /** The path without doubled or trailing slashes, so that equal paths are equal text. */
  public static String normal(String path) {
    String plain = path.replaceAll("/(\\.?/)+", "/").replaceFirst("/\\.?\\z", "");
    return plain.isEmpty() ? "/" : plain;
  }

  public SlurmOptions slurm() {
    return requireNonNullElse(all().slurm(), SlurmOptions.NONE);
  }

  public ContainerOptions container() {
    return requireNonNullElse(all().container(), ContainerOptions.NONE);
  }

  public BuildOptions build() {
    return requireNonNullElse(all().build(), BuildOptions.NONE);
  }

  public List<EnvVar> env() {
    return all().env();
  }

  private SlurmClusterSpec.Defaults all() {
    return requireNonNullElse(defaults, SlurmClusterSpec.Defaults.NONE);
  }

  /** Whether both lead to the same user's files. */
  public boolean hasAccountOf(InheritedSettings other) {
    return user.equals(other.user) && workDir.equals(other.workDir);
  }
}
