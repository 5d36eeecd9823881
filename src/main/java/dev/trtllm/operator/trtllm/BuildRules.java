package dev.trtllm.operator.trtllm;

import static dev.trtllm.operator.api.FailureReason.COMPILE_ERROR;
import static dev.trtllm.operator.api.FailureReason.CONFIGURE_ERROR;
import static dev.trtllm.operator.api.FailureReason.DEPENDENCY_INSTALL_ERROR;
import static dev.trtllm.operator.api.FailureReason.DISK_FULL;
import static dev.trtllm.operator.api.FailureReason.GIT_LFS_MISSING;
import static dev.trtllm.operator.api.FailureReason.IMAGE_MISMATCH;
import static dev.trtllm.operator.api.FailureReason.INVALID_SPEC;
import static dev.trtllm.operator.api.FailureReason.LINK_ERROR;
import static dev.trtllm.operator.api.FailureReason.NETWORK_UNAVAILABLE;
import static dev.trtllm.operator.api.FailureReason.OUT_OF_MEMORY;
import static dev.trtllm.operator.api.FailureReason.PACKAGING_ERROR;
import static dev.trtllm.operator.api.FailureReason.PERMISSION_DENIED;
import static dev.trtllm.operator.api.FailureReason.SOURCE_INCOMPLETE;
import static dev.trtllm.operator.api.FailureReason.STALE_BUILD_DIRECTORY;
import static dev.trtllm.operator.api.FailureReason.UNSUPPORTED_ARCHITECTURE;
import static dev.trtllm.operator.step.CommonRules.rule;

import dev.trtllm.operator.api.FailureReason;
import dev.trtllm.operator.step.CommonRules;
import dev.trtllm.operator.step.Rule;
import java.util.List;

/** The table of diagnosis for a compile. Causes come before the errors that they lead to. */
final class BuildRules {
  private static final String LESS_AT_ONCE =
      "Raise slurm.memory, or lower build.compileJobs: each compiler can need 6 to 12 GiB.";
  private static final String TEMPORARIES =
      "nvcc lost its temporary files. Set the SlurmCluster's scratchDir to a large disk that is not"
          + " cleaned during a job.";
  private static final String CUDA =
      "Set build.cudaArchitectures to values that this source and the CUDA of container.image know;"
          + " 100 and later need CUDA 12.8.";

  private static final List<Rule> RESOURCES =
      List.of(
          Rule.of(
              OUT_OF_MEMORY,
              LESS_AT_ONCE,
              "died due to signal 9",
              "Killed signal terminated program",
              "internal compiler error: Killed",
              "FAILED: [code=137]",
              "virtual memory exhausted",
              "out of memory allocating",
              "terminated with signal 9",
              "Catastrophic error: out of memory",
              "catastrophic error: out of memory"),
          Rule.of(OUT_OF_MEMORY, LESS_AT_ONCE, "Killed", "Error 137")
              .shaped("^Killed\\s*+$|\\*\\*\\* \\[.*] (Killed|Error 137)|\\d Killed\\s"),
          Rule.of(OUT_OF_MEMORY, LESS_AT_ONCE, "exit status 137", "Signals.SIGKILL")
              .shaped("pip install"),
          Rule.of(DISK_FULL, TEMPORARIES, "Internal error: writing file"),
          Rule.of(DISK_FULL, TEMPORARIES, "tmpxft_")
              .shaped("(?i)(cannot|could not) open (source|output|input) file"));

  private static final List<Rule> CHECKOUT =
      List.of(
          rule(
              GIT_LFS_MISSING,
              "treating as linker script",
              "library is truncated",
              "truncated or incomplete",
              "file SIZE requested of path"),
          rule(GIT_LFS_MISSING, "version")
              .shaped("(:1:1|\\(1\\)): error.{1,6}version.{1,3} does not name a type"),
          rule(SOURCE_INCOMPLETE, "submodule not found", "does not contain a CMakeLists.txt"),
          rule(PERMISSION_DENIED, "detected dubious ownership"),
          Rule.of(
              INVALID_SPEC,
              "Remove that from build.extraArgs, or unset the field of the build block that stands"
                  + " for it.",
              "build_wheel.py: error:",
              "--out-of-tree requires",
              "--out-of-tree cannot"),
          Rule.of(
              UNSUPPORTED_ARCHITECTURE,
              CUDA,
              "Unsupported gpu architecture",
              "Unrecognized CUDA architecture",
              "Unsupported CUDA architecture",
              "Including PTX in compiled binary",
              "Volta architecture is deprecated"),
          rule(UNSUPPORTED_ARCHITECTURE, "Relocations in generic ELF", "file in wrong format"));

  private static final String[] NO_RULE = {
    "No rule to make target", "missing and no known rule to make it"
  };
  private static final String SYSTEM_LIBRARY = "'/usr/[^' ]{1,200}\\.so";

