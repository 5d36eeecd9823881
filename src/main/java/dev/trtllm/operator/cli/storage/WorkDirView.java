package dev.trtllm.operator.cli.storage;

import static java.util.Objects.requireNonNullElse;

import dev.trtllm.operator.api.InheritedSettings;
import dev.trtllm.operator.api.SlurmCluster;
import dev.trtllm.operator.attempt.WorkDirListing;
import dev.trtllm.operator.cli.core.Exit;
import dev.trtllm.operator.cli.core.KubeApi;
import dev.trtllm.operator.cli.core.LoginFlags;
import dev.trtllm.operator.cli.core.Logins;
import dev.trtllm.operator.cli.core.Problem;
import dev.trtllm.operator.cli.core.Session;
import dev.trtllm.operator.cli.core.TextFormat;
import dev.trtllm.operator.remote.Storage;
import dev.trtllm.operator.remote.WorkDirException;
import dev.trtllm.operator.removal.Survey;
import dev.trtllm.operator.retention.Item;
import dev.trtllm.operator.retention.Items;
import dev.trtllm.operator.retention.Needs;
import java.io.IOException;
import java.time.Instant;
import java.util.List;

/** A SlurmCluster's workDir as the caller's login shows it, with what its namespace needs of it. */
record WorkDirView(SlurmCluster cluster, Survey survey, WorkDirListing listing, List<Item> items) {
  /** What both commands do with a view, while its login lasts. */
  interface Use {
    Exit of(WorkDirView view) throws IOException, InterruptedException;
  }

  static Exit open(Session session, String name, LoginFlags login, Use use)
      throws IOException, InterruptedException {
    KubeApi kube = session.kube();
    SlurmCluster cluster = kube.cluster(name);
    String workDir = InheritedSettings.from(cluster.getSpec()).workDir();
    try (Logins.Line line = Logins.forRunning(kube, name, login, session.terminal()).open()) {
      Storage storage = new Storage(line.shell(), workDir, kube.namespace(), name);
      WorkDirListing listing = storage.list(cluster.getSpec().ssh().user());
      Needs needs =
          new Needs(
              cluster,
              kube.client()
                  .resources(SlurmCluster.class)
                  .inNamespace(kube.namespace())
                  .list()
                  .getItems(),
              kube.runs());
      listing
          .links()
          .forEach(
              link ->
                  session
                      .terminal()
                      .tell(
                          "%s/%s is a link, so what is in it is left out."
                              .formatted(workDir, link)));
      Survey survey =
          new Survey(
              storage,
              Logins.slurm(line.shell()),
              requireNonNullElse(cluster.statusOrNew().clusterName(), ""));
      return use.of(
          new WorkDirView(cluster, survey, listing, Items.in(listing, needs, Instant.now())));
    } catch (WorkDirException e) {
      throw new Problem(
          Exit.FAILED,
          "Cannot read %s on the cluster: %s. `kubectl trtllm doctor%s` may say why."
              .formatted(workDir, e.getMessage(), TextFormat.clusterFlag(name)));
    }
  }

  String workDir() {
    return InheritedSettings.from(cluster.getSpec()).workDir();
  }
}
