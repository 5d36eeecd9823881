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
import dev.trtllm.operator.run.Hints;
import java.util.ArrayList;
import java.util.List;

/** The rules for what can go wrong in any job: Slurm, disks, containers, the network. */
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
                  ": Out Of Memory")
              .unless("CUDA|GPU")
              .as(Rule.Role.VERDICT),
          hinted(
                  FailureReason.SHARED_MEMORY_FULL,
                  "The node has run out of System V shared memory or semaphores, and no disk is"
                      + " full. Compare `ipcs` with `ipcs -l` there, and ask the site to clean up"
                      + " or raise the limit.",
                  "shmget",
                  "semget")
              .shaped("No space left|ENOSPC")
              .as(Rule.Role.CAUSE),
          rule(
                  FailureReason.SHARED_MEMORY_FULL,
                  "unable to write to file </torch_",
                  "insufficient shared memory",
                  "out of shared memory",
                  "unable to allocate shared memory",
                  "Error while creating shared memory segment",
                  "Please check that /dev/shm")
              .anyCase()
              .unless("Too many open files|Permission denied|No such file")
              .as(Rule.Role.CAUSE),
          rule(
                  FailureReason.SHARED_MEMORY_FULL,
                  "no space left",
                  "not enough space",
                  "not enough free space",
                  "insufficient space",
                  "failed to extend",
                  "exceeds")
              .anyCase()
              .shaped(
                  "/dev/shm|shared.?memory"
                      + " (?:segment|file|object)|shared_memory|shm_open|shm\\w{0,20}+\\.(?:cc|h)|SemLock|/psm_")
              .as(Rule.Role.CAUSE),
          rule(
                  DISK_FULL,
                  "No space left on device",
                  "Disk quota exceeded",
                  "no space left on device",
                  "disk quota exceeded")
              .unless("inotify|file watchers")
              .as(Rule.Role.CAUSE));

  /** Before the rules on the network, since tools go on to say that they could not connect. */
  static final List<Rule> CERTIFICATE =
      List.of(
          Rule.of(
                  FailureReason.CERTIFICATE_UNTRUSTED,
                  "The server's certificate, or one that signed it, is out of date. Update the CA"
                      + " bundle of the image or the environment, check the node's clock, or tell"
                      + " the server's owner.",
                  "certificate has expired",
                  "certificate is not yet valid")
              .anyCase()
              .as(Rule.Role.CAUSE),
          rule(
                  FailureReason.CERTIFICATE_UNTRUSTED,
                  "certificate verify failed",
                  "certificate verification failed",
                  "CERTIFICATE_VERIFY_FAILED",
                  "SSL certificate problem",
                  "unable to get local issuer certificate",
                  "certificate signed by unknown authority",
                  "failed to verify certificate",
                  "self signed certificate in",
                  "self-signed certificate in",
                  "unable to verify the first certificate",
                  "invalid peer certificate",
                  "SSL peer certificate or SSH remote key was not OK",
                  "Peer's Certificate issuer is not recognized",
                  "Peer certificate cannot be authenticated",
                  "certificate issuer has been marked as not trusted",
                  "error setting certificate",
                  "Problem with the SSL CA cert",
                  "PKIX path building failed",
                  "ERROR: cannot verify ",
                  "ERROR: The certificate of ",
                  "likely a certificate verification issue")
              .anyCase()
              .as(Rule.Role.CAUSE));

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
          rule(LAUNCH_FAILED, "Unable to create step"));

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
              "returned error: 50"));

  public static final List<Rule> NETWORK = concat(CERTIFICATE, UNREACHABLE);

  static final List<Rule> IMPORT =
      concat(
          KILLED,
          REGISTRY,
          NETWORK,
          List.of(rule(IMAGE_IMPORT_FAILED, "command not found", "[ERROR]", "FATAL", "enroot-")));

  private CommonRules() {}

  /** For a job that starts a container: Docker pulls on the node. */
  public static List<Rule> starting(boolean pulls) {
    return pulls ? concat(REGISTRY, CERTIFICATE, CONTAINER) : CONTAINER;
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