  private static final List<Rule> STALE =
      List.of(
          Rule.of(
                  STALE_BUILD_DIRECTORY,
                  "That library is not there. If the image has changed since the last build, set"
                      + " build.clean to true. Otherwise set container.image to one that has it.",
                  NO_RULE)
              .shaped(SYSTEM_LIBRARY),
          rule(
              STALE_BUILD_DIRECTORY,
              "could not load cache",
              "match the generator used previously",
              "is different than the directory",
              "does not match the source",
              "fatal error: no input files"),
          rule(STALE_BUILD_DIRECTORY, NO_RULE),
          rule(STALE_BUILD_DIRECTORY, "No such file or directory")
              .shaped("^(\\S*\\+\\+|gcc|cc1plus)\\S*+: (fatal )?error: \\S+\\.(cpp|cu|cc): "));

  private static final List<Rule> TOOLCHAIN =
      List.of(
          rule(
              IMAGE_MISMATCH,
              "Incompatible NVIDIA PyTorch container",
              "cannot find PyTorch installation",
              "Could NOT find TensorRT",
              "TensorRT was not installed properly",
              "No CUDA compiler found",
              "No CMAKE_CUDA_COMPILER could be found",
              "No CMAKE_CXX_COMPILER could be found",
              "python3: command not found",
              "cmake: not found",
              "cmake: command not found",
              "any key to continue"),
          rule(IMAGE_MISMATCH, NO_RULE).shaped(SYSTEM_LIBRARY),
          rule(IMAGE_MISMATCH, "NvInferVersion.h")
              .shaped("file STRINGS|cannot be read|No such file"),
          rule(IMAGE_MISMATCH, "nvinfer1::")
              .shaped("error: .*(has no member named|is not a member of)"),
          rule(IMAGE_MISMATCH, "mlx5").shaped("Could (NOT|not) find|cannot find"),
          Rule.of(
                  IMAGE_MISMATCH,
                  "Set container.image to the devel image, or add --nvrtc_dynamic_linking to"
                      + " build.extraArgs.",
                  "decoderXQAImplJIT")
              .shaped("CMake Error at"),
          Rule.of(
              DEPENDENCY_INSTALL_ERROR,
              "CUTLASS's Python setup failed. Set container.image to the devel image, which has"
                  + " setuptools below 80, and keep PYTHONNOUSERSITE out of env.",
              "does not appear to be a Python project",
              "No module named 'cutlass_library'",
              "Failed to set up the CUTLASS library",
              "Failed to generate internal CUTLASS"),
          rule(
                  DEPENDENCY_INSTALL_ERROR,
                  "error: subprocess-exited-with-error",
                  "error: metadata-generation-failed")
              .as(Rule.Role.EFFECT),
          rule(COMPILE_ERROR, "rror")
              .shaped(
                  "(?i)(:\\d++|\\(\\d++\\)): (fatal |catastrophic |internal compiler )?error("
                      + " #[\\w-]++)?:"));

  /** After compile errors, which a download that was retried in the same stage must not hide. */
  private static final List<Rule> DOWNLOADS =
      List.of(
          rule(
                  NETWORK_UNAVAILABLE,
                  "Failed to establish a new connection",
                  "ConnectTimeoutError",
                  "Failed to clone repository",
                  "does not match expected value",
                  "fatal: unable to access")
              .unless("error: 40[134]|Permission denied"),
          Rule.of(
                  NETWORK_UNAVAILABLE,
                  "UCX could not download rapids-cmake. Set HTTPS_PROXY or GITHUB_MIRROR in env, or"
                      + " add [-D, ENABLE_UCX=OFF] to build.extraArgs.",
                  "rapids-find",
                  "rapids_cmake_build_type")
              .shaped("could not find|Unknown CMake command|^\\s*+rapids-find"));

  private static final List<Rule> GENERAL =
      List.of(
          Rule.of(
              LINK_ERROR,
              "The library is too large to link. Name fewer architectures in"
                  + " build.cudaArchitectures, or use a build without debug information.",
              "relocation truncated to fit"),
          rule(
              LINK_ERROR,
              "undefined reference to",
              "multiple definition of",
              "cannot find -l",
              "nvlink error",
              "nvlink fatal",
              "error: undefined symbol"),
          rule(COMPILE_ERROR, "nvcc fatal", "nvcc error", "ptxas fatal", "ptxas error"),
          rule(
                  PACKAGING_ERROR,
                  "No module named 'bindings'",
                  "pybind11_stubgen",
                  "nanobind.stubgen",
                  "nanobind/stubgen")
              .shaped("No module named|^\\s*+File |returned non-zero"),
          rule(PERMISSION_DENIED, "Permission denied", "Read-only file system").unless("publickey"),
          rule(
              DEPENDENCY_INSTALL_ERROR,
              "ERROR: Could not find a version",
              "ERROR: No matching distribution",
              "ResolutionImpossible"),
          rule(FailureReason.LIBRARY_NOT_FOUND, "error while loading shared libraries"),
          rule(CONFIGURE_ERROR, "CMake Error"),
          rule(LINK_ERROR, "ld returned 1 exit status"));

  private BuildRules() {}

  /**
   * The whole table.
   *
   * @param pulls whether the job fetches its own image
   * @param clean whether the build directory is new, so that it cannot be stale
   */
  static List<Rule> of(boolean pulls, boolean clean) {
    return CommonRules.concat(
        CommonRules.KILLED,
        RESOURCES,
        CommonRules.starting(pulls),
        CHECKOUT,
        clean ? List.of() : STALE,
        TOOLCHAIN,
        CommonRules.NETWORK,
        DOWNLOADS,
        GENERAL);
  }
}
