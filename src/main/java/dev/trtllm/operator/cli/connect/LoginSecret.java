package dev.trtllm.operator.cli.connect;

import dev.trtllm.operator.api.SlurmCluster;
import dev.trtllm.operator.cli.core.Exit;
import dev.trtllm.operator.cli.core.KubeApi;
import dev.trtllm.operator.cli.core.Problem;
import dev.trtllm.operator.kube.ClusterSettings;
import dev.trtllm.operator.ssh.Credentials;
import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.api.model.SecretBuilder;
import io.fabric8.kubernetes.client.dsl.Resource;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A Secret in which {@code connect} keeps a login. */
record LoginSecret(KubeApi kube, String name) {
  private static final String MANAGED_BY = "app.kubernetes.io/managed-by";
  private static final String PLUGIN = "kubectl-trtllm";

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
