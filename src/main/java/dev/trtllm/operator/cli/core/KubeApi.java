package dev.trtllm.operator.cli.core;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.trtllm.operator.api.Api;
import dev.trtllm.operator.api.Run;
import dev.trtllm.operator.api.RunKind;
import dev.trtllm.operator.api.RunName;
import dev.trtllm.operator.api.SlurmCluster;
import dev.trtllm.operator.api.SlurmJob;
import dev.trtllm.operator.api.TrtllmBuild;
import dev.trtllm.operator.kube.ClusterSettings;
import dev.trtllm.operator.kube.Secrets;
import dev.trtllm.operator.site.SiteSettings;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.NamedContext;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.dsl.FieldValidateable;
import io.fabric8.kubernetes.client.dsl.Resource;
import io.fabric8.kubernetes.client.dsl.base.ResourceDefinitionContext;
import io.fabric8.kubernetes.client.internal.KubeConfigUtils;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import java.io.IOException;
import java.nio.file.AccessMode;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The operator's resources in one namespace. */
public record KubeApi(KubernetesClient client, String namespace) {
  static KubeApi open(
      @Nullable Path kubeconfig, @Nullable String context, @Nullable String namespace) {
    Config config = config(kubeconfig, context);
    NamedContext current = config.getCurrentContext();
    // The client would fall back on another context, and so on another cluster.
    if (context != null && (current == null || !context.equals(current.getName()))) {
      throw Problem.usage(
          "The kubeconfig has no context %s. `kubectl config get-contexts` lists them."
              .formatted(context));
    }
    if (current == null
        && (kubeconfig != null || System.getenv("KUBERNETES_SERVICE_HOST") == null)) {
      throw Problem.usage(
          "No Kubernetes context is set. Set KUBECONFIG, or pass --kubeconfig or --context.");
    }
    // A repeated create could start a second run.
    config.setRequestRetryBackoffLimit(0);
    // A download costs both ends less without it.
    config.setHttp2Disable(true);
    return new KubeApi(
        new KubernetesClientBuilder().withConfig(config).build(),
        requireNonNullElse(namespace, requireNonNullElse(config.getNamespace(), "default")));
  }

  private static Config config(@Nullable Path kubeconfig, @Nullable String context) {
    try {
      if (kubeconfig == null) {
        return Config.autoConfigure(context);
      }
      kubeconfig.getFileSystem().provider().checkAccess(kubeconfig, AccessMode.READ);
      Config config = Config.empty();
      KubeConfigUtils.merge(
          config, context, KubeConfigUtils.parseConfig(kubeconfig.toAbsolutePath().toFile()));
      return config;
    } catch (IOException e) {
      throw Problem.usage("Cannot read the kubeconfig " + kubeconfig + ": " + Problem.why(e) + ".");
    } catch (RuntimeException e) {
      // The parser's words are left out, because they may quote a token.
      throw Problem.usage("The kubeconfig is not usable. `kubectl version` must work with it.");
    }
  }

  public static Class<? extends Run<?>> type(RunKind kind) {
    return kind == RunKind.TRTLLM_BUILD ? TrtllmBuild.class : SlurmJob.class;
  }

  public KubeApi of(Run<?> run) {
    return new KubeApi(client, run.getMetadata().getNamespace());
  }

  public Resource<? extends Run<?>> resource(RunName name) {
    return client.resources(type(name.kind())).inNamespace(namespace).withName(name.name());
  }

  public Optional<Run<?>> find(RunName name) {
    return Optional.ofNullable(resource(name).get());
  }

  /** Someone who may read only one kind can still name its runs without the kind. */
  public Run<?> run(String text) {
    RunRef ref = RunRef.parse(text);
    List<Run<?>> found = new ArrayList<>();
    KubernetesClientException forbidden = null;
    for (RunKind kind : ref.kinds()) {
      try {
        find(new RunName(kind, ref.name())).ifPresent(found::add);
      } catch (KubernetesClientException e) {
        if (!ApiProblems.isForbidden(e)) {
          throw e;
        }
        forbidden = e;
      }
    }
    if (found.size() > 1) {
      throw Problem.usage(
          "Both a build and a job are called %1$s. Write build/%1$s or job/%1$s."
              .formatted(ref.name()));
    }
    if (found.isEmpty()) {
      requireCrds();
      throw forbidden != null
          ? forbidden
          : new Problem(
              Exit.NOT_FOUND,
              "There is no run %s in namespace %s. `kubectl trtllm watch --once -A` lists them."
                  .formatted(text, namespace));
    }
    return found.get(0);
  }

