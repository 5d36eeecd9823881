package dev.trtllm.operator.http;

import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.eclipse.jetty.client.HttpClient;
import org.eclipse.jetty.http.HttpURI;
import org.eclipse.jetty.io.Content;
import org.eclipse.jetty.proxy.ProxyHandler;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.server.Response;
import org.eclipse.jetty.util.BufferUtil;
import org.eclipse.jetty.util.Callback;

/** Passes a request on to the leader, which alone is logged in to the clusters. */
final class LeaderProxy extends ProxyHandler {
  /**
   * Two replicas that each take the other for the leader must not pass a request back and forth.
   */
  private static final String PASSED_ON = "Trtllm-Passed-On";

  private final Supplier<Optional<String>> leader;

  LeaderProxy(Supplier<Optional<String>> leader) {
    this.leader = leader;
    setViaHost("trtllm-operator");
  }

  @Override
  public boolean handle(Request request, Response response, Callback callback) {
    if (request.getHeaders().contains(PASSED_ON) || leader.get().isEmpty()) {
      return false;
    }
    return super.handle(request, response, callback);
  }

  @Override
  protected void configureHttpClient(HttpClient client) {
    super.configureHttpClient(client);
    client.setConnectTimeout(Duration.ofSeconds(3).toMillis());
    client.setMaxConnectionsPerDestination(4 * Places.IN_ALL);
    client.setResponseBufferSize(64 << 10);
  }

  @Override
  protected HttpURI rewriteHttpURI(Request request) {
    return HttpURI.build("http://" + leader.get().orElseThrow())
        .pathQuery(request.getHttpURI().getPathQuery());
  }

  @Override
  @SuppressWarnings("FutureReturnValueIgnored") // It only says whether there was anything to abort.
  protected org.eclipse.jetty.client.Request newProxyToServerRequest(
      Request request, HttpURI target) {
    org.eclipse.jetty.client.Request passed =
        super.newProxyToServerRequest(request, target)
            .headers(headers -> headers.put(PASSED_ON, "true"))
            .idleTimeout(Exchange.LONGEST.toSeconds(), TimeUnit.SECONDS);
    request.addFailureListener(passed::abort);
    // A leader whose node has vanished closes no connection.
    Optional<String> asked = leader.get();
    request.addIdleTimeoutListener(silence -> !asked.equals(leader.get()));
    return passed;
  }

  /** Jetty would hold the headers back until the first byte, which a queued job takes hours for. */
  @Override
  protected org.eclipse.jetty.client.Response.CompleteListener newServerToProxyResponseListener(
      Request request, org.eclipse.jetty.client.Request passed, Response response, Callback done) {
    return new ProxyResponseListener(request, passed, response, done) {
      @Override
      public void onContentSource(org.eclipse.jetty.client.Response answer, Content.Source body) {
        response.write(
            false,
            BufferUtil.EMPTY_BUFFER,
            Callback.from(() -> super.onContentSource(answer, body), body::fail));
      }
    };
  }
}
