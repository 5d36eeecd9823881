package dev.trtllm.operator.api;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import dev.trtllm.operator.api.schema.FieldFormat;
import dev.trtllm.operator.api.schema.Formatted;
import dev.trtllm.operator.api.schema.ResourcePart;
import io.fabric8.generator.annotation.Size;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The {@code container} block. */
@ResourcePart
public record ContainerOptions(
    @JsonPropertyDescription(
            "An image file on the cluster, or a registry reference, which is imported once. Unset,"
                + " a build uses the image that its source names, and a job that of the build that"
                + " it comes after.")
        @Formatted(FieldFormat.IMAGE)
        @Nullable String image,
    @JsonPropertyDescription(
            "What starts the container. Defaults to Enroot, which needs pyxis. None runs on the"
                + " node itself.")
        @Nullable RuntimeName runtime,
    @JsonPropertyDescription(
            "Directories to show in the container, as SRC[:DST[:ro]], added to the cluster's. The"
                + " source or working directory and the run's own are always mounted.")
        @Size(max = 64)
        @Formatted(FieldFormat.MOUNT)
        List<String> mounts,
    @JsonPropertyDescription(
            "When to fetch a registry reference. Defaults to IfNotPresent. Never is for an image"
                + " that is already imported, or with Docker already on the node.")
        @Nullable PullPolicy pullPolicy,
    @JsonPropertyDescription(
            "A kubernetes.io/dockerconfigjson Secret for the registry. Unset, the account's own"
                + " credentials on the cluster apply.")
        @Formatted(FieldFormat.RESOURCE_NAME)
        @Nullable String pullSecretName,
    @JsonPropertyDescription(
            "The site's mirror of NVIDIA's internal registry. When image is unset, it replaces the"
                + " registry in the source's jenkins/current_image_tags.properties; without it the"
                + " public devel image is used.")
        @Formatted(FieldFormat.REGISTRY)
        @Nullable String imageMirror,
    @JsonPropertyDescription(
            "The CPU architecture to pick and import images for. Defaults to that of the"
                + " partition's nodes.")
        @Nullable CpuArchitecture cpuArchitecture) {
  public static final ContainerOptions NONE =
      new ContainerOptions(null, null, List.of(), null, null, null, null);

  /** What starts a container. */
  public enum RuntimeName {
    @JsonProperty("Enroot")
    ENROOT,
    @JsonProperty("Apptainer")
    APPTAINER,
    @JsonProperty("Docker")
    DOCKER,
    @JsonProperty("None")
    NONE
  }

  /** When an image is fetched. */
  public enum PullPolicy {
    @JsonProperty("IfNotPresent")
    IF_NOT_PRESENT,
    @JsonProperty("Always")
    ALWAYS,
    @JsonProperty("Never")
    NEVER
  }

  /** As {@code uname -m} prints it. */
  public enum CpuArchitecture {
    @JsonProperty("x86_64")
    X86_64,
    @JsonProperty("aarch64")
    AARCH64
  }

  public ContainerOptions {
    mounts = Api.orEmpty(mounts);
  }

  public RuntimeName runtimeOrDefault() {
    return requireNonNullElse(runtime, RuntimeName.ENROOT);
  }

  public ContainerOptions over(ContainerOptions inherited) {
    return new ContainerOptions(
        Api.either(image, inherited.image),
        Api.either(runtime, inherited.runtime),
        Api.both(inherited.mounts, mounts),
        Api.either(pullPolicy, inherited.pullPolicy),
        Api.either(pullSecretName, inherited.pullSecretName),
        Api.either(imageMirror, inherited.imageMirror),
        Api.either(cpuArchitecture, inherited.cpuArchitecture));
  }
}
