package dev.trtllm.operator.cli.connect;

import dev.trtllm.operator.api.LoginStatus;
import dev.trtllm.operator.api.SlurmCluster;
import dev.trtllm.operator.cli.core.Backoff;
import dev.trtllm.operator.cli.core.Exit;
import dev.trtllm.operator.cli.core.KubeApi;
import dev.trtllm.operator.cli.core.Problem;
import dev.trtllm.operator.kube.LoginAnswers;
import dev.trtllm.operator.ssh.Prompter;
import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.api.model.SecretBuilder;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.dsl.Resource;
import java.net.HttpURLConnection;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The Secret through which one login's answers travel. Only one person at a time can create it, and
 * its removal cancels a login that is still under way.
 */
final class AnswerSecret implements AutoCloseable {
  /** An operator takes a login up far sooner, so whoever made the Secret has gone. */
  private static final Duration ABANDONED = Duration.ofSeconds(10);

  private final KubeApi kube;
  private final Thread onInterrupt = new Thread(this::remove);
  private @Nullable Secret stored;

  private AnswerSecret(KubeApi kube) {
    this.kube = kube;
  }

  static AnswerSecret create(KubeApi kube, SlurmCluster cluster, String id)
      throws InterruptedException {
    AnswerSecret secret = new AnswerSecret(kube);
    Runtime.getRuntime().addShutdownHook(secret.onInterrupt);
    try {
      secret.claim(cluster, id);
      return secret;
    } catch (RuntimeException | InterruptedException e) {
      secret.close();
      throw e;
    }
  }

  /** Does nothing if the Secret is no longer ours, which the login's status then explains. */
  synchronized void send(String sealedAnswer) {
    if (stored != null) {
      Secret wanted =
          new SecretBuilder(stored).addToStringData(LoginAnswers.ANSWER, sealedAnswer).build();
      stored = unlessTaken(() -> resource(wanted).update());
    }
  }

  @Override
  public void close() {
    remove();
    Runtime.getRuntime().removeShutdownHook(onInterrupt);
  }

  private void claim(SlurmCluster cluster, String id) throws InterruptedException {
    String name = cluster.getMetadata().getName();
    Secret wanted =
        new SecretBuilder()
            .withNewMetadata()
            .withNamespace(kube.namespace())
            .withName(LoginAnswers.secretName(name))
            .addToLabels(LoginSecret.MANAGED_BY, LoginSecret.PLUGIN)
            .endMetadata()
            .addToStringData(LoginAnswers.ID, id)
            .build();
    wanted.addOwnerReference(cluster);
    Instant abandoned = Instant.now().plus(ABANDONED);
    Backoff backoff = new Backoff(Duration.ofSeconds(1));
    while (!store(wanted)) {
      Secret other = resource(wanted).get();
      if (other != null && (hasEnded(other, name) || Instant.now().isAfter(abandoned))) {
        delete(other);
        abandoned = Instant.now().plus(ABANDONED);
      }
      backoff.pause();
    }
  }

  private synchronized boolean store(Secret wanted) {
    try {
      stored = resource(wanted).create();
      return true;
    } catch (KubernetesClientException e) {
      if (e.getCode() != HttpURLConnection.HTTP_CONFLICT) {
        throw e;
      }
      return false;
    }
  }

  /** Refuses to go on while the other login is under way. */
  private boolean hasEnded(Secret other, String cluster) {
    if (!LoginSecret.PLUGIN.equals(other.getMetadata().getLabels().get(LoginSecret.MANAGED_BY))) {
      throw new Problem(
          Exit.FAILED,
          "Secret %s exists and serves something else, but login needs that name. Rename it."
              .formatted(other.getMetadata().getName()));
    }
    String id =
        new String(
            Base64.getDecoder().decode(other.getData().getOrDefault(LoginAnswers.ID, "")),
            StandardCharsets.UTF_8);
    Optional<LoginStatus> login = OperatorLogin.statusOf(kube.cluster(cluster), id);
    if (login.filter(status -> !status.phase().isFinal()).isPresent()) {
      throw new Problem(
          Exit.FAILED,
          "Someone else is logging in to SlurmCluster %s, and one login serves everyone. If they do not answer, theirs ends within %d seconds."
              .formatted(cluster, Prompter.PATIENCE.toSeconds()));
    }
    return login.isPresent();
  }

  private synchronized void remove() {
    Secret own = stored;
    stored = null;
    if (own != null) {
      delete(own);
    }
  }

  private void delete(Secret secret) {
    unlessTaken(
        () ->
            resource(secret)
                .lockResourceVersion(secret.getMetadata().getResourceVersion())
                .delete());
  }

  private static <T> @Nullable T unlessTaken(Supplier<T> write) {
    try {
      return write.get();
    } catch (KubernetesClientException e) {
      if (e.getCode() != HttpURLConnection.HTTP_CONFLICT
          && e.getCode() != HttpURLConnection.HTTP_NOT_FOUND) {
        throw e;
      }
      return null;
    }
  }

  private Resource<Secret> resource(Secret secret) {
    return kube.client().secrets().inNamespace(kube.namespace()).resource(secret);
  }
}
