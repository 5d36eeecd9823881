package dev.trtllm.operator.slurm;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/**
 * What a cluster has free at one moment, and what its accounting lets a user have.
 *
 * @param notes what could not be found out
 */
public record ClusterLoad(
    List<PartitionLoad> partitions, List<AccountLimits> limits, List<String> notes) {
  /** Asks Slurm, and gives a command's output. */
  interface Source {
    String ask(List<String> words) throws IOException;
  }

  /** Only sinfo must answer, as sites hide or forbid the rest. */
  static ClusterLoad of(Source slurm, String user) throws IOException {
    String nodes = slurm.ask(List.of("sinfo", "--exact", "--Format=" + PartitionLoad.SINFO_FORMAT));
    List<String> notes = new ArrayList<>();
    List<List<String>> waiting = null;
    try {
      waiting =
          Table.rows(
              "squeue",
              slurm.ask(
                  List.of("squeue", "--states=PENDING", "--Format=" + PartitionLoad.SQUEUE_FORMAT)),
              3,
              "REASON");
    } catch (SlurmException e) {
      notes.add("The waiting jobs are unknown: " + e.getMessage());
    }
    List<PartitionLoad> partitions = PartitionLoad.parse(nodes, waiting);
    try {
      String config = slurm.ask(List.of("scontrol", "show", "config"));
      if (Pattern.compile("(?m)^PrivateData += .*jobs").matcher(config).find()) {
        notes.add("The site hides other users' jobs, so they are not counted as waiting.");
      }
      SlurmConfig cluster = SlurmConfig.of(config);
      if (cluster.accounting()) {
        return new ClusterLoad(
            partitions, AccountLimits.of(slurm, cluster.clusterName(), user), notes);
      }
      notes.add("The site has no accounting database, so accounts have no limits.");
    } catch (SlurmException e) {
      notes.add("The limits are unknown: " + e.getMessage());
    }
    return new ClusterLoad(partitions, List.of(), notes);
  }
}
