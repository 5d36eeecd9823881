package dev.trtllm.operator.cli.connect;

import dev.trtllm.operator.api.SlurmCluster;
import dev.trtllm.operator.api.SlurmClusterStatus;
import dev.trtllm.operator.cli.core.Style;
import dev.trtllm.operator.cli.core.TextFormat;
import dev.trtllm.operator.cli.core.TextTable;
import dev.trtllm.operator.text.Printable;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** What a ready SlurmCluster offers. */
final class ClusterScreen {
  private ClusterScreen() {}

  static String of(SlurmCluster cluster, String scope, Style style, int width) {
    SlurmClusterStatus status = cluster.getStatus();
    String name = cluster.getMetadata().getName();
    TextTable table =
        new TextTable(List.of("PARTITION", "TIME LIMIT", "NODES", "CPU", "GPU TYPES"));
    for (SlurmClusterStatus.Partition partition : status.partitions()) {
      table.add(
          Stream.of(
                  partition.name()
                      + (Boolean.TRUE.equals(partition.isDefault()) ? " (default)" : ""),
                  partition.timeLimit(),
                  partition.nodes(),
                  partition.cpuArchitecture(),
                  String.join(", ", partition.gpuTypes()))
              .map(TextTable.Cell::of)
              .toList());
    }
    List<String> lines = new ArrayList<>();
    lines.add(
        "SlurmCluster "
            + name
            + " is "
            + style.paint(Style.Tone.GOOD, "Ready")
            + ": Slurm "
            + status.slurmVersion()
            + " on "
            + status.clusterName());
    lines.add("");
    lines.addAll(table.lines(style, width));
    lines.add("");
    lines.add("Accounts  " + listed(status.accounts()));
    lines.add("QoS       " + listed(status.qos()));
    lines.add("workDir   " + cluster.getSpec().workDir());
    lines.add("");
    lines.add(
        "Next      kubectl trtllm run --source PATH --follow"
            + TextFormat.clusterFlag(name)
            + scope);
    return String.join("\n", lines);
  }

  private static String listed(List<String> names) {
    return names.isEmpty() ? "none listed" : Printable.of(String.join(", ", names));
  }
}
