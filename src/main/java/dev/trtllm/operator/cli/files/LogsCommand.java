package dev.trtllm.operator.cli.files;

import dev.trtllm.operator.api.Run;
import dev.trtllm.operator.api.StepName;
import dev.trtllm.operator.cli.core.Exit;
import dev.trtllm.operator.cli.core.LoginFlags;
import dev.trtllm.operator.cli.core.Problem;
import dev.trtllm.operator.cli.core.RunRef;
import dev.trtllm.operator.cli.core.Session;
import dev.trtllm.operator.cli.core.Subcommand;
import dev.trtllm.operator.cli.core.Terminal;
import dev.trtllm.operator.cli.watch.FollowedRun;
import dev.trtllm.operator.run.LogSelection;
import java.io.IOException;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    description = "Print a run's log from the cluster. Waits for a pending job.",
    footer = {
      "",
      "Examples:",
      "  kubectl trtllm logs blackwell -f --tail 20",
      "  kubectl trtllm logs blackwell --step compile --attempt 1",
      "  kubectl trtllm logs sweep --index 7 --stderr"
    })
public final class LogsCommand implements Subcommand {
  private static final List<String> STEPS =
      Stream.of(StepName.values()).map(step -> step.toString().toLowerCase(Locale.ROOT)).toList();

  @Parameters(paramLabel = RunRef.LABEL, description = RunRef.HELP)
  private String name = "";

  @Option(
      names = {"-f", "--follow"},
      description = "Keep printing, through later steps and attempts.")
  private boolean follow;

  @Option(
      names = "--tail",
      paramLabel = "LINES",
      description = "Start with the last lines. Default: all.")
  private int tail = -1;

  @Option(
      names = "--step",
      paramLabel = "STEP",
      completionCandidates = Steps.class,
      description = "One of ${COMPLETION-CANDIDATES}. Default: the latest.")
  private @Nullable String step;

  @Option(
      names = "--attempt",
      paramLabel = "N",
      description = "Which attempt, from 1. Default: the latest.")
  private @Nullable Integer attempt;

  @Option(names = "--index", paramLabel = "N", description = "Which task of an array.")
  private @Nullable Integer index;

  @Option(names = "--stderr", description = "Standard error, where it has a file of its own.")
  private boolean stderr;

  @Mixin private SshOnlyFlag sshOnly = new SshOnlyFlag();
  @Mixin private LoginFlags login = new LoginFlags();

  /** The values of {@code --step}. */
  static final class Steps implements Iterable<String> {
    @Override
    public Iterator<String> iterator() {
      return STEPS.iterator();
    }
  }

  @Override
  public Exit run(Session session) throws IOException, InterruptedException {
    if (step != null && STEPS.stream().noneMatch(step::equalsIgnoreCase)) {
      throw Problem.usage("--step must be one of " + String.join(", ", STEPS) + ".");
    }
    if ((attempt != null && attempt < 1) || (index != null && index < 0)) {
      throw Problem.usage("--attempt counts from 1, and --index from 0.");
    }
    Run<?> run = session.kube().run(name);
    Terminal terminal = session.terminal();
    try (RunFiles files = RunFiles.of(session, run, login, sshOnly.given, terminal::tell)) {
      LogFollower logs =
          new LogFollower(
              new FollowedRun(session, run),
              new LogSelection(step, attempt, index, stderr),
              files,
              new LogPrinter(terminal.out(), terminal.isTerminal(Terminal.Channel.OUT)),
              terminal);
      Integer lines = tail < 0 ? null : tail;
      if (follow) {
        logs.follow(lines);
      } else {
        logs.show(lines);
      }
    }
    return Exit.OK;
  }
}
