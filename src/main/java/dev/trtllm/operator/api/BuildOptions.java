package dev.trtllm.operator.api;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import dev.trtllm.operator.api.schema.FieldFormat;
import dev.trtllm.operator.api.schema.Formatted;
import dev.trtllm.operator.api.schema.ResourcePart;
import io.fabric8.generator.annotation.Max;
import io.fabric8.generator.annotation.Min;
import io.fabric8.generator.annotation.Size;
import io.fabric8.kubernetes.api.model.IntOrString;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The {@code build} block. */
@ResourcePart
public record BuildOptions(
    @JsonPropertyDescription(
            "GPU architectures to compile for, such as [100-real], [90] or [\"90;100-real\"]."
                + " Defaults to [100-real]. B300 needs 103.")
        @Size(max = 10)
        List<IntOrString> cudaArchitectures,
    @JsonPropertyDescription(
            "Use the cluster's shared compiler cache, if the image has ccache. Defaults to true.")
        @Nullable Boolean ccache,
    @JsonPropertyDescription("Leave some kernels out for a quicker build (--fast_build).")
        @Nullable Boolean fast,
    @JsonPropertyDescription("Empty the build directory first (--clean).") @Nullable Boolean clean,
    @JsonPropertyDescription("Compile NVTX ranges in, for profiling (--nvtx).")
        @Nullable Boolean nvtx,
    @JsonPropertyDescription(
            "Use the image's Python rather than a virtual environment (--no-venv).")
        @Nullable Boolean noVenv,
    @JsonPropertyDescription("Compile only, and pack no wheel (--skip_building_wheel).")
        @Nullable Boolean skipWheel,
    @JsonPropertyDescription(
            "For git sources: take the wheel of an earlier build with the same commit, image, flags"
                + " and environment, if it is still whole.")
        @Nullable Boolean reuse,
    @JsonPropertyDescription(
            "Compilers to run at once (-j). Defaults to one for each allocated CPU, but at most one"
                + " for each 6 GiB of memory.")
        @Min(1)
        @Max(4096)
        @Nullable Integer compileJobs,
    @JsonPropertyDescription(
            "Further arguments for build_wheel.py, one word an item, such as [-G, Ninja]. They add"
                + " to the fields above and to the cluster's.")
        @Size(max = 64)
        @Formatted(FieldFormat.BUILD_ARGUMENT)
        List<String> extraArgs,
    @JsonPropertyDescription(
            "For git sources: run no compiler if an earlier wheel has the same image, flags,"
                + " environment and native sources, and otherwise compile in a checkout that is"
                + " kept between builds.")
        @Nullable Boolean reuseBinaries) {
  public static final BuildOptions NONE =
      new BuildOptions(List.of(), null, null, null, null, null, null, null, null, List.of(), null);

  /** One item of {@code cudaArchitectures}, as CMake will take it. */
  public static final String ARCHITECTURES =
      "all|native|[1-9]\\d{1,2}a?(-real)?(;[1-9]\\d{1,2}a?(-real)?){0,15}";

  public static final String ARCHITECTURES_HELP =
      "must be a compute capability such as 90 or 100-real, or several such as \"90;100-real\";"
          + " write sm_90 and 9.0 as 90";

  public BuildOptions {
    cudaArchitectures = Api.orEmpty(cudaArchitectures);
    extraArgs = Api.orEmpty(extraArgs);
  }

  public BuildOptions over(BuildOptions inherited) {
    return new BuildOptions(
        Api.either(cudaArchitectures, inherited.cudaArchitectures),
        Api.either(ccache, inherited.ccache),
        Api.either(fast, inherited.fast),
        Api.either(clean, inherited.clean),
        Api.either(nvtx, inherited.nvtx),
        Api.either(noVenv, inherited.noVenv),
        Api.either(skipWheel, inherited.skipWheel),
        Api.either(reuse, inherited.reuse),
        Api.either(compileJobs, inherited.compileJobs),
        Api.both(inherited.extraArgs, extraArgs),
        Api.either(reuseBinaries, inherited.reuseBinaries));
  }
}
