package dev.trtllm.operator.cli.files;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.trtllm.operator.api.Run;
import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.api.SlurmClusterStatus;
import dev.trtllm.operator.cli.core.ApiProblems;
import dev.trtllm.operator.cli.core.Backoff;
import dev.trtllm.operator.cli.core.KubeApi;
import dev.trtllm.operator.cli.core.Problem;
import dev.trtllm.operator.link.Link;
import dev.trtllm.operator.text.Printable;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.http.AsyncBody;
import io.fabric8.kubernetes.client.http.HttpClient;
import io.fabric8.kubernetes.client.http.HttpRequest;
import io.fabric8.kubernetes.client.http.HttpResponse;
import io.fabric8.kubernetes.client.utils.URLUtils;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.URI;
import java.net.UnknownHostException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Asks the operator for what a link leads to: through the API server, which any user of Kubernetes
 * can reach, or else at the link's own address.
 */
final class LinkClient {
  private static final Duration CONNECTING = Duration.ofSeconds(5);

  /** Before the rest of a wheel is sent, the login node may have to read all of it. */
  private static final Duration ANSWERING = Duration.ofMinutes(11);

  private static final Duration PATIENCE = Duration.ofMinutes(15);

  /** Long enough for another replica to take over, where nothing has worked yet. */
  private static final Duration PATIENCE_AT_FIRST = Duration.ofSeconds(30);

  private static final int LOOKS_FOR_A_NEW_LINK = 4;

  private final KubeApi kube;
  private final Consumer<String> remark;
  private @Nullable Route route;
  private boolean proven;

  /** Links cannot be used from here, or not now. The message says why, in sentences. */
  static final class Unusable extends IOException {
    Unusable(String why) {
      super(why);
    }
  }

  /** An answer whose body has yet to be read. */
  record Answer(int status, Function<String, @Nullable String> header, InputStream body)
      implements Closeable {
    /** What a refusal says. */
    String words() throws IOException {
      return Printable.lastWords(new String(body.readNBytes(1000), UTF_8), 400);
    }

    @Override
    public void close() throws IOException {
      body.close();
    }
  }

  private interface Route {
    Answer get(String url, String query, Map<String, String> headers)
        throws IOException, InterruptedException;
  }

  LinkClient(KubeApi kube, Consumer<String> remark) {
    this.kube = kube;
    this.remark = remark;
  }

  /**
   * The operator's own answer for one of the run's links, once that is not to try again. The link
   * is looked up anew after each failure, since its token or its address can change.
   */
  Answer get(
      Run<?> run,
      Function<RunStatus, @Nullable String> link,
      String query,
      Map<String, String> headers)
      throws IOException, InterruptedException {
    Instant deadline = Instant.now().plus(proven ? PATIENCE : PATIENCE_AT_FIRST);
    Backoff backoff = new Backoff(Duration.ofSeconds(15));
    int unknown = 0;
    boolean told = false;
    for (Run<?> latest = run; ; latest = kube.refresh(latest)) {
      String url =
          Optional.ofNullable(link.apply(latest.statusOrNew()))
              .orElseThrow(() -> new Unusable("The run no longer has one."));
      String trouble;
      boolean replaced = false;
      try {
        Answer answer =
            route == null
                ? firstAnswer(latest, url, query, headers)
                : ask(route, url, query, headers);
        replaced = answer.header().apply(Link.UNKNOWN_HEADER) != null;
        if (!replaced && answer.status() != HttpURLConnection.HTTP_UNAVAILABLE) {
          proven = true;
          return answer;
        }
        try (answer) {
          trouble = answer.words();
          if (replaced
              ? ++unknown == LOOKS_FOR_A_NEW_LINK
              : !proven && answer.header().apply("Retry-After") == null) {
            throw new Unusable(trouble);
          }
        }
      } catch (Unusable e) {
        throw e;
      } catch (IOException e) {
        trouble = "The operator does not answer (" + why(e) + ").";
      }
      if (Instant.now().isAfter(deadline)) {
        throw new Unusable(trouble);
      }
      if (!told && !replaced) {
        told = true;
        remark.accept(trouble.replace(" Try again in a moment.", "") + " Waiting.");
      }
      backoff.pause();
    }
  }

