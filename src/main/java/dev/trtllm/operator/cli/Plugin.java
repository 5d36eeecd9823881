package dev.trtllm.operator.cli;

import static java.util.Objects.requireNonNullElse;

import dev.trtllm.operator.cli.connect.ConnectCommand;
import dev.trtllm.operator.cli.connect.DoctorCommand;
import dev.trtllm.operator.cli.core.Exit;
import dev.trtllm.operator.cli.core.Problem;
import dev.trtllm.operator.cli.core.Session;
import dev.trtllm.operator.cli.core.Terminal;
import dev.trtllm.operator.cli.files.DownloadCommand;
import dev.trtllm.operator.cli.files.LogsCommand;
import dev.trtllm.operator.cli.submit.ControlCommand;
import dev.trtllm.operator.cli.submit.RerunCommand;
import dev.trtllm.operator.cli.submit.RunCommand;
import dev.trtllm.operator.cli.watch.StatusCommand;
import dev.trtllm.operator.cli.watch.WatchCommand;
import java.util.List;
import java.util.concurrent.Callable;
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
  private static final List<String> COMMANDS =
      List.of(
          "connect",
          "run",
          "watch",
          "status",
          "logs",
          "download",
          "rerun",
          "cancel",
          "hold",
          "release",
          "doctor");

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
      return execute(parser(session, args), terminal, args).code();
    } catch (Exception e) {
      Problem problem = Problem.explain(e);
      terminal.out().flush();
      terminal.tell("error: " + problem.getMessage().strip().replaceAll("\\s*\n\\s*", " "));
      return problem.exit().code();
    }
  }

  private static Exit execute(CommandLine parser, Terminal terminal, List<String> args)
      throws Exception {
    List<CommandLine> parsed = parser.parseArgs(args.toArray(String[]::new)).asCommandLineList();
    CommandLine chosen = parsed.get(parsed.size() - 1);
    if (parser.isVersionHelpRequested()) {
      terminal.print(
          "kubectl-trtllm "
              + requireNonNullElse(
                  Plugin.class.getPackage().getImplementationVersion(), "(not packaged)"));
      return Exit.OK;
    }
    if (parsed.stream().noneMatch(CommandLine::isUsageHelpRequested)
        && chosen.getCommand() instanceof Callable<?> command) {
      return (Exit) command.call();
    }
    terminal.print(
        chosen
            .getUsageMessage(
                terminal.style(Terminal.Channel.OUT).fancy() ? Help.Ansi.ON : Help.Ansi.OFF)
            .stripTrailing());
    return Exit.OK;
  }

  static CommandLine parser(Session session, List<String> args) {
    CommandLine parser = new CommandLine(new Plugin()).addMixin("session", session);
    // Reading a command's annotations takes time, so only the one that is named is read.
    for (String name :
        !args.isEmpty() && COMMANDS.contains(args.get(0)) ? args.subList(0, 1) : COMMANDS) {
      CommandLine command = new CommandLine(command(name, session));
      command
          .getCommandSpec()
          .usageMessage()
          .sortOptions(false)
          .abbreviateSynopsis(true)
          .longOptionsMaxWidth(26);
      parser.addSubcommand(name, command);
    }
    parser
        .getCommandSpec()
        .usageMessage()
        .sortOptions(false)
        .abbreviateSynopsis(true)
        .longOptionsMaxWidth(26);
    return parser
        .setExpandAtFiles(false)
        .setCaseInsensitiveEnumValuesAllowed(true)
        .setOverwrittenOptionsAllowed(true);
  }

  private static Callable<Exit> command(String name, Session session) {
    return switch (name) {
      case "connect" -> new ConnectCommand(session);
      case "run" -> new RunCommand(session);
      case "watch" -> new WatchCommand(session);
      case "status" -> new StatusCommand(session);
      case "logs" -> new LogsCommand(session);
      case "download" -> new DownloadCommand(session);
      case "rerun" -> new RerunCommand(session);
      case "cancel" -> new ControlCommand.Cancel(session);
      case "hold" -> new ControlCommand.Hold(session);
      case "release" -> new ControlCommand.Release(session);
      case "doctor" -> new DoctorCommand(session);
      default -> throw new IllegalArgumentException(name);
    };
  }
}
