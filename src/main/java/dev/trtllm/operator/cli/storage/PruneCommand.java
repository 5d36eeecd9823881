package dev.trtllm.operator.cli.storage;

import static java.util.stream.Collectors.toSet;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.trtllm.operator.api.Api;
import dev.trtllm.operator.api.Condition;
import dev.trtllm.operator.api.SlurmCluster;
import dev.trtllm.operator.api.SlurmClusterStatus;
import dev.trtllm.operator.cli.core.Backoff;
import dev.trtllm.operator.cli.core.Exit;
import dev.trtllm.operator.cli.core.KubeApi;
import dev.trtllm.operator.cli.core.LoginFlags;
import dev.trtllm.operator.cli.core.Problem;
import dev.trtllm.operator.cli.core.Session;
import dev.trtllm.operator.cli.core.Subcommand;
import dev.trtllm.operator.cli.core.Terminal;
import dev.trtllm.operator.cli.core.TextFormat;
import dev.trtllm.operator.remote.Storage;
import dev.trtllm.operator.remote.WorkDirException;
import dev.trtllm.operator.retention.Ages;
import dev.trtllm.operator.retention.Item;
import dev.trtllm.operator.retention.PruneRequest;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    description = "List the old runs and images in a cluster's workDir, and have them removed.",
    footer = {
      "",
      "The operator does the removing. It spares runs with the keep label, each",
      "channel's build, and whatever an unfinished run needs.",
      "",
      "Examples:",
      "  kubectl trtllm prune --older-than 30d",
      "  kubectl trtllm prune --older-than 12h --cluster hopper --yes"
    })
public final class PruneCommand implements Subcommand {
  @Option(
      names = "--older-than",
      paramLabel = "AGE",
      required = true,
      description = "Unused for this long, such as 30d. The units are d, h, m for minutes, and s.")
  private String olderThan = "";

  @Option(
      names = {"-y", "--yes"},
      description = "Do not ask.")
  private boolean yes;

  @Option(
      names = "--cluster",
      paramLabel = "CLUSTER",
      description = "The SlurmCluster. Default: default.")
  private String cluster = Api.DEFAULT_CLUSTER;

  @Mixin private LoginFlags login = new LoginFlags();

  @Override
  public Exit run(Session session) throws IOException, InterruptedException {
    Duration age =
        Ages.parse(olderThan)
            .orElseThrow(
                () ->
                    Problem.usage(
                        "--older-than '%s' must be a number of days, hours, minutes or seconds, such as 30d, 12h, 90m, 45s or 1d12h."
                            .formatted(olderThan)));
    return WorkDirView.open(session, cluster, login, view -> prune(view, age, session));
  }

  private Exit prune(WorkDirView view, Duration age, Session session)
      throws IOException, InterruptedException {
    Terminal terminal = session.terminal();
    Instant now = Instant.now();
    Ages ages = new Ages(age, age);
    Predicate<Item> old = item -> !item.lastUsed().plus(age).isAfter(now);
    List<Item> inspected =
        view.survey()
            .inspect(
                view.items().stream()
                    .filter(item -> ages.isDue(item, now))
                    .limit(PruneRequest.MOST_ITEMS)
                    .toList());
    List<Item> due = inspected.stream().filter(item -> ages.isDue(item, now)).toList();
    List<Item> spared =
        Stream.concat(view.items().stream(), inspected.stream())
            .filter(item -> item.keptBecause() != null && old.test(item))
            .toList();
    ItemTable.rows(spared, Map.of())
        .forEach(
            row ->
                terminal.tell("Keeping %s, because %s.".formatted(row.what(), row.keptBecause())));
    List<ItemTable.Row> rows = ItemTable.rows(due, sizes(view, due, terminal));
    if (rows.isEmpty()) {
      terminal.tell("Nothing that can be removed is older than " + olderThan + ".");
      Storage storage = view.survey().storage();
      if (storage.setAsideIn(view.listing()).isEmpty()
          && storage.givenUpIn(view.listing()).isEmpty()) {
        return Exit.OK;
      }
      terminal.tell("An earlier removal has not finished.");
      return request(
          new PruneRequest(UUID.randomUUID().toString(), age, Set.of()), List.of(), session);
    }
    terminal.print(ItemTable.of(rows, terminal));
    if (inspected.size() == PruneRequest.MOST_ITEMS) {
      terminal.tell("These are the oldest. Run the command again for the rest.");
    }
    String question =
        "Remove %s, which take %s, from %s?"
            .formatted(
                Item.count(due),
                TextFormat.bytes(rows.stream().mapToLong(ItemTable.Row::bytes).sum()),
                view.workDir());
    // Whoever may not prune learns so before the question.
    session
        .kube()
        .clusterResource(cluster)
        .dryRun()
        .patch(PatchContext.of(PatchType.JSON_MERGE), "{}");
    String answer = yes ? "yes" : terminal.ask(question + " [y/N] ");
    if (answer.isEmpty() && !terminal.canAsk()) {
      terminal.tell("");
      throw Problem.usage("Nothing was removed, as nobody answered. Pass --yes.");
    }
    if (!answer.matches("(?i)y|yes")) {
      terminal.tell("Nothing was removed.");
      return Exit.OK;
    }
    return request(
        new PruneRequest(
            UUID.randomUUID().toString(), age, due.stream().map(Item::id).collect(toSet())),
        due,
        session);
  }

