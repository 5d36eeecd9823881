package dev.trtllm.operator.cli.submit;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.trtllm.operator.api.Api;
import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.Run;
import dev.trtllm.operator.api.RunKind;
import dev.trtllm.operator.api.RunName;
import dev.trtllm.operator.api.SlurmCluster;
import dev.trtllm.operator.api.TrtllmBuild;
import dev.trtllm.operator.api.TrtllmBuildSpec;
import dev.trtllm.operator.cli.core.ApiProblems;
import dev.trtllm.operator.cli.core.BuildPreview;
import dev.trtllm.operator.cli.core.Exit;
import dev.trtllm.operator.cli.core.KubeApi;
import dev.trtllm.operator.cli.core.LoginFlags;
import dev.trtllm.operator.cli.core.Manifests;
import dev.trtllm.operator.cli.core.Problem;
import dev.trtllm.operator.cli.core.RunRef;
import dev.trtllm.operator.cli.core.Session;
import dev.trtllm.operator.cli.core.Terminal;
import dev.trtllm.operator.cli.files.LogFollower;
import dev.trtllm.operator.cli.files.LogPrinter;
import dev.trtllm.operator.cli.files.RunFiles;
import dev.trtllm.operator.cli.watch.FollowedRun;
import dev.trtllm.operator.cli.watch.StatusScreen;
import dev.trtllm.operator.run.LogSelection;
import dev.trtllm.operator.ssh.LoginException;
import dev.trtllm.operator.ssh.ShellException;
import io.fabric8.kubernetes.client.KubernetesClientException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Consumer;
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

  @Mixin final LocalSource local = new LocalSource();

  @Mixin final SpecFlags spec = new SpecFlags();

  @Mixin private LoginFlags login = new LoginFlags();

  /** A manifest that is ready to be created, with the Secret that has to come with it. */
  private record Order(KubeApi kube, ObjectNode manifest, Optional<PatchSecret> patch) {}

  Exit start(Session session, List<ObjectNode> manifests, AfterEdges edges)
      throws IOException, InterruptedException {
    checkFlags();
    if (name != null && manifests.size() > 1) {
      throw Problem.usage("--name names one run, and the file has " + manifests.size() + ".");
    }
    if (local.isGiven() && manifests.stream().noneMatch(Manifests::isBuild)) {
      throw Problem.usage("--local is the source of a build, and there is no build here.");
    }
    List<Order> orders = new ArrayList<>();
    for (ObjectNode manifest : manifests) {
      KubeApi kube = place(manifest, name, session);
      addEdges(manifest, kube, edges, session);
      spec.applyTo(manifest, local.isGiven());
      orders.add(order(kube, manifest, session));
    }
    return submit(session, orders, Pipelines.creationOrder(manifests), run -> {});
  }

  Exit start(Session session, JobAfterBuild pair, AfterEdges edges)
      throws IOException, InterruptedException {
    checkFlags();
    KubeApi kube = place(pair.build(), name == null ? null : name + "-build", session);
    addEdges(pair.build(), kube, edges, session);
    spec.applyTo(pair, local.isGiven());
    place(pair.job(), name, session);
    cluster(kube, pair.job().at("/spec/clusterName").asText(Api.DEFAULT_CLUSTER))
        .ifPresent(pair::defaultToOneGpu);
    Order build = order(kube, pair.build(), session);
    pair.shareCheckout();
    pair.warning().ifPresent(session.terminal()::tell);
    return submit(
        session,
        List.of(build, order(kube, pair.job(), session)),
        List.of(0, 1),
        run -> {
          if (run instanceof TrtllmBuild) {
            pair.link(run.getMetadata().getName());
          }
        });
  }

  boolean namesRun() {
    return name != null;
  }

  private void checkFlags() {
    if (follow && dryRun) {
      throw Problem.usage("--dry-run starts nothing to --follow. Pass one of them.");
    }
  }

  /**
   * Creates the runs.
   *
   * @param sequence the positions of the orders, in the order in which they are created
   * @param named hears of each run, in a trial and then for real, before the next is sent
   */
  private Exit submit(
      Session session, List<Order> orders, List<Integer> sequence, Consumer<Run<?>> named)
      throws IOException, InterruptedException {
    Terminal terminal = session.terminal();
    // All are tried first, so that a fault in one does not leave half a pipeline running.
    List<Run<?>> drafts = new ArrayList<>();
    Map<String, Map<String, String>> patches = new HashMap<>();
    for (Order order : orders) {
      Run<?> draft = create(order, true);
      Optional<SlurmCluster> cluster = cluster(order.kube(), draft.getSpec().cluster());
      if (!dryRun) {
        cluster
            .flatMap(found -> warning(draft, found))
            .ifPresent(warning -> terminal.tell("Warning: " + warning));
      }
      order.patch().ifPresent(patch -> patches.put(patch.name(), patch.text()));
      named.accept(draft);
      drafts.add(draft);
    }
    List<Exit> exits = new ArrayList<>();
    if (dryRun) {
      for (Run<?> draft : drafts) {
        exits.add(DryRun.of(session, draft, patches, login.config()));
      }
    } else {
      Map<Integer, Run<?>> runs = new TreeMap<>();
      for (int position : sequence) {
        Order order = orders.get(position);
        Run<?> run =
            order.patch().isEmpty()
                ? create(order, false)
                : order
                    .patch()
                    .get()
                    .createWith(order.kube(), () -> create(order, false), terminal::tell);
        named.accept(run);
        runs.put(position, announce(run, session));
      }
      if (follow) {
        exits.addAll(follow(List.copyOf(runs.values()), session));
      }
    }
    return Stream.of(Exit.FAILED, Exit.CANCELLED)
        .filter(exits::contains)
        .findFirst()
        .orElse(Exit.OK);
  }

  /** Names the run, and gives its namespace. */
  private static KubeApi place(ObjectNode manifest, @Nullable String name, Session session) {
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
    return new KubeApi(session.kube().client(), namespace);
  }

  private void addEdges(ObjectNode manifest, KubeApi kube, AfterEdges edges, Session session) {
    edges.apply(
        manifest,
        spec.after().stream().map(text -> parent(kube, text)).toList(),
        session.terminal()::tell);
  }

  private Order order(KubeApi kube, ObjectNode manifest, Session session)
      throws IOException, InterruptedException {
    return new Order(
        kube,
        manifest,
        local.isGiven() && Manifests.isBuild(manifest)
            ? local.applyTo(manifest, spec, session.terminal())
            : PatchSecret.copyFor(manifest, kube, session.terminal()::tell));
  }

  /** A run that is named with its kind need not exist yet. */
  private static RunName parent(KubeApi kube, String text) {
    RunRef parent = RunRef.parse(text);
    return parent.kinds().size() == 1
        ? new RunName(parent.kinds().get(0), parent.name())
        : kube.run(text).runName();
  }

  private static Run<?> create(Order order, boolean dryRun) {
    RunKind kind = Manifests.isBuild(order.manifest()) ? RunKind.TRTLLM_BUILD : RunKind.SLURM_JOB;
    return order.kube().create(order.manifest(), dryRun, KubeApi.type(kind));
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

  /** Runs on one cluster share a login, which may have cost a second factor. */
  private List<Exit> follow(List<Run<?>> runs, Session session)
      throws IOException, InterruptedException {
    Map<List<String>, RunFiles> logins = new HashMap<>();
    List<Exit> exits = new ArrayList<>();
    try {
      for (Run<?> run : runs) {
        RunFiles files =
            logins.computeIfAbsent(
                List.of(run.getMetadata().getNamespace(), run.getSpec().cluster()),
                cluster -> RunFiles.of(session, run, login, false, session.terminal()::tell));
        exits.add(follow(exits.isEmpty() ? run : session.kube().refresh(run), files, session));
      }
    } finally {
      for (RunFiles files : logins.values()) {
        files.close();
      }
    }
    return exits;
  }

  private Exit follow(Run<?> run, RunFiles files, Session session)
      throws IOException, InterruptedException {
    Terminal terminal = session.terminal();
    FollowedRun followed = new FollowedRun(session, run);
    try {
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
