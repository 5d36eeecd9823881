package dev.trtllm.operator.step;

import static dev.trtllm.operator.api.FailureReason.CONTAINER_START_FAILED;
import static dev.trtllm.operator.api.FailureReason.DISK_FULL;
import static dev.trtllm.operator.api.FailureReason.IMAGE_AUTH_FAILED;
import static dev.trtllm.operator.api.FailureReason.IMAGE_CORRUPT;
import static dev.trtllm.operator.api.FailureReason.IMAGE_IMPORT_FAILED;
import static dev.trtllm.operator.api.FailureReason.IMAGE_NOT_FOUND;
import static dev.trtllm.operator.api.FailureReason.LAUNCH_FAILED;
import static dev.trtllm.operator.api.FailureReason.MOUNT_NOT_FOUND;
import static dev.trtllm.operator.api.FailureReason.NETWORK_UNAVAILABLE;
import static dev.trtllm.operator.api.FailureReason.OUT_OF_MEMORY;
import static dev.trtllm.operator.api.FailureReason.PYXIS_MISSING;
import static dev.trtllm.operator.api.FailureReason.UNSUPPORTED_ARCHITECTURE;

import dev.trtllm.operator.api.FailureReason;
import java.util.ArrayList;
import java.util.List;

/** The rules and hints for what can go wrong in any job: Slurm, disks, containers, the network. */
public final class CommonRules {
  /** Slurm or the kernel ended the job, whatever else its log complains of in consequence. */
  public static final List<Rule> KILLED =
      List.of(
          rule(
              OUT_OF_MEMORY,
              "Exceeded job memory limit",
              "exceeded memory limit",
              "oom_kill event",
              "oom-kill event",
              "Out Of Memory"),
          rule(
              DISK_FULL,
              "No space left on device",
              "Disk quota exceeded",
              "no space left on device",
              "disk quota exceeded"));

  /** The registry's answer, as enroot, Apptainer, Docker and Podman word it. */
  private static final List<Rule> REGISTRY =
      List.of(
          rule(
              IMAGE_AUTH_FAILED,
              "returned error code: 401",
              "returned error code: 403",
              "curl: (22) The requested URL returned error: 401",
              "UNAUTHORIZED:",
              "DENIED:",
              "unauthorized: ",
              "authentication required",
              "no basic auth credentials",
              "pull access denied",
              "invalid username/password",
              "Enter host password"),
          rule(
              IMAGE_NOT_FOUND,
              "returned error code: 404",
              "MANIFEST_UNKNOWN",
              "NAME_UNKNOWN",
              "manifest unknown",
              "name unknown"),
          rule(
              UNSUPPORTED_ARCHITECTURE,
              "no matching manifest for",
              "no image found in manifest list",
              "no child with platform",
              "Unsupported architecture:"),
          rule(IMAGE_CORRUPT, "Checksum mismatch:"));

  public static final List<Rule> CONTAINER =
      List.of(
          rule(PYXIS_MISSING, "unrecognized option '--container-", "SPANK plugin \"pyxis\" option"),
          rule(PYXIS_MISSING, "Incompatible plugin version").shaped("pyxis|spank"),
          rule(IMAGE_NOT_FOUND, "[ERROR] No such file or directory:"),
          rule(IMAGE_NOT_FOUND, "could not open image", "failed to retrieve path for")
              .shaped("no such file"),
          rule(IMAGE_CORRUPT, "Invalid image format", "image format not recognized"),
          rule(MOUNT_NOT_FOUND, "source path does not exist", "enroot-mount: failed to mount"),
          rule(MOUNT_NOT_FOUND, "mount source").shaped("doesn't exist"),
          rule(
              UNSUPPORTED_ARCHITECTURE,
              "Exec format error",
              "exec format error",
              "could not run on the host"),
          rule(
              CONTAINER_START_FAILED,
              "pyxis:     ",
              "enroot-nsenter: failed",
              "apptainer: not found",
              "apptainer: command not found"),
          rule(
              CONTAINER_START_FAILED,
              "pyxis: couldn't",
              "pyxis: failed",
              "pyxis: container start failed",
              "pyxis: --container",
              "spank_pyxis.so: task_init",
              "docker: Error response from daemon",
              "OCI runtime",
              "FATAL:   "),
          rule(LAUNCH_FAILED, "Unable to create step"));

  public static final List<Rule> NETWORK =
      List.of(
          rule(
              NETWORK_UNAVAILABLE,
              "Could not resolve host",
              "Temporary failure in name resolution",
              "Name or service not known",
              "no such host",
              "Failed to connect to",
              "Couldn't connect to server",
              "Network is unreachable",
              "network is unreachable",
              "No route to host",
              "Connection timed out",
              "Connection refused",
              "connection refused",
              "Connection reset by peer",
              "i/o timeout",
              "TLS handshake timeout",
              "Read timed out",
              "early EOF",
              "RPC failed",
              "Each download failed",
              "returned error code: 50",
              "returned error: 50"));

  static final List<Rule> IMPORT =
      concat(
          KILLED,
          REGISTRY,
          NETWORK,
          List.of(rule(IMAGE_IMPORT_FAILED, "command not found", "[ERROR]", "FATAL", "enroot-")));

  private CommonRules() {}

  /** For a job that starts a container: Docker pulls on the node. */
  public static List<Rule> starting(boolean pulls) {
    return pulls ? concat(REGISTRY, CONTAINER) : CONTAINER;
  }

  @SafeVarargs
  public static List<Rule> concat(List<Rule>... lists) {
    List<Rule> all = new ArrayList<>();
    for (List<Rule> rules : lists) {
      all.addAll(rules);
    }
    return List.copyOf(all);
  }

