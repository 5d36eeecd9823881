package dev.trtllm.operator.slurm;

import java.util.List;

/** Hears of each Slurm command that we ran, which is the load that we put on a cluster. */
@FunctionalInterface
public interface CommandListener {
  /** The commands that can be reported. */
  List<String> COMMANDS =
      List.of("sbatch", "squeue", "sacct", "scancel", "scontrol", "sinfo", "sacctmgr");

  void ran(String command, boolean succeeded);
}