  /** A disk that is too slow to measure can still be pruned. */
  private static Map<String, Long> sizes(WorkDirView view, List<Item> items, Terminal terminal)
      throws IOException, InterruptedException {
    try {
      return view.survey()
          .storage()
          .measure(items.stream().flatMap(item -> item.paths().stream()).toList());
    } catch (WorkDirException e) {
      terminal.tell("The sizes could not be measured, and are shown as 0: " + e.getMessage() + ".");
      return Map.of();
    }
  }

  private Exit request(PruneRequest request, List<Item> listed, Session session)
      throws InterruptedException {
    KubeApi kube = session.kube();
    Terminal terminal = session.terminal();
    annotate(kube, request.text());
    terminal.tell("Waiting for the operator. If you stop waiting, it still removes the files.");
    Instant hintAt = Instant.now().plus(Duration.ofSeconds(30));
    Backoff backoff = new Backoff(Duration.ofSeconds(3));
    for (String told = ""; ; backoff.pause()) {
      SlurmCluster latest = kube.cluster(cluster);
      SlurmClusterStatus.Removal done = latest.statusOrNew().removal();
      boolean stands =
          request
              .text()
              .equals(latest.getMetadata().getAnnotations().get(SlurmCluster.PRUNE_REQUEST));
      if (done != null && request.id().equals(done.request())) {
        if (stands) {
          annotate(kube, null);
        }
        return report(done, listed, terminal);
      }
      if (!stands) {
        throw new Problem(
            Exit.FAILED,
            "This prune was withdrawn, or another has replaced it. `kubectl trtllm du` shows what"
                + " is left.");
      }
      String trouble =
          Condition.find(latest.statusOrNew().conditions(), SlurmClusterStatus.READY)
              .filter(ready -> !ready.holds())
              .map(Condition::message)
              .orElse("");
      if (!trouble.isEmpty() && !trouble.equals(told)) {
        terminal.tell("SlurmCluster %s is not ready: %s".formatted(cluster, trouble));
      }
      told = trouble;
      if (Instant.now().isAfter(hintAt)) {
        hintAt = Instant.MAX;
        terminal.tell(
            "It deletes about 1,000 files a second. `kubectl trtllm doctor` says whether it is running. To spare what it has not begun on: kubectl annotate %s %s %s-%s"
                .formatted(
                    SlurmCluster.SHORT_NAME,
                    cluster,
                    SlurmCluster.PRUNE_REQUEST,
                    session.scope(kube.namespace())));
      }
    }
  }

  private static Exit report(
      SlurmClusterStatus.Removal done, List<Item> listed, Terminal terminal) {
    terminal.tell(done.message());
    if (done.problem() != null) {
      throw new Problem(
          Exit.FAILED,
          "Not all could be removed: %s. Fix that, and run the command again."
              .formatted(done.problem()));
    }
    if (done.message().startsWith("Removed")
        && !done.message().equals("Removed " + Item.count(listed) + ".")) {
      terminal.tell(
          "That differs from the list, because the operator checks each again. `kubectl trtllm du`"
              + " shows what is left.");
    }
    return Exit.OK;
  }

  private void annotate(KubeApi kube, @Nullable String request) {
    ObjectNode patch = JsonNodeFactory.instance.objectNode();
    patch.withObject("/metadata/annotations").put(SlurmCluster.PRUNE_REQUEST, request);
    kube.clusterResource(cluster).patch(PatchContext.of(PatchType.JSON_MERGE), patch.toString());
  }
}
