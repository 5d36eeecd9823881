package dev.trtllm.operator.cli.connect;

import static java.util.stream.Collectors.joining;

import dev.trtllm.operator.api.SlurmCluster;
import dev.trtllm.operator.cli.core.Exit;
import dev.trtllm.operator.cli.core.KubeApi;
import dev.trtllm.operator.cli.core.Problem;
import dev.trtllm.operator.kube.ClusterSettings;
import dev.trtllm.operator.ssh.Credentials;
import dev.trtllm.operator.ssh.KnownHosts;
import dev.trtllm.operator.ssh.Login;
import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.api.model.SecretBuilder;
import io.fabric8.kubernetes.client.dsl.Resource;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A Secret in which {@code connect} keeps a login. */
record LoginSecret(KubeApi kube, String name) {
  static final String MANAGED_BY = "app.kubernetes.io/managed-by";
  static final String PLUGIN = "kubectl-trtllm";

  /** Where the key would go, for the user to confirm. Refuses a Secret that is someone else's. */
  String describe(@Nullable SlurmCluster cluster) {
    Secret existing = existing();
    boolean ours =
        existing == null
            || PLUGIN.equals(existing.getMetadata().getLabels().get(MANAGED_BY))
            || (cluster != null && cluster.getSpec().ssh().secretName().equals(name));
    if (!ours) {
      throw new Problem(
          Exit.FAILED,
          "Secret %s exists and serves something else. Choose another name with --cluster."
              .formatted(name));
    }
    return "Secret %s in namespace %s%s"
        .formatted(name, kube.namespace(), existing == null ? "" : ", replacing its keys");
  }

  /**
   * The login with what is stored about other hosts, such as the fallback hosts. Its own host is
   * trusted only with the keys that were just confirmed.
   */
  Login keepingOtherHosts(Login login, @Nullable SlurmCluster cluster) {
    // A cluster that was written by hand has their keys in a Secret of another name.
    String source =
        cluster == null || cluster.getSpec().ssh().fallbackHosts().isEmpty()
            ? name
            : cluster.getSpec().ssh().secretName();
    String stored =
        kube.secret(source).map(data -> data.get(ClusterSettings.KNOWN_HOSTS)).orElse("");
    String merged =
        Stream.concat(
                login.credentials().knownHosts().lines(),
                KnownHosts.without(stored, login).stream())
            .distinct()
            .collect(joining("\n", "", "\n"));
    return login.with(login.credentials().withKnownHosts(merged));
  }

  void store(Credentials credentials) {
    Secret existing = existing();
    Secret wanted =
        (existing == null ? new SecretBuilder() : new SecretBuilder(existing))
            .editOrNewMetadata()
            .withName(name)
            .addToLabels(MANAGED_BY, PLUGIN)
            .endMetadata()
            .withData(Map.<String, String>of())
            .withStringData(ClusterSettings.secretData(credentials))
            .build();
    Resource<Secret> replacement =
        kube.client().secrets().inNamespace(kube.namespace()).resource(wanted);
    if (existing == null) {
      replacement.create();
    } else {
      replacement.update();
    }
  }

  private @Nullable Secret existing() {
    return kube.client().secrets().inNamespace(kube.namespace()).withName(name).get();
  }
}
