package dev.trtllm.operator.cli.submit;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.trtllm.operator.api.Api;
import dev.trtllm.operator.api.Run;
import dev.trtllm.operator.api.TrtllmBuildSpec.Patch;
import dev.trtllm.operator.cli.core.ApiProblems;
import dev.trtllm.operator.cli.core.KubeApi;
import dev.trtllm.operator.cli.core.Problem;
import dev.trtllm.operator.cli.core.SpecEditor;
import dev.trtllm.operator.kube.Secrets;
import io.fabric8.kubernetes.api.model.OwnerReferenceBuilder;
import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.api.model.SecretBuilder;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.dsl.Resource;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** The Secret that holds one build's patch. The build owns it, so Kubernetes removes both. */
record PatchSecret(String name, Map<String, String> data) {
  private static final String TYPE = Api.GROUP + "/patch";

  /** Names a new one in the build's manifest. */
  static PatchSecret attach(ObjectNode build, byte[] patch) {
    return attach(build, Map.of(Patch.KEY, Base64.getEncoder().encodeToString(patch)));
  }

  /**
   * A copy for a build that names another build's Secret, which would otherwise go with that build.
   * A Secret that someone made by hand is theirs to keep.
   */
  static Optional<PatchSecret> copyFor(ObjectNode build, KubeApi kube, Consumer<String> remark) {
    String name = build.at("/spec/source/git/patch/secretName").asText();
    if (name.isEmpty()) {
      return Optional.empty();
    }
    Secret secret;
    try {
      secret = resource(kube, name).get();
    } catch (KubernetesClientException e) {
      if (!ApiProblems.isForbidden(e)) {
        throw e;
      }
      remark.accept(
          "Warning: you may not read Secret %s, so the patch cannot be copied. If an earlier build owns it, keep that build until this one has ended."
              .formatted(name));
      return Optional.empty();
    }
    if (secret == null) {
      remark.accept(
          "Warning: there is no Secret %s, so the build will wait for its patch. To send your checkout in its place, pass --local."
              .formatted(name));
    }
    return Optional.ofNullable(secret)
        .filter(found -> TYPE.equals(found.getType()))
        .map(
            found -> {
              remark.accept(
                  "It builds the patch that was sent before. To send your checkout as it is now,"
                      + " pass --local.");
              return attach(build, found.getData());
            });
  }

  /** As the operator would read it. */
  Map<String, String> text() {
    return Secrets.textOf(data);
  }

  /** The Secret comes first, because the operator looks for a missing one only now and then. */
  Run<?> createWith(KubeApi kube, Supplier<Run<?>> createBuild, Consumer<String> remark) {
    // Ctrl-C waits for this method, which leaves the Secret either owned or deleted.
    CompletableFuture<Boolean> settled = new CompletableFuture<>();
    Runtime.getRuntime().addShutdownHook(new Thread(settled::join));
    try {
      create(kube);
      Run<?> build;
      try {
        build = createBuild.get();
      } catch (RuntimeException e) {
        attempt(() -> resource(kube, name).delete(), kube, remark);
        throw e;
      }
      attempt(() -> giveTo(build, kube), kube, remark);
      return build;
    } finally {
      settled.complete(true);
    }
  }

  private void create(KubeApi kube) {
    Secret secret =
        new SecretBuilder()
            .withNewMetadata()
            .withName(name)
            .endMetadata()
            .withType(TYPE)
            .withImmutable(true)
            .withData(data)
            .build();
    kube.client().secrets().inNamespace(kube.namespace()).resource(secret).create();
  }

  private void giveTo(Run<?> build, KubeApi kube) {
    var owner =
        new OwnerReferenceBuilder()
            .withApiVersion(build.getApiVersion())
            .withKind(build.getKind())
            .withName(build.getMetadata().getName())
            .withUid(build.getMetadata().getUid())
            .build();
    // With the item, the client does not first read the Secret.
    kube.client()
        .secrets()
        .inNamespace(kube.namespace())
        .resource(new SecretBuilder().withNewMetadata().withName(name).endMetadata().build())
        .patch(
            PatchContext.of(PatchType.JSON_MERGE),
            kube.client()
                .getKubernetesSerialization()
                .asJson(Map.of("metadata", Map.of("ownerReferences", List.of(owner)))));
  }

  private void attempt(Runnable request, KubeApi kube, Consumer<String> remark) {
    try {
      request.run();
    } catch (KubernetesClientException e) {
      remark.accept(
          "Warning: Secret %s in namespace %s will stay until you delete it. %s"
              .formatted(name, kube.namespace(), Problem.explain(e).getMessage()));
    }
  }

  private static PatchSecret attach(ObjectNode build, Map<String, String> data) {
    String name = "patch-" + UUID.randomUUID().toString().substring(24);
    new SpecEditor(build.withObjectProperty("spec")).set("source.git.patch.secretName", name);
    return new PatchSecret(name, data);
  }

  private static Resource<Secret> resource(KubeApi kube, String name) {
    return kube.client().secrets().inNamespace(kube.namespace()).withName(name);
  }
}
