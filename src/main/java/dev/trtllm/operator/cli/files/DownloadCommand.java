package dev.trtllm.operator.cli.files;

import static java.util.Objects.requireNonNullElse;

import dev.trtllm.operator.api.Phase;
import dev.trtllm.operator.api.Run;
import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.api.SlurmJob;
import dev.trtllm.operator.cli.core.Exit;
import dev.trtllm.operator.cli.core.LoginFlags;
import dev.trtllm.operator.cli.core.Problem;
import dev.trtllm.operator.cli.core.RunRef;
import dev.trtllm.operator.cli.core.Session;
import dev.trtllm.operator.cli.core.Subcommand;
import dev.trtllm.operator.cli.core.Terminal;
import dev.trtllm.operator.cli.core.TextFormat;
import dev.trtllm.operator.ssh.LoginException;
import dev.trtllm.operator.ssh.ShellException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    description = "Fetch a build's wheel, check its SHA-256, and print its path.",
    footer = {
      "",
      "An interrupted download goes on where it stopped.",
      "",
      "Examples:",
      "  kubectl trtllm download blackwell -o dist",
      "  pip install \"$(kubectl trtllm download blackwell)\""
    })
public final class DownloadCommand implements Subcommand {
  @Parameters(paramLabel = RunRef.LABEL, description = "The build.")
  private String name = "";

  @Option(
      names = {"-o", "--output"},
      paramLabel = "DIR",
      description = "Where to put it. Default: the current directory.")
  private Path directory = Path.of(".");

  @Option(names = "--overwrite", description = "Replace a different file of the same name.")
  private boolean overwrite;

  @Mixin private LoginFlags login = new LoginFlags();

  @Override
  public Exit run(Session session) throws IOException, InterruptedException {
    Terminal terminal = session.terminal();
    Run<?> run = session.kube().run(name.contains("/") ? name : "build/" + name);
    WheelDownload download = downloadOf(run);
    TransferBar bar = new TransferBar(terminal, download.size());
    try (RemoteFiles files = new RemoteFiles(session, run, login, bar::remark)) {
      if (download.isDone()) {
        terminal.tell("Already there, with the right SHA-256.");
      } else if (Files.exists(download.target()) && !overwrite) {
        throw new Problem(
            Exit.FAILED,
            download.target()
                + " exists and is another file. Pass --overwrite, or choose a directory with -o.");
      } else {
        Files.createDirectories(directory);
        download.run(files, bar);
        terminal.tell("Fetched " + TextFormat.bytes(download.size()) + "; the SHA-256 matches.");
      }
    } catch (ShellException | LoginException e) {
      throw e;
    } catch (IOException e) {
      throw new Problem(
          Exit.FAILED,
          "Cannot write to %s: %s. Fix that, or choose another directory with -o."
              .formatted(directory, Problem.why(e)));
    }
    terminal.print(download.target().toString());
    return Exit.OK;
  }

  private WheelDownload downloadOf(Run<?> run) {
    RunStatus status = run.statusOrNew();
    RunStatus.Result result = status.result();
    if (result == null
        || result.wheel() == null
        || result.sha256() == null
        || result.sizeBytes() == null) {
      String why =
          run instanceof SlurmJob
              ? "only builds make one"
              : status.phase() == Phase.SUCCEEDED
                  ? "it was built with skipWheel"
                  : "it is " + requireNonNullElse(status.phase(), Phase.PENDING);
      throw new Problem(
          Exit.NOT_FOUND,
          "%1$s has no wheel: %2$s. See `kubectl trtllm status %1$s`."
              .formatted(RunRef.of(run), why));
    }
    // A job wrote these, and they are about to name a file on this machine.
    String file = result.wheel().substring(result.wheel().lastIndexOf('/') + 1);
    if (!file.matches("\\w[\\w.+!-]*\\.whl") || !result.sha256().matches("[0-9a-f]{64}")) {
      throw new Problem(
          Exit.FAILED,
          "The result of %s does not describe a wheel. See it with `kubectl trtllm status -o yaml`."
              .formatted(RunRef.of(run)));
    }
    return new WheelDownload(
        result.wheel(), result.sha256(), result.sizeBytes(), directory.resolve(file));
  }
}
