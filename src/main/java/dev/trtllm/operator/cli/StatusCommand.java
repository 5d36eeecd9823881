package dev.trtllm.operator.cli;

import dev.trtllm.operator.api.Run;
import java.util.concurrent.Callable;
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
final class StatusCommand implements Callable<Exit> {
  @Parameters(paramLabel = RunRef.LABEL, description = RunRef.HELP)
  private String name = "";

  @Option(
      names = {"-o", "--output"},
      paramLabel = "FORMAT",
      description = Format.HELP)
  private @Nullable Format format;

  private final Session session;

  StatusCommand(Session session) {
    this.session = session;
  }

  @Override
  public Exit call() {
    Run<?> run = session.kube().run(name);
    if (format == null) {
      session.show(run, Terminal.Channel.OUT);
    } else {
      session.terminal().print(format.of(run));
    }
    return Exit.OK;
  }
}
