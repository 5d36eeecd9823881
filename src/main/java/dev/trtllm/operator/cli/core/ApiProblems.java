package dev.trtllm.operator.cli.core;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.Status;
import io.fabric8.kubernetes.client.KubernetesClientException;
import java.net.ConnectException;
import java.net.HttpURLConnection;

/** Puts the API server's refusals into words that say what to do. */
public final class ApiProblems {
  static final String INSTALL = "Install the operator with `helm install`, as the README shows.";

  private ApiProblems() {}

  static Problem of(KubernetesClientException failure) {
    Status status = failure.getStatus();
    String said =
        status != null && status.getMessage() != null
            ? status.getMessage().strip()
            : rootCause(failure);
    return switch (failure.getCode()) {
      case 400, 422 ->
          Problem.usage(
              said.replaceFirst(
                  ", <nil>: Invalid value: \"?null\"?: some validation rules[^\\]]*", ""));
      case 401 ->
          new Problem(
              Exit.DENIED,
              "The API server does not accept your credentials. Log in again; `kubectl auth whoami`"
                  + " must work.");
      case 403 ->
          new Problem(
              Exit.DENIED, said + ". Check --namespace, or ask an administrator for that right.");
      case 404 ->
          new Problem(
              Exit.NOT_FOUND,
              said.contains("\" not found")
                  ? said + ". Check the name and --namespace."
                  : "This Kubernetes cluster does not have the operator's CRDs. " + INSTALL);
      case 409 ->
          new Problem(
              Exit.FAILED,
              said.endsWith("already exists")
                  ? said + ". Choose another --name, or use `kubectl trtllm rerun`."
                  : said);
      default ->
          new Problem(
              Exit.UNREACHABLE,
              "The API server did not answer (%s). Check --context; `kubectl version` must work."
                  .formatted(said));
    };
  }

  public static boolean isForbidden(KubernetesClientException failure) {
    return failure.getCode() == HttpURLConnection.HTTP_FORBIDDEN;
  }

  /** Whether asking again later could help. */
  static boolean passes(KubernetesClientException failure) {
    return failure.getCode() < 400 || failure.getCode() == 429 || failure.getCode() >= 500;
  }

  private static String rootCause(Throwable failure) {
    Throwable cause = failure.getCause();
    if (failure instanceof ConnectException) {
      return "no connection";
    }
    return cause != null
        ? rootCause(cause)
        : requireNonNullElse(failure.getMessage(), failure.getClass().getSimpleName());
  }
}
