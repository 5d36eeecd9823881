package dev.trtllm.operator.cli.exec;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.Run;
import dev.trtllm.operator.api.SlurmJob;
import dev.trtllm.operator.cli.core.Exit;
import dev.trtllm.operator.cli.core.LoginFlags;
import dev.trtllm.operator.cli.core.Logins;
import dev.trtllm.operator.cli.core.Problem;
import dev.trtllm.operator.cli.core.RunRef;
import dev.trtllm.operator.cli.core.Session;
import dev.trtllm.operator.cli.core.Subcommand;
import dev.trtllm.operator.cli.core.Terminal;
import dev.trtllm.operator.run.Input;
import dev.trtllm.operator.slurmjob.WorkingDirectory;
import dev.trtllm.operator.ssh.RemoteProcess;
import dev.trtllm.operator.ssh.StreamedScript;
import dev.trtllm.operator.text.Script;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.IExitCodeGenerator;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    description = "Run a command beside a running job, in its container if it has one.",
    customSynopsis = "kubectl trtllm exec [OPTIONS] NAME [-- COMMAND [ARG...]]",
    footer = {
      "",
      "The exit code is the command's.",
      "",
      "Examples:",
      "  kubectl trtllm exec train -- nvidia-smi",
      "  kubectl trtllm exec train -it --node gpu07",
      "  kubectl trtllm exec sweep --index 7 -- ls -l"
    })
public final class ExecCommand implements Subcommand, IExitCodeGenerator {

  private static final Script JOIN = Script.load(ExecCommand.class, "join-job.sh");

  /** It travels, encoded twice, in one of the 128 KiB words that Linux allows. */
  private static final int MAX_SCRIPT = 60 << 10;

  @Parameters(index = "0", paramLabel = RunRef.LABEL, description = RunRef.HELP)
  private String name = "";

  @Parameters(
      index = "1..*",
      paramLabel = "COMMAND",
      description =
          "A program and its arguments, after --. No shell reads them. Default with -it: bash.")
  private List<String> command = new ArrayList<>();

  @Option(
      names = {"-i", "--stdin"},
      description = "Pass standard input on.")
  private boolean stdin;

  @Option(
      names = {"-t", "--tty"},
      description = "Give the command a terminal. Implies -i.")
  private boolean tty;

  @Option(
      names = "--node",
      paramLabel = "NODE",
      description = "One of the job's nodes. Default: the first.")
  private @Nullable String node;

  @Option(names = "--index", paramLabel = "N", description = "The task of an array.")
  private @Nullable Integer index;

  @Option(names = "--no-container", description = "Run on the node, outside any container.")
  private boolean onNode;

  @Mixin private LoginFlags.WithoutShortNames login = new LoginFlags.WithoutShortNames();

  private int exitCode;

  @Override
  public Exit run(Session session) throws IOException, InterruptedException {
    Terminal terminal = session.terminal();
    if (command.isEmpty() && !stdin && !tty) {
      throw Problem.usage(
          "Give a command after --, such as `-- nvidia-smi`, or pass -it for a shell.");
    }
    Run<?> run = session.kube().run(name);
    JobStatus job = RunningJob.of(run, index);
    String step = step(run, job);
    if (Script.quote(step).getBytes(UTF_8).length > MAX_SCRIPT) {
      throw Problem.usage(
          "The command is too long, at over about 50 KiB. Send it to bash on standard input, with"
              + " -i.");
    }
    boolean onTerminal = tty && terminal.isTerminal(Terminal.Channel.IN);
    if (tty && !onTerminal) {
      terminal.tell("Standard input is not a terminal, so the command gets none either.");
    }
    try (Logins.Line line =
        Logins.forRunning(session.kube().of(run), run.getSpec().cluster(), login.flags(), terminal)
            .open()) {
      RunningJob running = RunningJob.find(line.shell(), job, index);
      StreamedScript script =
          new StreamedScript(running.start(step, node, onTerminal), "~" + UUID.randomUUID());
      Process process = line.starter().start(script, onTerminal ? pty(terminal) : null);
      try {
        exitCode = new Relay(terminal, process, script.mark()).run(stdin || tty, onTerminal);
      } finally {
        process.destroy();
      }
    }
    return Exit.OK;
  }

  @Override
  public int getExitCode() {
    return exitCode;
  }

  private String step(Run<?> run, JobStatus job) {
    boolean hasContainer = job.doesMainStep() && Input.IMAGE.find(job).isPresent();
    return JOIN.bind()
        .set("trtllm_directory", job.directory())
        .set(
            "trtllm_working_dir",
            run instanceof SlurmJob own && job.doesMainStep()
                ? WorkingDirectory.of(own.getSpec(), job)
                : job.directory())
        .set("trtllm_place", onNode ? "node" : hasContainer ? "container" : "either")
        .set("trtllm_command", command.isEmpty() ? List.of("bash") : command)
        .text();
  }

  private static RemoteProcess.Pty pty(Terminal terminal) {
    Terminal.Size size = terminal.size(Terminal.Channel.IN);
    return new RemoteProcess.Pty(
        terminal.environment().getOrDefault("TERM", "xterm"), size.rows(), size.columns());
  }
}
