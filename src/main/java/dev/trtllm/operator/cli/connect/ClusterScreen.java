package dev.trtllm.operator.cli.connect;

import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.SlurmCluster;
import dev.trtllm.operator.api.SlurmClusterStatus;
import dev.trtllm.operator.cli.core.Style;
import dev.trtllm.operator.cli.core.TextFormat;
import dev.trtllm.operator.cli.core.TextTable;
import dev.trtllm.operator.text.Printable;
import dev.trtllm.operator.text.Script;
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
        new TextTable(
            List.of(
                "PARTITION", "MAX TIME", "NODES", "ARCH", "CPUS", "MEMORY", "GPUS", "GPU TYPES"));
    for (SlurmClusterStatus.Partition partition : status.partitions()) {
      table.add(
          Stream.of(
                  partition.name()
                      + (Boolean.TRUE.equals(partition.isDefault()) ? " (default)" : ""),
                  partition.timeLimit(),
                  partition.nodes(),
                  partition.cpuArchitecture(),
                  partition.cpusPerNode(),
                  partition.memoryPerNode(),
                  partition.gpusPerNode(),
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
    lines.addAll(builds(cluster, scope, width));
    lines.add(
        "Next      kubectl trtllm run --source PATH --follow"
            + TextFormat.clusterFlag(name)
            + scope);
    return String.join("\n", lines);
  }

  private static List<String> builds(SlurmCluster cluster, String scope, int width) {
    CompileAdvice advice = new CompileAdvice(cluster.getSpec(), cluster.getStatus());
    JobStatus.Request request = advice.request().orElse(null);
    if (request == null) {
      return List.of();
    }
    List<String> lines =
        new ArrayList<>(
            TextFormat.wrap(
                "A build that sets no size asks for " + TextFormat.request(request), width));
    advice
        .suggestion()
        .ifPresent(
            suggestion -> {
              lines.add("");
              lines.addAll(
                  TextFormat.wrap(
                      "A compile needs no GPU, and partition %s has the same CPU architecture and no GPUs. To compile there, with %d CPUs:"
                          .formatted(suggestion.partition(), suggestion.cpus()),
                      width));
              String patch = "{\"spec\":{\"compile\":" + suggestion.compile() + "}}";
              lines.add(
                  "  kubectl patch %s %s --type merge -p %s%s"
                      .formatted(
                          SlurmCluster.SHORT_NAME,
                          cluster.getMetadata().getName(),
                          Printable.of(Script.quote(patch)),
                          scope));
            });
    lines.add("");
    return lines;
  }

  private static String listed(List<String> names) {
    return names.isEmpty() ? "none listed" : Printable.of(String.join(", ", names));
  }
}
