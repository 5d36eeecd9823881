package dev.trtllm.operator.http;

import static java.util.Objects.requireNonNullElse;

import dev.trtllm.operator.link.Link;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.eclipse.jetty.http.ByteRange;
import org.eclipse.jetty.http.HttpHeader;
import org.eclipse.jetty.http.HttpMethod;
import org.eclipse.jetty.http.HttpStatus;
import org.eclipse.jetty.io.Content;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.server.Response;
import org.jspecify.annotations.Nullable;

/** One request with a good link, and its answer. */
final class Exchange {
  /** No answer lasts longer. A download can be resumed, and a log followed anew. */
  static final Duration LONGEST = Duration.ofHours(2);

  private final Request request;
  private final Response response;
  private final Instant deadline = Instant.now().plus(LONGEST);
  private volatile boolean failed;

  /** The bytes from {@code from} up to, but without, {@code to}. */
  record Range(long from, long to) {}

  /** The client has gone, has stalled or has had its time. */
  static final class Over extends RuntimeException {
    Over() {
      super("the answer was cut short", null, false, false);
    }
  }

  Exchange(Request request, Response response) {
    this.request = request;
    this.response = response;
    request.addFailureListener(cause -> failed = true);
    protect(response);
  }

  /** A job wrote what we serve, and the address is a password. */
  static void protect(Response response) {
    response
        .getHeaders()
        .put(Link.SERVER_HEADER, "1")
        .put(HttpHeader.CONTENT_TYPE, "text/plain; charset=utf-8")
        .put(HttpHeader.CACHE_CONTROL, "no-store")
        .put("X-Content-Type-Options", "nosniff")
        .put("Content-Security-Policy", "default-src 'none'; sandbox allow-downloads")
        .put("Referrer-Policy", "no-referrer")
        .put("X-Robots-Tag", "noindex")
        // Or nginx would hold a live log back, and spool a wheel to its disk.
        .put("X-Accel-Buffering", "no");
  }

  boolean wantsBody() {
    return !HttpMethod.HEAD.is(request.getMethod());
  }

  void header(String name, String value) {
    response.getHeaders().put(name, value);
  }

  /**
   * Sets the status and the headers for the part that was asked for. Several ranges, or one in a
   * form that we do not know, get the whole.
   *
   * @param version what an If-Range must be for the range to hold
   */
  Range range(long size, @Nullable String version) throws Rejection {
    String asked = requireNonNullElse(request.getHeaders().get(HttpHeader.RANGE), "");
    String condition = request.getHeaders().get(HttpHeader.IF_RANGE);
    header("Accept-Ranges", "bytes");
    Range range = new Range(0, size);
    if (asked.matches("bytes=(\\d{1,18}-\\d{0,18}|-\\d{1,18})")
        && (condition == null || condition.equals(version))) {
      List<ByteRange> ranges = size == 0 ? List.of() : ByteRange.parse(List.of(asked), size);
      if (ranges.isEmpty()) {
        header("Content-Range", ByteRange.toNonSatisfiableHeaderValue(size));
        throw new Rejection(
            HttpStatus.RANGE_NOT_SATISFIABLE_416, "It has only " + size + " bytes.");
      }
      response.setStatus(HttpStatus.PARTIAL_CONTENT_206);
      header("Content-Range", ranges.get(0).toHeaderValue(size));
      range = new Range(ranges.get(0).first(), ranges.get(0).last() + 1);
    }
    header("Content-Length", Long.toString(range.to() - range.from()));
    return range;
  }

  /** Waits until the client has taken the bytes. */
  void write(byte[] bytes, int length) {
    requireLive();
    try {
      Content.Sink.write(response, false, ByteBuffer.wrap(bytes, 0, length));
    } catch (IOException e) {
      throw new Over();
    }
  }

  void requireLive() {
    if (failed || Instant.now().isAfter(deadline)) {
      throw new Over();
    }
  }
}
