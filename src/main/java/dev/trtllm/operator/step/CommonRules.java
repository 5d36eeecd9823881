package dev.trtllm.operator.step;

import static dev.trtllm.operator.api.FailureReason.CONTAINER_START_FAILED;
import static dev.trtllm.operator.api.FailureReason.IMAGE_AUTH_FAILED;
import static dev.trtllm.operator.api.FailureReason.IMAGE_CORRUPT;
import static dev.trtllm.operator.api.FailureReason.IMAGE_IMPORT_FAILED;
import static dev.trtllm.operator.api.FailureReason.IMAGE_NOT_FOUND;
import static dev.trtllm.operator.api.FailureReason.LAUNCH_FAILED;
import static dev.trtllm.operator.api.FailureReason.MOUNT_NOT_FOUND;
import static dev.trtllm.operator.api.FailureReason.NETWORK_UNAVAILABLE;
import static dev.trtllm.operator.api.FailureReason.PYXIS_MISSING;
import static dev.trtllm.operator.api.FailureReason.UNSUPPORTED_ARCHITECTURE;

import dev.trtllm.operator.api.FailureReason;
import dev.trtllm.operator.run.Hints;
import java.util.ArrayList;
import java.util.List;

/** The rules for what can go wrong in any job: Slurm, disks, containers, the network. */
public final class CommonRules {
  /** Slurm or the kernel ended the job, whatever else its log complains of in consequence. */
  public static final List<Rule> KILLED = SpaceRules.ALL;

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

  /** The program that runs after the pull may be refused by other servers in the same words. */
  private static final List<Rule> PULL =
      REGISTRY.stream()
          .map(rule -> rule.unless("^curl: |\\w(?:Error|Exception): |_DENIED"))
          .toList();

  public static final List<Rule> CONTAINER =
      List.of(
          rule(PYXIS_MISSING, "unrecognized option '--container-", "SPANK plugin \"pyxis\" option"),
          rule(PYXIS_MISSING, "Incompatible plugin version").shaped("pyxis|spank"),
          rule(IMAGE_NOT_FOUND, "[ERROR] No such file or directory:").unless("directory: ['\"]"),
          rule(IMAGE_NOT_FOUND, "could not open image", "failed to retrieve path for")
              .shaped("no such file"),
          rule(IMAGE_CORRUPT, "Invalid image format", "image format not recognized")
              .shaped("pyxis|\\[ERROR] Invalid|FATAL|\\.(?:sqsh|sif)"),
          rule(MOUNT_NOT_FOUND, "source path does not exist", "enroot-mount: failed to mount"),
          rule(MOUNT_NOT_FOUND, "mount source").shaped("doesn't exist"),
          rule(UNSUPPORTED_ARCHITECTURE, "could not run on the host"),
          hinted(
              UNSUPPORTED_ARCHITECTURE,
              "The file is for another CPU architecture, or is a script with no #! line, or is"
                  + " damaged. If it is part of the image, check container.image and"
                  + " container.cpuArchitecture.",
              "Exec format error"),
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
          Rule.of(
              LAUNCH_FAILED,
              "srun could not bind the tasks to the job's CPUs. Pass --cpu-bind=none to srun, or"
                  + " set SLURM_CPU_BIND=none in env.",
              "Unable to satisfy cpu bind request",
              "CPU binding outside of job step allocation"),
          Rule.of(
                  LAUNCH_FAILED,
                  "srun takes options from the SLURM_ variables that the line names. Unset one of"
                      + " them before srun.",
                  "are mutually exclusive",
                  "set by two different environment variables")
              .shaped("srun: .*SLURM_"),
          Rule.of(
                  LAUNCH_FAILED,
                  "srun asked for what the job does not have. Make its options fit the job's nodes,"
                      + " tasks, CPUs, memory and GPUs, or ask for more in %s.",
                  "Unable to create step")
              .shaped("More processors|Memory|[Rr]equested node|generic resource|gres"),
          Rule.of(
              LAUNCH_FAILED,
              "Slurm refused a step of srun, for the reason at the end of that line.",
              "Unable to create step"));

  private static final List<Rule> UNREACHABLE =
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
                  "returned error: 50")
              .unless("sccache|distcc|\\.sock\\b"));

  public static final List<Rule> NETWORK = concat(CertificateRules.ALL, UNREACHABLE);

  static final List<Rule> IMPORT =
      concat(
          KILLED,
          REGISTRY,
          NETWORK,
          List.of(rule(IMAGE_IMPORT_FAILED, "command not found", "[ERROR]", "FATAL", "enroot-")));

  private CommonRules() {}

  /** For a job that starts a container: Docker pulls on the node. */
  public static List<Rule> starting(boolean pulls) {
    return pulls ? concat(PULL, CertificateRules.ALL, CONTAINER) : CONTAINER;
  }

  @SafeVarargs
  public static List<Rule> concat(List<Rule>... lists) {
    List<Rule> all = new ArrayList<>();
    for (List<Rule> rules : lists) {
      all.addAll(rules);
    }
    return List.copyOf(all);
  }

  /** A rule that ignores case, with a hint of its own. */
  static Rule hinted(FailureReason reason, String hint, String... signs) {
    return Rule.of(reason, hint, signs).anyCase();
  }

  /** A rule with the usual hint for its reason. */
  public static Rule rule(FailureReason reason, String... signs) {
    return Rule.of(reason, Hints.of(reason), signs);
  }
}