  /** A rule with the usual hint for its reason. */
  public static Rule rule(FailureReason reason, String... signs) {
    return Rule.of(reason, hint(reason), signs);
  }

  /** What usually mends a failure. {@code %s} stands for the block that has the job's settings. */
  public static String hint(FailureReason reason) {
    return switch (reason) {
      case INVALID_SPEC -> "Correct that, then delete this resource and apply it again.";
      case INVALID_PARTITION -> "Set %s.partition to one that this account may use.";
      case INVALID_ACCOUNT -> "Set %s.account to one that this user may charge on that partition.";
      case SUBMIT_REJECTED -> "Change what Slurm objects to in %s.";
      case LAUNCH_FAILED ->
          "Check that the compute nodes can write to workDir and to the log's directory, and that"
              + " %s asks for what the command needs.";
      case SOURCE_NOT_FOUND ->
          "Check source: a path must be the top of a TensorRT-LLM checkout that the compute nodes"
              + " can see, and a git url and revision must exist.";
      case GIT_AUTH_FAILED ->
          "Check source.git.url, and put a token, or a key and known_hosts, in the Secret named by"
              + " source.git.secretName.";
      case GIT_LFS_MISSING ->
          "Run `git lfs install && git lfs pull` in the checkout. For source.git, make git-lfs"
              + " available through the SlurmCluster's setup.";
      case SOURCE_INCOMPLETE ->
          "Run `git submodule update --init --recursive` in the checkout, or use source.git, which"
              + " does.";
      case IMAGE_NOT_FOUND ->
          "Check container.image. A file must be visible to the compute nodes, a tag must exist,"
              + " and an image on one node needs slurm.nodeList.";
      case IMAGE_CORRUPT ->
          "Copy or import the image again, or give container.image as a registry reference.";
      case IMAGE_AUTH_FAILED ->
          "Check the name in container.image, and the credentials in container.pullSecretName. NGC"
              + " wants the user $oauthtoken and an API key.";
      case IMAGE_IMPORT_FAILED ->
          "Check that the nodes of the SlurmCluster's transfer.partition can run the"
              + " container.runtime's import.";
      case IMAGE_MISMATCH ->
          "Set container.image to the devel image of this source's version, or leave it unset.";
      case MOUNT_NOT_FOUND -> "Correct container.mounts, here or in the SlurmCluster's defaults.";
      case CONTAINER_START_FAILED ->
          "Check that the compute nodes have the container.runtime, and that it can start"
              + " container.image.";
      case PYXIS_MISSING ->
          "This Slurm has no working pyxis plugin. Set container.runtime to Apptainer, Docker or"
              + " None.";
      case OUT_OF_MEMORY -> "Raise %s.memory.";
      case GPU_OUT_OF_MEMORY ->
          "Use a smaller batch or model, or set %s.gpuType to a GPU with more memory.";
      case TIME_LIMIT -> "Raise %s.timeLimit.";
      case NODE_FAILURE ->
          "The job was not at fault. Run it again, with the node in %s.exclude if it fails again.";
      case PREEMPTED -> "Set %s.requeue to true, or use a partition or QoS that is not preempted.";
      case DISK_FULL ->
          "Free space or quota where the line says, or set the SlurmCluster's scratchDir to a"
              + " larger disk.";
      case PERMISSION_DENIED ->
          "The SlurmCluster's user must own the files and be able to write there. For a checkout of"
              + " someone else's, use source.git.";
      case NETWORK_UNAVAILABLE ->
          "If the nodes have no way out, set HTTPS_PROXY or a mirror in env.";
      case UNSUPPORTED_ARCHITECTURE ->
          "The image and the nodes must have the same CPU architecture: check container.image and"
              + " container.cpuArchitecture.";
      case STALE_BUILD_DIRECTORY -> "Set build.clean to true.";
      case DEPENDENCY_INSTALL_ERROR ->
          "A Python dependency did not install. Set container.image to the devel image of this"
              + " source's version, which has them all.";
      case CONFIGURE_ERROR ->
          "Read CMake's error in the excerpt, and check container.image and build.extraArgs.";
      case COMPILE_ERROR ->
          "Mend the source, or if it is unchanged, check that container.image is the one for this"
              + " revision.";
      case LINK_ERROR ->
          "Mend the source, or if it is unchanged, set container.image to its devel image and"
              + " build.clean to true.";
      case PACKAGING_ERROR ->
          "The compile worked. If stub generation failed, add --skip-stubs to build.extraArgs.";
      case WHEEL_MISSING ->
          "Check build.extraArgs for options that stop early, or set build.skipWheel if no wheel is"
              + " wanted.";
      case SCRIPT_NOT_FOUND ->
          "Check scriptPath: the SlurmCluster's user must be able to read it on the login node.";
      case COMMAND_NOT_FOUND ->
          "Check the program's name, and load its module in the script or in the SlurmCluster's"
              + " setup, or run it in a container.";
      case MODULE_NOT_FOUND ->
          "Check the name, and load or install it in the script, the SlurmCluster's setup or the"
              + " container's image.";
      case NCCL_TIMEOUT ->
          "One rank stopped or could not be reached. Look for an earlier error in the log, and set"
              + " NCCL_DEBUG=INFO in env.";
      case PARENT_TASKS_FAILED ->
          "Mend the tasks that failed in the array that this one comes after, and run both again"
              + " for those indices.";
      case NON_ZERO_EXIT -> "Read the log at status.logPath.";
      case OUTCOME_UNKNOWN ->
          "Read the log at status.logPath. It is not run again by itself, because it may have done"
              + " its work.";
      case ABANDONED -> "Look in `squeue --me` for a job that it may have left.";
    };
  }
}
