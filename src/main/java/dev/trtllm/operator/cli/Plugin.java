package dev.trtllm.operator.cli;

import static java.util.Map.entry;
import static java.util.Objects.requireNonNullElse;

import dev.trtllm.operator.cli.connect.CapacityCommand;
import dev.trtllm.operator.cli.connect.ConnectCommand;
import dev.trtllm.operator.cli.connect.DoctorCommand;
import dev.trtllm.operator.cli.connect.LoginCommand;
import dev.trtllm.operator.cli.core.Exit;
import dev.trtllm.operator.cli.core.Problem;
import dev.trtllm.operator.cli.core.Session;
import dev.trtllm.operator.cli.core.Subcommand;
import dev.trtllm.operator.cli.core.Terminal;
import dev.trtllm.operator.cli.exec.ExecCommand;
import dev.trtllm.operator.cli.files.DownloadCommand;
import dev.trtllm.operator.cli.files.LogsCommand;
import dev.trtllm.operator.cli.storage.DuCommand;
import dev.trtllm.operator.cli.storage.PruneCommand;
import dev.trtllm.operator.cli.submit.ControlCommand;
import dev.trtllm.operator.cli.submit.RerunCommand;
import dev.trtllm.operator.cli.submit.RunCommand;
import dev.trtllm.operator.cli.watch.StatusCommand;
import dev.trtllm.operator.cli.watch.WatchCommand;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Help;
import picocli.CommandLine.Option;
import picocli.CommandLine.ScopeType;

/** {@code kubectl trtllm}. */
@Command(
    name = "kubectl trtllm",
    description = "Compile TensorRT-LLM and run jobs on Slurm, from Kubernetes.",
    footer = {
      "",
      "Examples:",
      "  kubectl trtllm connect alice@login.example.org",
      "  kubectl trtllm run --name first --source /shared/TensorRT-LLM --follow",
      "  kubectl trtllm download first -o dist",
      "",
      "Exit codes: 0 done, 1 failed, 2 bad input, 3 not found, 4 unreachable,",
      "5 not allowed, 6 the run was cancelled or skipped."
    })
public final class Plugin {
  private static final List<Map.Entry<String, Class<? extends Subcommand>>> COMMANDS =
      List.of(
          entry("connect", ConnectCommand.class),
          entry("login", LoginCommand.class),
          entry("run", RunCommand.class),
          entry("watch", WatchCommand.class),
          entry("status", StatusCommand.class),
          entry("logs", LogsCommand.class),
          entry("download", DownloadCommand.class),
          entry("exec", ExecCommand.class),
          entry("rerun", RerunCommand.class),
          entry("cancel", ControlCommand.Cancel.class),
          entry("hold", ControlCommand.Hold.class),
          entry("release", ControlCommand.Release.class),
          entry("du", DuCommand.class),
          entry("prune", PruneCommand.class),
          entry("capacity", CapacityCommand.class),
          entry("doctor", DoctorCommand.class));

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      scope = ScopeType.INHERIT,
      order = 103,
      description = "Show this help.")
  boolean help;

  @Option(names = "--version", versionHelp = true, order = 104, description = "Show the version.")
  boolean version;

  private Plugin() {}

  public static void main(String[] args) {
    // The libraries' logs are for the operator, and setting Logback up is slow.
    System.setProperty("slf4j.provider", "org.slf4j.helpers.NOP_FallbackServiceProvider");
    System.setProperty("slf4j.internal.verbosity", "ERROR");
    // picocli otherwise loads java.sql and java.time to offer converters for them.
    System.setProperty("picocli.converters.excludes", "java\\.sql\\..*,java\\.time\\..*");
    // Its search for Groovy would open every jar.
    System.setProperty("picocli.disable.closures", "true");
    int exit = run(Terminal.ofProcess(), List.of(args));
    stopHttpSelectors();
    System.exit(exit);
  }

  /** Java 17's HTTP client cannot be closed, and an exit waits 300 ms for its selector thread. */
  private static void stopHttpSelectors() {
    Thread.getAllStackTraces().keySet().stream()
        .filter(thread -> thread.getName().endsWith("-SelectorManager"))
        .forEach(Thread::interrupt);
  }

  static int run(Terminal terminal, List<String> args) {
    try (Session session = new Session(terminal)) {
      if (!args.isEmpty() && args.get(0).equals(Completion.COMMAND)) {
        terminal.print(
            Completion.of(parser(session, List.of()), session, args.subList(1, args.size())));
        return Exit.OK.code();
      }
      return execute(session, args);
    } catch (Exception e) {
      Problem problem = Problem.explain(e);
      terminal.out().flush();
      terminal.tell("error: " + problem.getMessage().strip().replaceAll("\\s*\n\\s*", " "));
      return problem.exit().code();
    }
  }

  private static int execute(Session session, List<String> args)
      throws IOException, InterruptedException {
    CommandLine parser = parser(session, args);
    Terminal terminal = session.terminal();
    List<CommandLine> parsed = parser.parseArgs(args.toArray(String[]::new)).asCommandLineList();
    CommandLine chosen = parsed.get(parsed.size() - 1);
    if (parser.isVersionHelpRequested()) {
      terminal.print(
          "kubectl-trtllm "
              + requireNonNullElse(
                  Plugin.class.getPackage().getImplementationVersion(), "(not packaged)"));
      return Exit.OK.code();
    }
    if (parsed.stream().noneMatch(CommandLine::isUsageHelpRequested)
        && chosen.getCommand() instanceof Subcommand command) {
      Exit exit = command.run(session);
      return command instanceof CommandLine.IExitCodeGenerator own
          ? own.getExitCode()
          : exit.code();
    }
    terminal.print(
        chosen
            .getUsageMessage(
                terminal.style(Terminal.Channel.OUT).fancy() ? Help.Ansi.ON : Help.Ansi.OFF)
            .stripTrailing());
    return Exit.OK.code();
  }

  static CommandLine parser(Session session, List<String> args) {
    CommandLine parser = withHelp(new Plugin()).addMixin("session", session);
    // Reading a command's annotations takes time, so only the one that is named is read.
    var named = COMMANDS.stream().filter(command -> args.indexOf(command.getKey()) == 0).toList();
    for (var command : named.isEmpty() ? COMMANDS : named) {
      parser.addSubcommand(command.getKey(), withHelp(command.getValue()));
    }
    return parser
        .setExpandAtFiles(false)
        .setCaseInsensitiveEnumValuesAllowed(true)
        .setOverwrittenOptionsAllowed(true);
  }

  /** The help lists flags as they are declared, with the shared ones, which have an order, last. */
  private static CommandLine withHelp(Object command) {
    CommandLine parser = new CommandLine(command);
    parser.getCommandSpec().usageMessage().sortOptions(false).abbreviateSynopsis(true);
    return parser.setUsageHelpLongOptionsMaxWidth(26);
  }
}
