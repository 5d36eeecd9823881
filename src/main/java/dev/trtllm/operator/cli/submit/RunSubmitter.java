package dev.trtllm.operator.cli.submit;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.Run;
import dev.trtllm.operator.api.RunKind;
import dev.trtllm.operator.api.RunName;
import dev.trtllm.operator.api.SlurmCluster;
import dev.trtllm.operator.api.TrtllmBuildSpec;
import dev.trtllm.operator.cli.core.ApiProblems;
import dev.trtllm.operator.cli.core.BuildPreview;
import dev.trtllm.operator.cli.core.Exit;
import dev.trtllm.operator.cli.core.KubeApi;
import dev.trtllm.operator.cli.core.LoginFlags;
import dev.trtllm.operator.cli.core.Problem;
import dev.trtllm.operator.cli.core.RunRef;
import dev.trtllm.operator.cli.core.Session;
import dev.trtllm.operator.cli.core.Terminal;
import dev.trtllm.operator.cli.files.LogFollower;
import dev.trtllm.operator.cli.files.LogPrinter;
import dev.trtllm.operator.cli.files.LogSelection;
import dev.trtllm.operator.cli.files.RemoteFiles;
import dev.trtllm.operator.cli.watch.FollowedRun;
import dev.trtllm.operator.cli.watch.StatusScreen;
import dev.trtllm.operator.ssh.LoginException;
import dev.trtllm.operator.ssh.ShellException;
import io.fabric8.kubernetes.client.KubernetesClientException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** What {@code run} and {@code rerun} share: the flags, and taking manifests to their end. */
final class RunSubmitter {
  @Option(
      names = "--name",
      paramLabel = "NEW_NAME",
      description = "The new run's name. Default: a generated one.")
  private @Nullable String name;

  @Option(names = "--follow", description = "Stream the logs, and exit with the run's result.")
  private boolean follow;

  @Option(
      names = "--dry-run",
      description = "Print the request, Slurm's verdict and the scripts. Submit nothing.")
  private boolean dryRun;

  @Mixin final SpecFlags spec = new SpecFlags();

  @Mixin private LoginFlags login = new LoginFlags();

  Exit start(Session session, List<ObjectNode> manifests, AfterEdges edges)
      throws IOException, InterruptedException {
    if (follow && dryRun) {
      throw Problem.usage("--dry-run starts nothing to --follow. Pass one of them.");
    }
    if (name != null && manifests.size() > 1) {
      throw Problem.usage("--name names one run, and the file has " + manifests.size() + ".");
    }
    KubeApi kube = session.kube();
    // All are tried first, so that a fault in one does not leave half a pipeline running.
    List<Run<?>> drafts = new ArrayList<>();
    for (ObjectNode manifest : manifests) {
      complete(manifest, session, edges);
      Run<?> draft = create(kube, manifest, true);
      Optional<SlurmCluster> cluster = cluster(kube.of(draft), draft.getSpec().cluster());
      if (!dryRun) {
        cluster
            .flatMap(found -> warning(draft, found))
            .ifPresent(warning -> session.terminal().tell("Warning: " + warning));
      }
      drafts.add(draft);
    }
    List<Exit> exits = new ArrayList<>();
    if (dryRun) {
      for (Run<?> draft : drafts) {
        exits.add(DryRun.of(session, draft, login.config()));
      }
    } else {
      List<Run<?>> runs =
          manifests.stream()
              .<Run<?>>map(manifest -> announce(create(kube, manifest, false), session))
              .toList();
      for (Run<?> run : follow ? runs : List.<Run<?>>of()) {
        exits.add(follow(run, session));
      }
    }
    return Stream.of(Exit.FAILED, Exit.CANCELLED)
        .filter(exits::contains)
        .findFirst()
        .orElse(Exit.OK);
  }

  private void complete(ObjectNode manifest, Session session, AfterEdges edges) {
    ObjectNode metadata = manifest.withObjectProperty("metadata");
    String namespace = metadata.path("namespace").asText(session.kube().namespace());
    if (session.namespaceFlag().filter(flag -> !flag.equals(namespace)).isPresent()) {
      throw Problem.usage(
          "The manifest is for namespace %s. Leave out --namespace, or make them agree."
              .formatted(namespace));
    }
    if (name != null) {
      metadata.put("name", name).remove("generateName");
    }
    KubeApi kube = new KubeApi(session.kube().client(), namespace);
    edges.apply(
        manifest,
        spec.after().stream().map(text -> parent(kube, text)).toList(),
        session.terminal()::tell);
    spec.applyTo(manifest);
  }

  /** A run that is named with its kind need not exist yet. */
  private static RunName parent(KubeApi kube, String text) {
    RunRef parent = RunRef.parse(text);
    return parent.kinds().size() == 1
        ? new RunName(parent.kinds().get(0), parent.name())
        : kube.run(text).runName();
  }

  private static Run<?> create(KubeApi kube, ObjectNode manifest, boolean dryRun) {
    return kube.create(
        manifest,
        dryRun,
        KubeApi.type(
            manifest.path("kind").asText().equals(RunKind.SLURM_JOB.toString())
                ? RunKind.SLURM_JOB
                : RunKind.TRTLLM_BUILD));
  }

  /** Refuses a misspelt name, for which the operator would wait. Empty if we may not read it. */
  private static Optional<SlurmCluster> cluster(KubeApi kube, String name) {
    try {
      return Optional.of(kube.cluster(name));
    } catch (KubernetesClientException e) {
      if (!ApiProblems.isForbidden(e)) {
        throw e;
      }
      return Optional.empty();
    }
  }

  private static Optional<String> warning(Run<?> run, SlurmCluster cluster) {
    return run.getSpec() instanceof TrtllmBuildSpec build && cluster.getStatus() != null
        ? BuildPreview.of(build, cluster.getSpec(), cluster.getStatus())
            .map(JobStatus.Request::warning)
        : Optional.empty();
  }

  private Run<?> announce(Run<?> run, Session session) {
    if (follow) {
      session.terminal().tell("Created " + RunRef.of(run) + ". Ctrl-C leaves it running.");
    } else {
      session.terminal().print(RunRef.of(run));
    }
    return run;
  }

  private Exit follow(Run<?> run, Session session) throws IOException, InterruptedException {
    Terminal terminal = session.terminal();
    FollowedRun followed = new FollowedRun(session, run);
    try (RemoteFiles files = new RemoteFiles(session, run, login, terminal::tell)) {
      new LogFollower(
              followed,
              LogSelection.ANY,
              files,
              new LogPrinter(terminal.out(), terminal.isTerminal(Terminal.Channel.OUT)),
              terminal)
          .followFrom(0, null);
    } catch (Problem | LoginException | ShellException | KubernetesClientException e) {
      // The result does not depend on the log, so it is still worth waiting for.
      terminal.tell("Following without the log. " + Problem.explain(e).getMessage());
    }
    followed.awaitEnd();
    terminal.tell("");
    StatusScreen.show(session, followed.run(), Terminal.Channel.ERR);
    return Exit.of(followed.status());
  }
}
