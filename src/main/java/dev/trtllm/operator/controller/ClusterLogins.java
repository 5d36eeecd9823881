package dev.trtllm.operator.controller;

import static java.util.Objects.requireNonNullElse;

import dev.trtllm.operator.api.LoginStatus;
import dev.trtllm.operator.api.SlurmCluster;
import dev.trtllm.operator.api.SlurmClusterStatus;
import dev.trtllm.operator.kube.LoginAnswers;
import dev.trtllm.operator.kube.Secrets;
import dev.trtllm.operator.site.LoginRequest;
import dev.trtllm.operator.site.SiteProblem;
import dev.trtllm.operator.site.Sites;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import java.net.HttpURLConnection;
import java.time.InstantSource;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Starts a login with a person when a SlurmCluster's annotation asks for one, and one at a time.
 */
final class ClusterLogins {
  private final ReconcilerServices shared;
  private final Map<Sites.Key, ClusterLogin> logins = new ConcurrentHashMap<>();

  ClusterLogins(ReconcilerServices shared) {
    this.shared = shared;
  }

  /**
   * Moves the cluster's login on, and returns what the status should say of it.
   *
   * @param objection why the cluster has no site, if it has none
   */
  @Nullable LoginStatus reconcile(
      SlurmCluster cluster,
      @Nullable SiteProblem objection,
      KubernetesClient client,
      Runnable wake) {
    Sites.Key key = ClusterKeys.of(cluster);
    ClusterLogin login = logins.get(key);
    LoginStatus status = login != null ? login.status() : inherited(cluster);
    String wanted = cluster.getMetadata().getAnnotations().get(SlurmCluster.LOGIN_REQUEST);
    boolean underWay = status != null && !status.phase().isFinal();
    boolean asked = wanted != null && (status == null || !wanted.equals(status.id()));
    if (!underWay && !asked) {
      return status;
    }
    String secretName = LoginAnswers.secretName(key.name());
    Map<String, String> secret;
    try {
      // Not through the cache, which would add a second to each answer.
      secret = Secrets.dataOf(client, key.namespace(), secretName).orElse(Map.of());
    } catch (KubernetesClientException e) {
      if (e.getCode() != HttpURLConnection.HTTP_FORBIDDEN || wanted == null) {
        throw e;
      }
      remove(key);
      return LoginStatus.failed(
          wanted, "The operator may not read Secret %s. Give it that right.".formatted(secretName));
    }
    if (login != null) {
      login.advance(secret, request -> start(key, request, objection));
      status = login.status();
    }
    if (wanted != null && asked && wanted.equals(secret.get(LoginAnswers.ID))) {
      // The Secret serves one login, so any earlier one has just been cancelled.
      int waiting =
          (int)
              shared.runs().on(key).stream()
                  .filter(run -> !run.statusOrNew().hasFinished())
                  .count();
      login = new ClusterLogin(wanted, waiting, InstantSource.system(), wake);
      logins.put(key, login);
      status = login.status();
    }
    return status;
  }

  void remove(Sites.Key key) {
    ClusterLogin login = logins.remove(key);
    if (login != null) {
      login.cancel("The login was cancelled.");
    }
  }

  private void start(Sites.Key key, LoginRequest request, @Nullable SiteProblem objection) {
    shared
        .sites()
        .find(key)
        .ifPresentOrElse(site -> site.logIn(request), () -> request.finished(objection));
  }

  /** What an earlier process began is not begun again, since that could send a second push. */
  private static @Nullable LoginStatus inherited(SlurmCluster cluster) {
    LoginStatus stored = requireNonNullElse(cluster.getStatus(), SlurmClusterStatus.NEW).login();
    return stored == null || stored.phase().isFinal()
        ? stored
        : LoginStatus.failed(stored.id(), "The operator was restarted during the login.");
  }
}
