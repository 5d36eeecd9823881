package dev.trtllm.operator.cli.watch;

import dev.trtllm.operator.api.Run;
import dev.trtllm.operator.cli.core.Exit;
import dev.trtllm.operator.cli.core.OutputFormat;
import dev.trtllm.operator.cli.core.RunRef;
import dev.trtllm.operator.cli.core.Session;
import dev.trtllm.operator.cli.core.Subcommand;
import dev.trtllm.operator.cli.core.Terminal;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    description = "Show one run: its steps, result or diagnosis, and what to do next.",
    footer = {
      "",
      "Examples:",
      "  kubectl trtllm status blackwell",
      "  kubectl trtllm status job/sweep -o json"
    })
public final class StatusCommand implements Subcommand {
  @Parameters(paramLabel = RunRef.LABEL, description = RunRef.HELP)
  private String name = "";

  @Option(
      names = {"-o", "--output"},
      paramLabel = "FORMAT",
      description = OutputFormat.HELP)
  private @Nullable OutputFormat format;

  @Override
  public Exit run(Session session) {
    Run<?> run = session.kube().run(name);
    if (format == null) {
      StatusScreen.show(session, run, Terminal.Channel.OUT);
    } else {
      session.terminal().print(format.of(run));
    }
    return Exit.OK;
  }
}
