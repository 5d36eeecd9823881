package dev.trtllm.operator.cli.files;

import static java.util.Objects.requireNonNullElse;

import dev.trtllm.operator.api.Api;
import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.Phase;
import dev.trtllm.operator.api.Run;
import dev.trtllm.operator.api.RunKind;
import dev.trtllm.operator.api.RunName;
import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.api.SlurmJob;
import dev.trtllm.operator.api.StepName;
import dev.trtllm.operator.cli.core.Exit;
import dev.trtllm.operator.cli.core.LoginFlags;
import dev.trtllm.operator.cli.core.Problem;
import dev.trtllm.operator.cli.core.RunRef;
import dev.trtllm.operator.cli.core.Session;
import dev.trtllm.operator.cli.core.Subcommand;
import dev.trtllm.operator.cli.core.Terminal;
import dev.trtllm.operator.cli.core.TextFormat;
import dev.trtllm.operator.run.LogSelection;
import dev.trtllm.operator.slurmjob.WorkingDirectory;
import dev.trtllm.operator.ssh.LoginException;
import dev.trtllm.operator.ssh.ShellException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    description = "Fetch a build's wheel or a job's files, and print their paths.",
    footer = {
      "",
      "An interrupted download goes on where it stopped.",
      "",
      "Examples:",
      "  kubectl trtllm download blackwell -o dist",
      "  pip install \"$(kubectl trtllm download blackwell)\"",
      "  kubectl trtllm download --channel nightly --overwrite",
      "  kubectl trtllm download train results 'logs/*.out' -o run-7"
    })
public final class DownloadCommand implements Subcommand {
  @Parameters(
      index = "0",
      arity = "0..1",
      paramLabel = RunRef.LABEL,
      description = "The build or the job.")
  private String name = "";

  @Parameters(
      index = "1..*",
      paramLabel = "PATH",
      description = "A job's files, directories or quoted patterns, from its working directory.")
  private List<String> paths = new ArrayList<>();

  @Option(
      names = {"-o", "--output"},
      paramLabel = "DIR",
      description = "Where to put them. Default: the current directory.")
  private Path directory = Path.of(".");

  @Option(
      names = "--channel",
      paramLabel = "CHANNEL",
      description = "Fetch this channel's wheel, in place of a named build's.")
  private @Nullable String channel;

  @Option(
      names = "--cluster",
      paramLabel = "CLUSTER",
      description = "The channel's SlurmCluster. Default: default.")
  private @Nullable String cluster;

  @Option(names = "--overwrite", description = "Replace a different file of the same name.")
  private boolean overwrite;

  @Option(
      names = "--attempt",
      paramLabel = "N",
      description = "Which attempt of a job that has no workingDir. Default: the latest.")
  private @Nullable Integer attempt;

  @Mixin private SshOnlyFlag sshOnly = new SshOnlyFlag();
  @Mixin private LoginFlags login = new LoginFlags();

  @Override
  public Exit run(Session session) throws IOException, InterruptedException {
    if (name.isEmpty() == (channel == null) || (cluster != null && channel == null)) {
      throw Problem.usage(
          "Name either a run, or a channel with --channel and perhaps --cluster. See `kubectl"
              + " trtllm download --help`.");
    }
    try {
      return paths.isEmpty() ? fetchWheel(session) : fetchFiles(session);
    } catch (ShellException | LoginException e) {
      throw e;
    } catch (IOException e) {
      throw new Problem(
          Exit.FAILED,
          "Cannot write to %s: %s. Fix that, or choose another directory with -o."
              .formatted(directory, Problem.why(e)));
    }
  }

  /** The run of the kind that the arguments call for, or else the other, to say what is wrong. */
  private Run<?> find(Session session, RunKind kind) {
    RunRef ref = RunRef.parse(name);
    return Optional.of(kind)
        .filter(ref.kinds()::contains)
        .flatMap(any -> session.kube().find(new RunName(kind, ref.name())))
        .orElseGet(() -> session.kube().run(name));
  }

