package dev.trtllm.operator.cli.connect;

import dev.trtllm.operator.cli.core.Style;
import dev.trtllm.operator.cli.core.TextFormat;
import dev.trtllm.operator.cli.core.TextTable;
import dev.trtllm.operator.slurm.AccountLimits;
import dev.trtllm.operator.slurm.ClusterLoad;
import dev.trtllm.operator.slurm.PartitionLoad;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A cluster's load and a user's limits, as two tables. */
final class CapacityScreen {
  private CapacityScreen() {}

  static String of(ClusterLoad capacity, Style style, int width) {
    TextTable table =
        new TextTable(
            List.of(
                "PARTITION",
                "MAX TIME",
                "IDLE NODES",
                "FREE CPUS",
                "FREE GPUS",
                "GPU TYPE",
                "WAITING"));
    for (PartitionLoad partition : capacity.partitions()) {
      List<String> cells =
          List.of(
              name(partition),
              partition.timeLimit(),
              count(partition.nodes()),
              count(partition.cpus()));
      String waiting = waiting(partition.waiting());
      if (partition.gpus().isEmpty()) {
        table.add(row(cells, "", "", waiting));
      }
      // Each further type of GPU has a line of its own.
      for (Map.Entry<String, PartitionLoad.Count> gpus : partition.gpus().entrySet()) {
        table.add(row(cells, count(gpus.getValue()), gpus.getKey(), waiting));
        cells = Collections.nCopies(cells.size(), "");
        waiting = "";
      }
    }
    List<String> lines = new ArrayList<>(table.lines(style, width));
    if (!capacity.limits().isEmpty()) {
      lines.add("");
      lines.addAll(limits(capacity.limits(), style, width));
    }
    for (String note : capacity.notes()) {
      lines.add("");
      lines.addAll(TextFormat.wrap(note, width));
    }
    return String.join("\n", lines);
  }

  private static List<String> limits(List<AccountLimits> all, Style style, int width) {
    TextTable table = new TextTable(List.of("LIMITS OF", "LIMIT"));
    for (AccountLimits limits : all) {
      List<String> values =
          limits.values().entrySet().stream()
              .map(limit -> limit.getKey() + " " + limit.getValue())
              .toList();
      String scope = limits.scope();
      for (String value : values.isEmpty() ? List.of("none") : values) {
        table.add(List.of(TextTable.Cell.of(scope), TextTable.Cell.of(value)));
        scope = "";
      }
    }
    return table.lines(style, width);
  }

  private static List<TextTable.Cell> row(List<String> first, String... rest) {
    return Stream.concat(first.stream(), Stream.of(rest)).map(TextTable.Cell::of).toList();
  }

  private static String name(PartitionLoad partition) {
    return partition.name()
        + (partition.isDefault() ? " (default)" : "")
        + (partition.state().equals("up") ? "" : " (" + partition.state() + ")");
  }

  private static String count(PartitionLoad.Count count) {
    return count.free() + "/" + count.total();
  }

  private static String waiting(PartitionLoad.@Nullable Waiting waiting) {
    if (waiting == null) {
      return "?";
    }
    return waiting.jobs()
        + (waiting.eligible() == waiting.jobs() ? "" : " (" + waiting.eligible() + " eligible)");
  }
}
