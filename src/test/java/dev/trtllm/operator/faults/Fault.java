package dev.trtllm.operator.faults;

import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;

/** The faults of the soak, and how often each is drawn. */
enum Fault {
  OPERATOR_KILLED(10),
  SSH_CUT_IN_SBATCH(5),
  SSH_CUT_IN_RELEASE(4),
  SSH_SILENCED(1),
  SSHD_DOWN(2),
  SLURMCTLD_DOWN(2),
  SLURMDBD_DOWN(2),
  APISERVER_DOWN(1),
  SBATCH_REPLY_LOST(5),
  SBATCH_SUBMITS_LATE(5),
  SBATCH_HANGS(2),
  SQUEUE_FAILS(3),
  DISK_FULL(3),
  PURGED_UNSEEN(3),
  NODE_FAILS(3),
  PREEMPTED(3),
  SCANCELLED(3),
  HELD(3),
  REQUEUED(3),
  CANCELLED(3),
  DELETED(3),
  SECRET_DELETED(2),
  SOURCE_HANGS(2),
  LOG_UNREADABLE(2),
  SBATCH_KEEPS_FAILING(2);

  private final int weight;

  Fault(int weight) {
    this.weight = weight;
  }

  /** Whether it lasts, and must be the trouble of one run only. */
  boolean isOfOneRun() {
    return this == SOURCE_HANGS || this == LOG_UNREADABLE || this == SBATCH_KEEPS_FAILING;
  }

  static Fault draw(Random random, boolean mayKill) {
    List<Fault> urn =
        Stream.of(values())
            .filter(fault -> mayKill || fault != OPERATOR_KILLED)
            .flatMap(fault -> Collections.nCopies(fault.weight, fault).stream())
            .toList();
    return urn.get(random.nextInt(urn.size()));
  }
}