  /** The run as it is now, or as it was if the API server is away for the moment. */
  public Run<?> refresh(Run<?> run) {
    try {
      return of(run)
          .find(run.runName())
          .filter(now -> now.getMetadata().getUid().equals(run.getMetadata().getUid()))
          .orElseThrow(() -> new Problem(Exit.NOT_FOUND, run.runName() + " was deleted."));
    } catch (KubernetesClientException e) {
      if (ApiProblems.passes(e)) {
        return run;
      }
      throw e;
    }
  }

  /** By discovery, which unlike the CRDs themselves anyone may read. */
  public void requireCrds() {
    var served = client.getApiResources(Api.GROUP + "/" + Api.VERSION);
    List<String> missing =
        Api.KINDS.stream()
            .map(HasMetadata::getKind)
            .filter(
                kind ->
                    served == null
                        || served.getResources().stream()
                            .noneMatch(resource -> resource.getKind().equals(kind)))
            .toList();
    if (!missing.isEmpty()) {
      throw new Problem(
          Exit.NOT_FOUND,
          "Kubernetes has no CRD for " + String.join(", ", missing) + ". " + ApiProblems.INSTALL);
    }
  }

  public List<Run<?>> runs() {
    return Stream.of(RunKind.values())
        .<Run<?>>flatMap(
            kind -> client.resources(type(kind)).inNamespace(namespace).list().getItems().stream())
        .toList();
  }

  /** Untyped, so that the API server sees a misspelt field and refuses it. */
  public Resource<GenericKubernetesResource> untyped(String kind, String name) {
    return client
        .genericKubernetesResources(definition(kind))
        .inNamespace(namespace)
        .withName(name);
  }

  public <T> T create(ObjectNode manifest, boolean dryRun, Class<T> type) {
    KubernetesSerialization serialization = client.getKubernetesSerialization();
    GenericKubernetesResource created =
        client
            .genericKubernetesResources(definition(manifest.path("kind").asText()))
            .inNamespace(manifest.path("metadata").path("namespace").asText(namespace))
            .resource(serialization.convertValue(manifest, GenericKubernetesResource.class))
            .dryRun(dryRun)
            .fieldValidation(FieldValidateable.Validation.STRICT)
            .create();
    return serialization.convertValue(created, type);
  }

  public Resource<SlurmCluster> clusterResource(String name) {
    return client.resources(SlurmCluster.class).inNamespace(namespace).withName(name);
  }

  public SlurmCluster cluster(String name) {
    Optional<SlurmCluster> cluster = Optional.ofNullable(clusterResource(name).get());
    if (cluster.isEmpty()) {
      requireCrds();
    }
    return cluster.orElseThrow(
        () ->
            new Problem(
                Exit.NOT_FOUND,
                "There is no SlurmCluster %s in namespace %s. Create it with `kubectl trtllm connect USER@HOST%s`."
                    .formatted(name, namespace, TextFormat.clusterFlag(name))));
  }

  public Optional<Map<String, String>> secret(String name) {
    return Secrets.dataOf(client, namespace, name);
  }

  /** The operator's own reading of a SlurmCluster and its Secrets. */
  public SiteSettings settings(SlurmCluster cluster) {
    try {
      return ClusterSettings.of(cluster, this::secret, Duration.ZERO);
    } catch (ClusterSettings.Unusable e) {
      throw new Problem(Exit.FAILED, e.trouble().message());
    }
  }

  private static ResourceDefinitionContext definition(String kind) {
    return new ResourceDefinitionContext.Builder()
        .withGroup(Api.GROUP)
        .withVersion(Api.VERSION)
        .withKind(kind)
        .withPlural(kind.toLowerCase(Locale.ROOT) + "s")
        .withNamespaced(true)
        .build();
  }
}
