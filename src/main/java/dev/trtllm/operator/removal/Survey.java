package dev.trtllm.operator.removal;

import dev.trtllm.operator.attempt.WorkDirListing;
import dev.trtllm.operator.remote.Storage;
import dev.trtllm.operator.retention.Item;
import dev.trtllm.operator.slurm.JobRow;
import dev.trtllm.operator.slurm.Slurm;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Finds what can be removed, for the operator and for the plugin's list alike.
 *
 * @param slurmName Slurm's own name for the cluster
 */
public record Survey(Storage storage, Slurm slurm, String slurmName) {
  /** Keeps a command line short, and each look at the disk brief. */
  public static final int BATCH = 500;

  /** The items as a closer look shows them, which can only make a run younger or needed. */
  public List<Item> inspect(List<Item> items) throws IOException, InterruptedException {
    List<String> names = items.stream().filter(Item::hasRunDirectory).map(Item::name).toList();
    if (names.isEmpty()) {
      return items;
    }
    // A run that was abandoned, or whose resource is gone, can still have a job.
    List<String> live =
        slurm.queue().stream().filter(row -> !row.hasEnded()).map(JobRow::command).toList();
    Map<String, WorkDirListing.Inspection> found = new HashMap<>();
    for (int first = 0; first < names.size(); first += BATCH) {
      found.putAll(
          storage.inspect(names.subList(first, Math.min(names.size(), first + BATCH)), live));
    }
    return items.stream()
        .map(
            item ->
                item.hasRunDirectory() ? item.inspected(found.get(item.name()), slurmName) : item)
        .toList();
  }
}