  private Exit fetchFiles(Session session) throws IOException, InterruptedException {
    Run<?> run = find(session, RunKind.SLURM_JOB);
    if (!(run instanceof SlurmJob slurmJob)) {
      throw Problem.usage(
          RunRef.of(run)
              + " is a build, and only a job has files to name. Leave the paths out to fetch its"
              + " wheel.");
    }
    JobStatus job =
        new LogSelection(StepName.RUN.toString(), attempt, null, false)
            .among(run.statusOrNew()).stream()
                .filter(started -> started.startTime() != null || started.exitCode() != null)
                .reduce((earlier, later) -> later)
                .orElseThrow(
                    () ->
                        new Problem(
                            Exit.NOT_FOUND,
                            "%2$s%1$s has not started, so it has no files. See `kubectl trtllm status %1$s`."
                                .formatted(
                                    RunRef.of(run),
                                    attempt == null ? "" : "Attempt " + attempt + " of ")));
    String source = WorkingDirectory.of(slurmJob.getSpec(), job);
    if (run.statusOrNew().filesRemovedTime() != null && source.startsWith(job.directory())) {
      throw new Problem(
          Exit.NOT_FOUND,
          run.statusOrNew().whyMissing("The job's working directory")
              + " Run it again with `kubectl trtllm rerun`.");
    }
    List<String> relative = paths.stream().map(path -> JobDownload.relative(path, source)).toList();
    try (RemoteFiles files = new RemoteFiles(session, run, login, session.terminal()::tell)) {
      return new JobDownload(files, source, directory, session.terminal()).run(relative, overwrite);
    }
  }

  private Exit fetchWheel(Session session) throws IOException, InterruptedException {
    Terminal terminal = session.terminal();
    Run<?> run =
        channel == null
            ? find(session, RunKind.TRTLLM_BUILD)
            : ChannelBuild.of(session, requireNonNullElse(cluster, Api.DEFAULT_CLUSTER), channel);
    RunStatus.Wheel wheel = wheelOf(run);
    WheelDownload download =
        new WheelDownload(
            wheel.path(), wheel.sha256(), wheel.size(), directory.resolve(wheel.name()));
    TransferBar bar = new TransferBar(terminal, download.size());
    try (RunFiles files = RunFiles.of(session, run, login, sshOnly.given, bar::remark)) {
      if (download.isDone()) {
        terminal.tell("Already there, with the right SHA-256.");
      } else if (Files.exists(download.target()) && !overwrite) {
        throw new Problem(
            Exit.FAILED,
            download.target()
                + " exists and is another file. Pass --overwrite, or choose a directory with -o.");
      } else {
        Supplier<Problem> gone =
            () ->
                new Problem(
                    Exit.NOT_FOUND,
                    session
                            .kube()
                            .refresh(run)
                            .statusOrNew()
                            .whyMissing("The wheel " + wheel.path())
                        + " Build it again with `kubectl trtllm rerun`.");
        if (run.statusOrNew().filesRemovedTime() != null) {
          throw gone.get();
        }
        Files.createDirectories(directory);
        download.run(offset -> files.open(run, wheel, offset).orElseThrow(gone), bar);
        terminal.tell("Fetched " + TextFormat.bytes(download.size()) + "; the SHA-256 matches.");
      }
    }
    terminal.print(download.target().toString());
    return Exit.OK;
  }

  private static RunStatus.Wheel wheelOf(Run<?> run) {
    RunStatus status = run.statusOrNew();
    RunStatus.Result result = status.result();
    if (result == null
        || result.wheel() == null
        || result.sha256() == null
        || result.sizeBytes() == null) {
      String why =
          run instanceof SlurmJob
              ? "only builds make one. To fetch a job's files, add their paths"
              : status.phase() == Phase.SUCCEEDED
                  ? "it was built with skipWheel"
                  : "it is " + requireNonNullElse(status.phase(), Phase.PENDING);
      throw new Problem(
          Exit.NOT_FOUND,
          "%1$s has no wheel: %2$s. See `kubectl trtllm status %1$s`."
              .formatted(RunRef.of(run), why));
    }
    return result
        .wheelFile()
        .orElseThrow(
            () ->
                new Problem(
                    Exit.FAILED,
                    "The result of %s does not describe a wheel. See it with `kubectl trtllm status -o yaml`."
                        .formatted(RunRef.of(run))));
  }
}
