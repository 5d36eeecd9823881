package dev.trtllm.operator.step;

import static dev.trtllm.operator.api.FailureReason.LOCKED_MEMORY_LIMIT;
import static dev.trtllm.operator.api.FailureReason.MPI_LAUNCH_FAILED;
import static dev.trtllm.operator.api.FailureReason.NCCL_TIMEOUT;
import static dev.trtllm.operator.api.FailureReason.PORT_IN_USE;
import static dev.trtllm.operator.step.CommonRules.hinted;
import static dev.trtllm.operator.step.CommonRules.rule;
import static dev.trtllm.operator.step.Rule.Role.CAUSE;
import static dev.trtllm.operator.step.Rule.Role.EFFECT;

import java.util.List;

/** The rules for how the ranks of a program start and reach each other. */
final class RankRules {
  static final List<Rule> LOCKED_MEMORY =
      List.of(
          rule(
                  LOCKED_MEMORY_LIMIT,
                  "ibv_reg_",
                  "ibv_create_",
                  "mlock",
                  "fi_mr_reg",
                  "register memory",
                  "memory registration",
                  "memory region",
                  "rdma")
              .anyCase()
              .shaped(
                  "Cannot allocate memory|ENOMEM|RC: -12\\b|errno\\W{1,3}12\\b|ibv_\\w{1,40}+"
                      + " failed\\s*+$")
              .unless("SemLock")
              .as(CAUSE),
          // MPI may go on over another network after these, so a later error says more.
          rule(LOCKED_MEMORY_LIMIT, "Cannot allocate memory")
              .shaped("\\b(?:CQ|QP|MR)\\b|mlx\\d_\\d|Error: {4}Cannot"),
          rule(LOCKED_MEMORY_LIMIT, "mmap of rcv").shaped("Resource temporarily unavailable"),
          rule(LOCKED_MEMORY_LIMIT, "locked memory", "memlock", "ulimit -l")
              .anyCase()
              .shaped("fail|error|exceed|too (?:low|small)|increas|insufficient|allocate some")
              .unless("cannot modify limit|(?:current|is|memlock)\\W{1,3}unlimited")
              .as(CAUSE));

  static final List<Rule> MPI =
      List.of(
          hinted(
                  MPI_LAUNCH_FAILED,
                  "MPI counts one slot for each of Slurm's tasks. Raise %s.tasksPerNode to the"
                      + " number of ranks, start fewer, or pass --oversubscribe to mpirun.",
                  "not enough slots available",
                  "All nodes which are allocated for this job are already filled")
              .as(CAUSE),
          hinted(
                  MPI_LAUNCH_FAILED,
                  "The container runs as root. Pass --allow-run-as-root to mpirun.",
                  "has detected an attempt to run as root")
              .as(CAUSE),
          hinted(
                  MPI_LAUNCH_FAILED,
                  "MPI could not start its helpers or further processes. Start all ranks with srun"
                      + " and an --mpi type that this MPI was built for, or use the site's own MPI"
                      + " module.",
                  "unable to reliably start one or more daemons",
                  "daemon has unexpectedly failed after launch",
                  "unable to run bstrap_proxy",
                  "error setting up the bootstrap proxies",
                  "Unable to start a daemon on the local node",
                  "MPI_ERR_SPAWN")
              .as(CAUSE),
          rule(
                  MPI_LAUNCH_FAILED,
                  "appears to have been direct launched",
                  "was not built with SLURM's PMI",
                  "plugin name for mpi/",
                  "invalid MPI type",
                  "cannot create mpi context",
                  "cannot find mpi plugin",
                  "PMI server not found",
                  "PMI_Init failed",
                  "PMI2_Init failed",
                  "PMIx_Init failed",
                  "PMI_Init returned",
                  "PMI2_Job_GetId returned",
                  "Unable to load PMI",
                  "singinit: execv failed")
              .anyCase()
              .as(CAUSE),
          Rule.of(
                  MPI_LAUNCH_FAILED,
                  "A rank lost touch with its launcher. Look for an earlier error of another rank."
                      + " If there is none, check that the launcher, its --mpi type and the program"
                      + " all belong to the same MPI.",
                  "PMI")
              .shaped("(?i)^(?=.*(?:fail|error|returned|abort|unable)).*?(?<![a-z])PMI[2IUx_ ]")
              .unless("(?i)PMIX_ERR_NO_PERM|gds_|finalize|PMI\\w{0,9}_Abort|mpi/pmix"),
          hinted(
              MPI_LAUNCH_FAILED,
              "MPI failed as it started, and the lines around this one usually say why. If they do"
                  + " not, check that the launcher, its --mpi type and the program all belong to"
                  + " the same MPI.",
              "error occurred in MPI_Init",
              "selected pml ob1, but peer",
              "selected pml ucx, but peer",
              "Fatal error in MPI_Init",
              "Fatal error in PMPI_Init",
              "Fatal error in internal_Init",
              "failed for some reason; your parallel"));

  static final List<Rule> RENDEZVOUS =
      List.of(
          rule(PORT_IN_USE, "address already in use", "EADDRINUSE", "port is already allocated")
              .anyCase()
              .unless("ipc://|\\bunix\\b|\\.sock\\b")
              .as(CAUSE),
          rule(PORT_IN_USE, "port")
              .anyCase()
              .shaped(
                  "\\bport\\b.{0,40}(?:(?:is|already) (?:in use|used|being"
                      + " used|taken|occupied|bound)|another process)|(?:find|no) (?:an?"
                      + " )?(?:empty|free|available) port"),
          rule(PORT_IN_USE, "server socket has failed to listen")
              .unless("Permission denied|not supported|Cannot assign"),
          rule(
                  NCCL_TIMEOUT,
                  "collective operation timeout",
                  "NCCL timeout",
                  "NCCL operations have failed or timed out",
                  "watchdog got stuck")
              .as(EFFECT));

  private RankRules() {}
}
