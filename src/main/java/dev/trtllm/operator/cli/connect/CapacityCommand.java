package dev.trtllm.operator.cli.connect;

import dev.trtllm.operator.api.Api;
import dev.trtllm.operator.cli.core.Exit;
import dev.trtllm.operator.cli.core.LoginFlags;
import dev.trtllm.operator.cli.core.Logins;
import dev.trtllm.operator.cli.core.OutputFormat;
import dev.trtllm.operator.cli.core.Session;
import dev.trtllm.operator.cli.core.Subcommand;
import dev.trtllm.operator.cli.core.Terminal;
import dev.trtllm.operator.slurm.ClusterLoad;
import java.io.IOException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    description = "Show the free GPUs and CPUs, the waiting jobs, and the account's limits.",
    footer = {
      "",
      "Examples:",
      "  kubectl trtllm capacity",
      "  kubectl trtllm capacity --cluster hopper -o json"
    })
public final class CapacityCommand implements Subcommand {
  @Option(
      names = "--cluster",
      paramLabel = "CLUSTER",
      description = "The SlurmCluster. Default: default.")
  private String cluster = Api.DEFAULT_CLUSTER;

  @Option(
      names = {"-o", "--output"},
      paramLabel = "FORMAT",
      description = OutputFormat.HELP)
  private @Nullable OutputFormat format;

  @Mixin private LoginFlags login = new LoginFlags();

  @Override
  public Exit run(Session session) throws IOException, InterruptedException {
    Terminal terminal = session.terminal();
    // The limits that matter are those of the account that runs the jobs, whoever logs in here.
    String user = session.kube().cluster(cluster).getSpec().ssh().user();
    try (Logins.Line line = Logins.forRunning(session.kube(), cluster, login, terminal).open()) {
      ClusterLoad capacity = Logins.slurm(line.shell()).capacity(user);
      terminal.print(
          format != null
              ? format.of(capacity)
              : CapacityScreen.of(
                  capacity,
                  terminal.style(Terminal.Channel.OUT),
                  terminal.size(Terminal.Channel.OUT).columns()));
    }
    return Exit.OK;
  }
}
