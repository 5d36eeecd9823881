package dev.trtllm.operator.cli.submit;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.trtllm.operator.cli.core.Exit;
import dev.trtllm.operator.cli.core.Manifests;
import dev.trtllm.operator.cli.core.Problem;
import dev.trtllm.operator.cli.core.Session;
import dev.trtllm.operator.cli.core.Subcommand;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    description = "Start a build, or a job from an sbatch script, and print its name.",
    footer = {
      "",
      "Examples:",
      "  kubectl trtllm run --source /shared/TensorRT-LLM --arch 90 --follow",
      "  kubectl trtllm run --git https://github.com/NVIDIA/TensorRT-LLM.git --gpus 0",
      "  kubectl trtllm run -f build.yaml --dry-run",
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

  @Mixin private RunSubmitter submitter = new RunSubmitter();

  @Override
  public Exit run(Session session) throws IOException, InterruptedException {
    List<ObjectNode> manifests = manifests(session);
    return submitter.start(session, manifests, AfterEdges.among(manifests));
  }

  private List<ObjectNode> manifests(Session session) throws IOException {
    if (script != null && (file != null || submitter.spec.namesSource())) {
      throw Problem.usage(
          "'%s' would be an sbatch script, which does not go with -f, --source or --git. To name the run, use --name."
              .formatted(script));
    }
    if (file != null) {
      return file.toString().equals("-")
          ? Manifests.parse(Manifests.read(session.terminal().in(), "The input"), "The input")
          : Manifests.parse(Manifests.read(file), file.toString());
    }
    if (script != null) {
      return List.of(Manifests.ofScript(script, arguments));
    }
    if (!submitter.spec.namesSource()) {
      throw Problem.usage(
          "Say what to run: --source PATH, --git URL, -f FILE or an sbatch script. See `kubectl"
              + " trtllm run --help`.");
    }
    return List.of(Manifests.ofBuild());
  }
}
