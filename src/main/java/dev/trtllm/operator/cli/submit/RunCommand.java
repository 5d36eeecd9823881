package dev.trtllm.operator.cli.submit;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.trtllm.operator.cli.core.Exit;
import dev.trtllm.operator.cli.core.Manifests;
import dev.trtllm.operator.cli.core.Problem;
import dev.trtllm.operator.cli.core.Session;
import dev.trtllm.operator.cli.core.Subcommand;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
    description = "Start a build, a job from an sbatch script, or both, and print their names.",
    footer = {
      "",
      "With --local or --install, a script, or a command after --, runs once the wheel",
      "is installed. The flags for Slurm, mounts and variables are then the job's.",
      "",
      "Examples:",
      "  kubectl trtllm run --local . --install --follow",
      "  kubectl trtllm run --local . --gpus 1 --follow -- pytest tests/unittest",
      "  kubectl trtllm run --source /shared/TensorRT-LLM --arch 90 --follow",
      "  kubectl trtllm run --git https://github.com/NVIDIA/TensorRT-LLM.git --gpus 0",
      "  kubectl trtllm run -f build.yaml --dry-run",
      "  kubectl trtllm run -f pipeline.yaml --fresh",
      "  kubectl trtllm run test.sbatch --after blackwell -- --quick"
    })
public final class RunCommand implements Subcommand {
  @Parameters(
      index = "0",
      arity = "0..1",
      paramLabel = "SCRIPT",
      description = "An sbatch script on this machine.")
  private @Nullable Path script;

  @Parameters(
      index = "1..*",
      paramLabel = "ARG",
      description = "Its arguments; put -- before any option.")
  private List<String> arguments = new ArrayList<>();

  @Option(
      names = {"-f", "--filename"},
      paramLabel = "FILE",
      description =
          "Builds and jobs in YAML, or - for standard input. The other flags change each of them.")
  private @Nullable Path file;

  @Option(
      names = "--fresh",
      description = "Give each run of the file a new name, and keep the after edges between them.")
  private boolean fresh;

  @Spec private @Nullable CommandSpec command;

  @Mixin private RunSubmitter submitter = new RunSubmitter();

  @Override
  public Exit run(Session session) throws IOException, InterruptedException {
    if (fresh && (file == null || submitter.namesRun())) {
      throw Problem.usage(
          "--fresh renames the runs of a file, so it needs -f, and does not go with --name.");
    }
    if (script != null && (submitter.local.isGiven() || submitter.spec.installs())) {
      return submitter.start(
          session,
          JobAfterBuild.installing(onlyBuild(session), job(script)),
          AfterEdges.among(List.of()));
    }
    List<ObjectNode> manifests = manifests(session);
    return submitter.start(session, manifests, AfterEdges.among(manifests));
  }

  private List<ObjectNode> manifests(Session session) throws IOException {
    if (script == null) {
      return fromFileOrFlags(session);
    }
    if (file != null || submitter.spec.namesSource()) {
      throw Problem.usage(
          "'%s' would be an sbatch script, which goes with -f, --source or --git only if you add --install. To name the run, use --name."
              .formatted(script));
    }
    return List.of(Manifests.ofScript(script, arguments));
  }

  private List<ObjectNode> fromFileOrFlags(Session session) throws IOException {
    if (file != null) {
      List<ObjectNode> manifests =
          file.toString().equals("-")
              ? Manifests.parse(Manifests.read(session.terminal().in(), "The input"), "The input")
              : Manifests.parse(Manifests.read(file), file.toString());
      Pipelines.checkTests(manifests, session.kube().namespace(), session.terminal()::tell);
      if (fresh) {
        Pipelines.rename(manifests, session.kube().namespace(), Pipelines.suffix(new Random()));
      }
      return manifests;
    }
    if (!submitter.spec.namesSource() && !submitter.local.isGiven()) {
      throw Problem.usage(
          "Say what to run: --local DIR, --source PATH, --git URL, -f FILE or an sbatch script. See"
              + " `kubectl trtllm run --help`.");
    }
    return List.of(Manifests.ofBuild());
  }

  private ObjectNode onlyBuild(Session session) throws IOException {
    List<ObjectNode> manifests = fromFileOrFlags(session);
    if (manifests.size() > 1 || !Manifests.isBuild(manifests.get(0))) {
      throw Problem.usage(
          "With a script or a command, %s must hold one TrtllmBuild and nothing else."
              .formatted(file));
    }
    return manifests.get(0);
  }

  /** The words are a command if all of them come after {@code --}. */
  private ObjectNode job(Path first) {
    List<String> words = requireNonNull(command).commandLine().getParseResult().originalArgs();
    List<String> last = words.subList(words.indexOf("--") + 1, words.size());
    if (words.contains("--") && last.size() > arguments.size()) {
      return Manifests.ofCommand(last);
    }
    if (!Files.exists(first)) {
      throw Problem.usage(
          "There is no sbatch script %1$s here. To run a command, put -- before it: -- %1$s"
              .formatted(first));
    }
    return Manifests.ofScript(first, arguments);
  }
}
