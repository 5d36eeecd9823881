package dev.trtllm.operator.cli.connect;

import dev.trtllm.operator.api.Api;
import dev.trtllm.operator.cli.core.Exit;
import dev.trtllm.operator.cli.core.Session;
import dev.trtllm.operator.cli.core.Subcommand;
import java.time.Duration;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    description = "Give a site its second factor or password, for the operator.",
    footer = {
      "",
      "The operator keeps that connection. Without a terminal, each line of standard",
      "input answers one prompt.",
      "",
      "Examples:",
      "  kubectl trtllm login",
      "  kubectl trtllm login --cluster hopper"
    })
public final class LoginCommand implements Subcommand {
  @Option(
      names = "--cluster",
      paramLabel = "CLUSTER",
      description = "The SlurmCluster. Default: default.")
  private String cluster = Api.DEFAULT_CLUSTER;

  @Option(
      names = "--timeout",
      paramLabel = "SECONDS",
      description = "How long to wait for the operator. Default: 60.")
  private int timeoutSeconds = 60;

  @Override
  public Exit run(Session session) throws InterruptedException {
    OperatorLogin.Result result =
        new OperatorLogin(
                session.kube(), session.terminal(), cluster, Duration.ofSeconds(timeoutSeconds))
            .run();
    int runs = result.waitingRuns();
    String remark =
        !result.asked()
            ? " The operator needed no answer."
            : runs == 0
                ? ""
                : runs == 1 ? " 1 run was waiting." : " " + runs + " runs were waiting.";
    session.terminal().print(cluster + " is Ready." + remark);
    return Exit.OK;
  }
}