  private Answer firstAnswer(Run<?> run, String url, String query, Map<String, String> headers)
      throws IOException, InterruptedException {
    Map<String, Route> routes = new LinkedHashMap<>();
    service(run)
        .ifPresent(
            service ->
                routes.put(
                    "Through the API server",
                    (link, rest, more) -> throughApiServer(service, link, rest, more)));
    routes.put("At its own address", LinkClient::directly);
    List<String> failures = new ArrayList<>();
    for (Map.Entry<String, Route> each : routes.entrySet()) {
      try {
        Answer answer = ask(each.getValue(), url, query, headers);
        route = each.getValue();
        return answer;
      } catch (IOException e) {
        failures.add(each.getKey() + ": " + why(e) + ".");
      }
    }
    throw new Unusable(String.join(" ", failures));
  }

  private static Answer ask(Route route, String url, String query, Map<String, String> headers)
      throws IOException, InterruptedException {
    Answer answer = route.get(url, query, headers);
    if (answer.header().apply(Link.SERVER_HEADER) != null) {
      return answer;
    }
    try (answer) {
      Matcher message =
          Pattern.compile("\"message\": ?\"((?:[^\"\\\\]|\\\\.)*)")
              .matcher(new String(answer.body().readNBytes(1000), UTF_8));
      throw new IOException(
          message.find() ? message.group(1).replace("\\", "") : "HTTP status " + answer.status());
    }
  }

  private Optional<String> service(Run<?> run) {
    try {
      return Optional.ofNullable(kube.clusterResource(run.getSpec().cluster()).get())
          .map(cluster -> cluster.statusOrNew().links())
          .map(SlurmClusterStatus.Links::service)
          .filter(name -> name.matches("[a-z0-9-]+/[a-z0-9-]+"));
    } catch (KubernetesClientException e) {
      if (!ApiProblems.isForbidden(e)) {
        throw e;
      }
      return Optional.empty();
    }
  }

  /** The token goes in a header, since the API server's audit log has every path. */
  private Answer throughApiServer(
      String service, String url, String query, Map<String, String> headers)
      throws IOException, InterruptedException {
    Link link =
        Link.in(url).orElseThrow(() -> new IOException("it is not a link of this operator"));
    HttpClient client = kube.client().getHttpClient();
    String proxy = "api/v1/namespaces/%s:files/proxy".formatted(service.replace("/", "/services/"));
    HttpRequest.Builder request =
        client
            .newHttpRequestBuilder()
            .uri(
                URLUtils.join(kube.client().getMasterUrl().toString(), proxy)
                    + link.withToken(Link.IN_HEADER).path()
                    + query)
            .header(Link.TOKEN_HEADER, link.token())
            .timeout(ANSWERING.toSeconds(), TimeUnit.SECONDS);
    headers.forEach(request::header);
    try {
      ResponseStream body = new ResponseStream();
      HttpResponse<AsyncBody> response = client.consumeBytes(request.build(), body).get();
      return new Answer(
          response.code(),
          name -> response.headers(name).stream().findFirst().orElse(null),
          body.of(response.body()));
    } catch (ExecutionException e) {
      throw new IOException(e.getCause());
    }
  }

  /** With a client of its own, which has none of the caller's credentials. */
  private static Answer directly(String url, String query, Map<String, String> headers)
      throws IOException {
    if (!url.matches("https?://[\\w.:/\\[\\]~+!-]+")) {
      throw new IOException("it is not a web address");
    }
    HttpURLConnection connection =
        (HttpURLConnection) URI.create(url + query).toURL().openConnection();
    connection.setConnectTimeout((int) CONNECTING.toMillis());
    connection.setReadTimeout((int) ANSWERING.toMillis());
    headers.forEach(connection::setRequestProperty);
    int status = connection.getResponseCode();
    InputStream body =
        status < HttpURLConnection.HTTP_BAD_REQUEST
            ? connection.getInputStream()
            : connection.getErrorStream();
    return new Answer(
        status,
        connection::getHeaderField,
        requireNonNullElse(body, InputStream.nullInputStream()));
  }

  /** Without any token that a library's message may quote. */
  private static String why(IOException failure) {
    return (failure instanceof UnknownHostException
            ? "no such host as " + failure.getMessage()
            : Problem.why(failure))
        .replaceAll("[0-9a-f]{32,}", "-");
  }
}
