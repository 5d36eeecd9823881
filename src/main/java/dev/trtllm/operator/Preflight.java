package dev.trtllm.operator;

import dev.trtllm.operator.api.Api;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.ListOptions;
import io.fabric8.kubernetes.api.model.ListOptionsBuilder;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import java.net.HttpURLConnection;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Asks the API server what the watches will, so that a wrong install gets a plain answer. */
final class Preflight {
  private static final Logger LOG = LoggerFactory.getLogger(Preflight.class);

  private static final ListOptions ONE = new ListOptionsBuilder().withLimit(1L).build();

  private final KubernetesClient client;

  Preflight(KubernetesClient client) {
    this.client = client;
  }

  /**
   * Those of the wanted namespaces that we may watch; none stands for all. A deleted namespace
   * takes our Role with it, and must not stop the builds of the others.
   */
  Set<String> watchable(Set<String> wanted) {
    if (wanted.isEmpty()) {
      Optional<String> refusal = refusal(null);
      if (refusal.isPresent()) {
        throw new CannotStart(
            refusal.get() + ". Bind the chart's ClusterRole, or name some with --namespaces.");
      }
      return wanted;
    }
    Set<String> allowed = new TreeSet<>();
    for (String namespace : wanted) {
      refusal(namespace)
          .ifPresentOrElse(
              refusal ->
                  LOG.error(
                      "Not watching namespace {}: {}. If it was deleted, take it off the list."
                          + " Otherwise restore the Role with helm upgrade, and restart the"
                          + " operator.",
                      namespace,
                      refusal),
              () -> allowed.add(namespace));
    }
    if (allowed.isEmpty()) {
      throw new CannotStart("None of the namespaces " + wanted + " may be watched.");
    }
    return allowed;
  }

  private Optional<String> refusal(@Nullable String namespace) {
    for (Class<? extends HasMetadata> kind : Api.KINDS) {
      try {
        if (namespace == null) {
          client.resources(kind).inAnyNamespace().list(ONE);
        } else {
          client.resources(kind).inNamespace(namespace).list(ONE);
        }
      } catch (KubernetesClientException e) {
        if (e.getCode() == HttpURLConnection.HTTP_FORBIDDEN) {
          return Optional.of(
              "This account may not list %s in %s"
                  .formatted(
                      HasMetadata.getPlural(kind), namespace == null ? "all namespaces" : "it"));
        }
        throw new CannotStart(explain(e, kind));
      }
    }
    return Optional.empty();
  }

  private String explain(KubernetesClientException e, Class<? extends HasMetadata> kind) {
    return switch (e.getCode()) {
      case HttpURLConnection.HTTP_NOT_FOUND ->
          "The API server does not know %s. Run `kubectl apply --server-side -f crds/`."
              .formatted(HasMetadata.getKind(kind));
      case HttpURLConnection.HTTP_UNAUTHORIZED ->
          "The API server at %s rejects our credentials. Renew those in the kubeconfig."
              .formatted(client.getMasterUrl());
      default ->
          "The API server at %s does not answer (%s). Check KUBECONFIG and the network."
              .formatted(client.getMasterUrl(), e.getCause() == null ? e : e.getCause());
    };
  }
}
