package dev.trtllm.operator.step;

import static dev.trtllm.operator.api.FailureReason.DISK_FULL;
import static dev.trtllm.operator.api.FailureReason.OUT_OF_MEMORY;
import static dev.trtllm.operator.api.FailureReason.SHARED_MEMORY_FULL;
import static dev.trtllm.operator.step.CommonRules.hinted;
import static dev.trtllm.operator.step.CommonRules.rule;
import static dev.trtllm.operator.step.Rule.Role.CAUSE;
import static dev.trtllm.operator.step.Rule.Role.VERDICT;

import java.util.List;

/** The rules for a job's memory, shared memory or disk running out. */
final class SpaceRules {

  static final List<Rule> ALL =
      List.of(
          rule(OUT_OF_MEMORY, "Exceeded job memory limit", "oom_kill event", "oom-kill event")
              .as(VERDICT),
          // Programs say the same of limits of their own.
          rule(OUT_OF_MEMORY, "exceeded memory limit", ": Out Of Memory")
              .shaped("srun: |slurmstepd|being killed|tasks? [\\d,-]++: Out")
              .as(VERDICT),
          hinted(
                  SHARED_MEMORY_FULL,
                  "The node has run out of System V shared memory or semaphores, and no disk is"
                      + " full. Compare `ipcs` with `ipcs -l` there, and ask the site to clean up"
                      + " or raise the limit.",
                  "shmget",
                  "semget")
              .shaped("No space left|ENOSPC")
              .as(CAUSE),
          // GPU kernels and databases have shared memory too, which is not /dev/shm.
          rule(
                  SHARED_MEMORY_FULL,
                  "unable to write to file </torch_",
                  "insufficient shared memory (shm)",
                  "workers are out of shared memory",
                  "unable to allocate shared memory(shm)",
                  "Error while creating shared memory segment",
                  "Please check that /dev/shm",
                  "exceeds /dev/shm")
              .anyCase()
              .unless("Too many open files|Permission denied|No such file|Read-only")
              .as(CAUSE),
          rule(
                  SHARED_MEMORY_FULL,
                  "no space left",
                  "not enough space",
                  "not enough free space",
                  "insufficient space",
                  "failed to extend")
              .anyCase()
              .shaped(
                  "/dev/shm|shared.?memory"
                      + " (?:segment|file|object)|shared_memory|share_memory|_share_f|shm_open|shm\\w{0,20}+\\.(?:cc|h)|SemLock|sem_open|/psm_|</torch_")
              .as(CAUSE),
          Rule.of(
                  DISK_FULL,
                  "The line does not say what is full. Check the space and quota of the program's"
                      + " output directory, of /dev/shm, and of the temporary directory, which the"
                      + " SlurmCluster's scratchDir can move.",
                  "28] No space left on device")
              .shaped("28] No space left on device\\s*+$")
              .unless("inotify")
              .as(CAUSE),
          // The kernel gives these errors when watches, keys or a network card's queues run out
          // too.
          rule(DISK_FULL, "No space left on device", "Disk quota exceeded")
              .anyCase()
              .unless(
                  "inotify|\\bwatch(?:ers?)?\\b|session key|keyring:"
                      + " |/sys/fs/cgroup|\\b(?:ibv|fi|cxil)_\\w++[ (:]|\\bOFI\\b")
              .as(CAUSE));

  private SpaceRules() {}
}
