package dev.trtllm.operator.api;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import dev.trtllm.operator.api.schema.Editable;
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

/** What to compile, and how. */
@ResourcePart
@ValidationRule(value = RunSpec.CANCEL_IS_FINAL, message = RunSpec.CANCEL_IS_FINAL_MESSAGE)
public record TrtllmBuildSpec(
    @JsonPropertyDescription(CLUSTER_NAME)
        @Default(Api.DEFAULT_CLUSTER)
        @Formatted(FieldFormat.RESOURCE_NAME)
        @Nullable String clusterName,
    @JsonPropertyDescription("Where the TensorRT-LLM source is: path or git.") @Required
        Source source,
    @JsonPropertyDescription(
            "The container to compile in. Unset fields come from the cluster's defaults.")
        @Nullable ContainerOptions container,
    @JsonPropertyDescription(
            "Flags of scripts/build_wheel.py. Unset fields come from the cluster's defaults.")
        @Nullable BuildOptions build,
    @JsonPropertyDescription(
            "Installs the wheel with its requirements and tests it, so that later jobs need no pip."
                + " {} takes the defaults.")
        @Nullable InstallOptions install,
    @JsonPropertyDescription(SLURM) @OmitFields({"nodes", "tasksPerNode"})
        @Nullable SlurmOptions slurm,
    @JsonPropertyDescription(ENV) @Size(max = 256) List<EnvVar> env,
    @JsonPropertyDescription(AFTER) @Size(max = 64) List<After> after,
    @JsonPropertyDescription(
            "Further attempts after what another attempt can fix: a node failure, preemption, a"
                + " network error, running out of memory, a stale build directory. Defaults to 2.")
        @Min(0)
        @Max(20)
        @Nullable Integer retryLimit,
    @JsonPropertyDescription(HOLD) @Editable @Nullable Boolean hold,
    @JsonPropertyDescription(CANCEL) @Editable @Nullable Boolean cancel,
    @JsonPropertyDescription(TTL) @Editable @Min(0) @Max(Integer.MAX_VALUE)
        @Nullable Integer ttlSecondsAfterFinished)
    implements RunSpec {
  /** A checkout, or a revision to fetch. */
  @ResourcePart
  @ValidationRule(
      value = "has(self.path) != has(self.git)",
      message =
          "set either path, such as /shared/users/alice/TensorRT-LLM, or git, such as {url:"
              + " https://github.com/NVIDIA/TensorRT-LLM.git, revision: main}")
  public record Source(
      @JsonPropertyDescription(
              "A checkout on the cluster, which is built in place. Builds of one checkout take"
                  + " turns.")
          @Formatted(FieldFormat.PATH)
          @Nullable String path,
      @JsonPropertyDescription("A revision to fetch, with its submodules and Git LFS files.")
          @Nullable Git git) {}

  /** A revision of a repository. */
  @ResourcePart
  public record Git(
      @JsonPropertyDescription(
              "An https, ssh or file URL that the cluster's transfer partition can reach.")
          @Required
          @Formatted(FieldFormat.GIT_URL)
          String url,
      @JsonPropertyDescription(
              "A branch, tag, commit or ref such as pull/123/head. It is resolved once. Defaults to"
                  + " the repository's default branch.")
          @Formatted(FieldFormat.GIT_REVISION)
          @Nullable String revision,
      @JsonPropertyDescription(
              "A Secret with the key token, or username and password, or ssh-privatekey and"
                  + " known_hosts. Unset, the account's own credentials on the cluster apply.")
          @Formatted(FieldFormat.RESOURCE_NAME)
          @Nullable String secretName,
      @JsonPropertyDescription("Changes to apply to that revision before it is built.")
          @Nullable Patch patch) {}

  /** A diff, which is kept in a Secret since it is unpublished work. */
  @ResourcePart
  public record Patch(
      @JsonPropertyDescription(
              "A Secret whose key patch.gz holds the output of `git diff --binary`, compressed with"
                  + " gzip: at most 900 KiB, and 32 MiB unpacked.")
          @Required
          @Formatted(FieldFormat.RESOURCE_NAME)
          String secretName) {
    public static final String KEY = "patch.gz";

    /** Leaves room in a Secret, which holds 1 MiB. */
    public static final int MAX_BYTES = 900 << 10;

    public static final int MAX_UNPACKED_BYTES = 32 << 20;
  }

  public TrtllmBuildSpec {
    env = Api.orEmpty(env);
    after = Api.orEmpty(after);
  }

  @Override
  public int retriesAllowed() {
    return requireNonNullElse(retryLimit, 2);
  }
}
