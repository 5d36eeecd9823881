package dev.trtllm.operator.cli.submit;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.trtllm.operator.api.Api;
import dev.trtllm.operator.api.Run;
import dev.trtllm.operator.api.RunKind;
import dev.trtllm.operator.api.RunName;
import dev.trtllm.operator.api.TrtllmBuild;
import dev.trtllm.operator.cli.core.Exit;
import dev.trtllm.operator.cli.core.KubeApi;
import dev.trtllm.operator.cli.core.Manifests;
import dev.trtllm.operator.cli.core.Problem;
import dev.trtllm.operator.cli.core.RunRef;
import dev.trtllm.operator.cli.core.Session;
import dev.trtllm.operator.cli.core.SpecEditor;
import dev.trtllm.operator.cli.core.Subcommand;
import dev.trtllm.operator.cli.core.Terminal;
import dev.trtllm.operator.cli.core.TextFormat;
import dev.trtllm.operator.cli.local.Checkout;
import dev.trtllm.operator.text.Printable;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    description = "Start a copy of a run, with changes, and print its name.",
    footer = {
      "",
      "The earlier run is left as it is. A job runs the script that is stored in it,",
      "unless you pass --script. With --local, a job's build is repeated too.",
      "",
      "Examples:",
      "  kubectl trtllm rerun pytest-x7k2p --local --follow",
      "  kubectl trtllm rerun blackwell --clean --follow",
      "  kubectl trtllm rerun sweep --failed --time 4h",
      "  kubectl trtllm rerun test --after blackwell --script test.sbatch"
    })
public final class RerunCommand implements Subcommand {
  @Parameters(paramLabel = RunRef.LABEL, description = RunRef.HELP)
  private String name = "";

  @Option(
      names = "--script",
      paramLabel = "FILE",
      description = "Run this sbatch script in place of the stored one.")
  private @Nullable Path script;

  @Option(names = "--failed", description = "Run only an array's failed tasks.")
  private boolean failed;

  @Mixin private RunSubmitter submitter = new RunSubmitter();

  @Override
  public Exit run(Session session) throws IOException, InterruptedException {
    KubeApi kube = session.kube();
    Run<?> run = kube.run(name);
    RunName earlier = run.runName();
    ObjectNode manifest = copyOf(earlier, kube);
    JsonNode spec = manifest.path("spec");
    if (run instanceof TrtllmBuild build && build.channel().isPresent()) {
      session
          .terminal()
          .tell(
              "The copy has no tests, so it is not offered to channel %s. To offer it, give it the label %s."
                  .formatted(build.channel().get(), Api.CHANNEL));
    }
    if (failed) {
      keepFailedTasks(run, manifest.withObjectProperty("spec"), session.terminal());
    }
    if (script != null) {
      if (!spec.has("script") && !spec.has("scriptPath")) {
        throw Problem.usage(
            "--script replaces a job's script, and %s has none. Start a new job with `kubectl trtllm run SCRIPT`."
                .formatted(earlier));
      }
      Manifests.setScript(manifest, script);
    } else if (submitter.spec.setsScript()) {
      manifest.withObject("/metadata/annotations").remove(Api.SCRIPT_FILE);
    } else if (!refreshScript(manifest, session.terminal())) {
      whichScript(manifest, earlier).ifPresent(session.terminal()::tell);
    }
    return submitter.local.isGiven() && !Manifests.isBuild(manifest)
        ? submitter.start(
            session,
            new JobAfterBuild(copyOf(buildOf(manifest, earlier, kube), kube), manifest),
            AfterEdges.ofRerun())
        : submitter.start(session, List.of(manifest), AfterEdges.ofRerun());
  }

  /** Untyped, so that fields of a newer operator are copied too. */
  private static ObjectNode copyOf(RunName run, KubeApi kube) {
    GenericKubernetesResource stored = kube.untyped(run.kind().toString(), run.name()).require();
    return Manifests.rerunOf(
        kube.client().getKubernetesSerialization().convertValue(stored, ObjectNode.class));
  }

  private static RunName buildOf(ObjectNode job, RunName name, KubeApi kube) {
    return JobAfterBuild.edge(job)
        .map(edge -> new RunName(RunKind.TRTLLM_BUILD, edge.path("name").asText()))
        .filter(build -> kube.find(build).isPresent())
        .orElseThrow(
            () ->
                Problem.usage(
                    "--local repeats the build that a job came after, and %s has none that still exists. Start both afresh with `kubectl trtllm run --local . SCRIPT` or `kubectl trtllm run --local . -- COMMAND`."
                        .formatted(name)));
  }

  /** A script that is part of the checkout is sent in any case, so it is safe to read. */
  private boolean refreshScript(ObjectNode manifest, Terminal terminal)
      throws IOException, InterruptedException {
    String file = manifest.at("/metadata/annotations").path(Api.SCRIPT_FILE).asText();
    if (!submitter.local.isGiven()
        || !manifest.path("spec").has("script")
        || textOf(file).isEmpty()) {
      return false;
    }
    try (Checkout checkout = submitter.local.open(terminal)) {
      if (!checkout.holds(Path.of(file))) {
        return false;
      }
    }
    Manifests.setScript(manifest, Path.of(file));
    terminal.tell("It runs " + file + " as it is now.");
    return true;
  }

  private void keepFailedTasks(Run<?> run, ObjectNode spec, Terminal terminal) {
    if (submitter.spec.setsIndices()) {
      throw Problem.usage("--failed and --array both choose the tasks. Pass one of them.");
    }
    String indices = FailedTasks.of(run.runName(), run.statusOrNew());
    new SpecEditor(spec).set("array.indices", indices);
    terminal.tell("It runs only these tasks: " + Printable.clip(indices, 200) + ".");
    FailedTasks.warnings(spec, run.statusOrNew()).forEach(terminal::tell);
  }

  /**
   * The annotated file is compared and never sent, because someone else may have written the
   * annotation, and it could name any of the caller's files.
   */
  static Optional<String> whichScript(ObjectNode manifest, RunName earlier) {
    JsonNode spec = manifest.path("spec");
    if (spec.has("scriptPath")) {
      return Optional.of(
          "It runs %s as that file is on the cluster when the job is submitted."
              .formatted(spec.path("scriptPath").asText()));
    }
    if (!spec.has("script")) {
      return Optional.empty();
    }
    String file = manifest.at("/metadata/annotations").path(Api.SCRIPT_FILE).asText();
    String stored = "It runs the script that is stored in " + earlier;
    return Optional.of(
        textOf(file)
            .map(
                text ->
                    text.equals(spec.path("script").asText())
                        ? "%s, which is the same as %s.".formatted(stored, file)
                        : "Warning: %s has changed. %s. To run the file as it is now, rerun with --script %s"
                            .formatted(file, stored, TextFormat.commandLine(List.of(file))))
            .orElse(stored + ". To run a file in its place, pass --script FILE."));
  }

  private static Optional<String> textOf(String file) {
    try {
      return Optional.of(Path.of(file)).filter(Files::isRegularFile).map(Manifests::read);
    } catch (InvalidPathException | Problem unreadable) {
      return Optional.empty();
    }
  }
}
