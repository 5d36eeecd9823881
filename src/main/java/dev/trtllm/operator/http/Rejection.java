package dev.trtllm.operator.http;

import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.link.Link;
import java.util.Map;
import org.eclipse.jetty.http.HttpStatus;
import org.eclipse.jetty.io.Content;
import org.eclipse.jetty.server.Response;
import org.eclipse.jetty.util.Callback;

/** Ends a request with a status and a sentence for a person. It never holds a token. */
final class Rejection extends Exception {
  private final int status;
  private final transient Map<String, String> headers;

  private Rejection(int status, String message, Map<String, String> headers) {
    super(message, null, false, false);
    this.status = status;
    this.headers = headers;
  }

  Rejection(int status, String message) {
    this(status, message, Map.of());
  }

  /** The same for every kind of wrong link, so that it tells nothing. */
  static Rejection unknown() {
    return new Rejection(
        HttpStatus.NOT_FOUND_404,
        "There is no such link. It may have been replaced, or its resource deleted.",
        Map.of(Link.UNKNOWN_HEADER, "1"));
  }

  static Rejection later(String why) {
    return new Rejection(
        HttpStatus.SERVICE_UNAVAILABLE_503,
        why + " Try again in a moment.",
        Map.of("Retry-After", "2"));
  }

  static Rejection gone(RunStatus status, String what) {
    return new Rejection(HttpStatus.GONE_410, status.whyMissing(what));
  }

  /** Once the answer has begun, a broken connection is the only way to say that it failed. */
  void send(Response response, Callback callback) {
    if (response.isCommitted()) {
      callback.failed(this);
      return;
    }
    if (status != HttpStatus.RANGE_NOT_SATISFIABLE_416) {
      response.reset();
    }
    Exchange.protect(response);
    response.setStatus(status);
    headers.forEach(response.getHeaders()::put);
    Content.Sink.write(response, true, getMessage() + "\n", callback);
  }
}
