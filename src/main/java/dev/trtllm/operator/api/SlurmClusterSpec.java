package dev.trtllm.operator.api;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import dev.trtllm.operator.api.schema.FieldFormat;
import dev.trtllm.operator.api.schema.Formatted;
import dev.trtllm.operator.api.schema.OmitFields;
import dev.trtllm.operator.api.schema.ResourcePart;
import io.fabric8.generator.annotation.Default;
import io.fabric8.generator.annotation.Max;
import io.fabric8.generator.annotation.Min;
import io.fabric8.generator.annotation.Required;
import io.fabric8.generator.annotation.Size;
import io.fabric8.generator.annotation.ValidationRule;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** An SSH account on a login node, and what runs there should assume. */
@ResourcePart
@ValidationRule(
    value = "self.workDir == oldSelf.workDir",
    message =
        "workDir cannot be changed, because runs keep their records there. Create another"
            + " SlurmCluster")
@ValidationRule(
    value = "self.ssh.user == oldSelf.ssh.user",
    message =
        "ssh.user cannot be changed, because its jobs could no longer be followed. Create another"
            + " SlurmCluster")
public record SlurmClusterSpec(
    @JsonPropertyDescription("How to log in.") @Required Ssh ssh,
    @JsonPropertyDescription(
            "Shell commands to run after the account's bash profile, such as: module load slurm."
                + " Jobs inherit the environment that they leave.")
        @Size(max = 16384)
        @Nullable String setup,
    @JsonPropertyDescription(
            "A directory that login and compute nodes share, for scripts, logs, wheels, images and"
                + " caches. It is created if missing, and cannot be changed.")
        @Required
        @Formatted(FieldFormat.PATH)
        String workDir,
    @JsonPropertyDescription(
            "Node-local disk for temporary files, such as $SLURM_TMPDIR. Only $NAME is expanded, on"
                + " the node.")
        @Formatted(FieldFormat.SCRATCH_PATH)
        @Nullable String scratchDir,
    @JsonPropertyDescription(
            "Settings for runs that do not give their own. A run keeps those that it started with.")
        @Nullable Defaults defaults,
    @JsonPropertyDescription(
            "What to ask of Slurm for the jobs that compile, such as a partition without GPUs. It"
                + " wins over defaults.slurm, and a build's own slurm block wins over it.")
        @OmitFields({"nodes", "tasksPerNode"})
        @Nullable SlurmOptions compile,
    @JsonPropertyDescription(
            "What to ask of Slurm for the jobs that download: Fetch, Import and Prepare. They"
                + " default to the run's own account, a size that fits an image of 30 GB, and no"
                + " GPU unless the QoS demands one.")
        @OmitFields({"nodes", "tasksPerNode"})
        @Nullable SlurmOptions transfer,
    @JsonPropertyDescription(
            "Set to true if the compute nodes have no internet. A Prepare job on the transfer nodes"
                + " then downloads what each compile needs.")
        @Nullable Boolean offline,
    @JsonPropertyDescription(
            "Set to true to give runs and channels links to their logs and wheels, which the"
                + " operator serves. Whoever may read a resource can then read its files.")
        @Nullable Boolean serveFiles,
    @JsonPropertyDescription("When to remove files from workDir. Unset, they stay for ever.")
        @Nullable Retention retention,
    @JsonPropertyDescription("How much the operator may ask of this cluster.")
        @Nullable LoadLimits limits) {
  private static final int SSH_PORT = 22;

  /** The login. */
  @ResourcePart
  public record Ssh(
      @JsonPropertyDescription("The login node.") @Required @Formatted(FieldFormat.HOST)
          String host,
      @JsonPropertyDescription("Its SSH port.") @Default("" + SSH_PORT) @Min(1) @Max(65535)
          @Nullable Integer port,
      @JsonPropertyDescription("The account that runs the jobs. It cannot be changed.")
          @Required
          @Formatted(FieldFormat.USER)
          String user,
      @JsonPropertyDescription(
              "A Secret with the keys ssh-privatekey and known_hosts, and perhaps ssh-certificate"
                  + " and passphrase. For a site that takes only a password, it has known_hosts"
                  + " alone.")
          @Required
          @Formatted(FieldFormat.RESOURCE_NAME)
          String secretName,
      @JsonPropertyDescription(
              "Other login nodes of the same cluster, tried in order when host is down or closed.")
          @Size(max = 16)
          @Formatted(FieldFormat.HOST)
          List<String> fallbackHosts,
      @JsonPropertyDescription("A gateway to go through, as with ssh -J.")
          @Nullable JumpHost jumpHost,
      @JsonPropertyDescription(
              "The name to look up in known_hosts instead of the host and port, as with ssh's"
                  + " HostKeyAlias. Set it where host is the near end of a tunnel.")
          @Formatted(FieldFormat.HOST)
          @Nullable String hostKeyAlias,
      @JsonPropertyDescription(
              "How long one login may last, such as 12h, for a site whose rules demand that. A"
                  + " person must then give the second factor again. Unset, there is no limit.")
          @Formatted(FieldFormat.TIME_LIMIT)
          @Nullable String maxLoginDuration) {
    public Ssh {
      fallbackHosts = Api.orEmpty(fallbackHosts);
    }

    public int portOrDefault() {
      return requireNonNullElse(port, SSH_PORT);
    }
  }

  /** A gateway. */
  @ResourcePart
  public record JumpHost(
      @JsonPropertyDescription("The gateway.") @Required @Formatted(FieldFormat.HOST) String host,
      @JsonPropertyDescription("Its SSH port.") @Default("" + SSH_PORT) @Min(1) @Max(65535)
          @Nullable Integer port,
      @JsonPropertyDescription("The account on it. Defaults to ssh.user.")
          @Formatted(FieldFormat.USER)
          @Nullable String user,
      @JsonPropertyDescription("Its Secret. Defaults to ssh.secretName.")
          @Formatted(FieldFormat.RESOURCE_NAME)
          @Nullable String secretName,
      @JsonPropertyDescription("The name to look up in known_hosts instead of its host and port.")
          @Formatted(FieldFormat.HOST)
          @Nullable String hostKeyAlias) {
    public int portOrDefault() {
      return requireNonNullElse(port, SSH_PORT);
    }
  }

  /** What runs inherit. */
  @ResourcePart
  public record Defaults(
      @JsonPropertyDescription(
              "Defaults for the slurm block. Memory fields are inherited as one group, and GPU"
                  + " fields as another.")
          @OmitFields({"nodes", "tasksPerNode"})
          @Nullable SlurmOptions slurm,
      @JsonPropertyDescription("Defaults for the container block.")
          @Nullable ContainerOptions container,
      @JsonPropertyDescription("Defaults for the build block.") @Nullable BuildOptions build,
      @JsonPropertyDescription("Environment variables for every job, such as a proxy.")
          @Size(max = 256)
          List<EnvVar> env) {
    public static final Defaults NONE = new Defaults(null, null, null, List.of());

    public Defaults {
      env = Api.orEmpty(env);
    }
  }

  /** How long files are kept. */
  @ResourcePart
  public record Retention(
      @JsonPropertyDescription(
              "How long a finished run keeps its logs, wheel, installation and own working"
                  + " directory, such as 30d. The units are d, h, m for minutes, and s.")
          @Formatted(FieldFormat.AGE)
          @Nullable String finishedRuns,
      @JsonPropertyDescription(
              "How long an imported image stays after a run last used it, such as 60d.")
          @Formatted(FieldFormat.AGE)
          @Nullable String unusedImages) {}

  /** Bounds on the load that we cause. */
  @ResourcePart
  public record LoadLimits(
      @JsonPropertyDescription(
              "The most jobs in Slurm at once; an array counts as one. Further runs wait their"
                  + " turn, oldest first. Defaults to 1000.")
          @Min(1)
          @Max(100000)
          @Nullable Integer maxJobs,
      @JsonPropertyDescription(
              "The most sbatch calls a minute, after a burst of 15. Defaults to 120.")
          @Min(1)
          @Max(1000000)
          @Nullable Integer submitsPerMinute,
      @JsonPropertyDescription(
              "Seconds between squeue calls while there are jobs. A job's own start and end are"
                  + " noticed sooner. Defaults to 30.")
          @Min(1)
          @Max(3600)
          @Nullable Integer queuePollSeconds) {}
}
