package dev.trtllm.operator.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.trtllm.operator.api.RunStatus;
import org.eclipse.jetty.util.StringUtil;

/**
 * The page for {@code pip install --find-links}. It has one wheel, so pip cannot prefer another.
 */
final class ChannelPage {
  private static final String PAGE =
      """
      <!DOCTYPE html>
      <html lang="en">
      <head><meta charset="utf-8"><title>%1$s</title></head>
      <body>
      <h1>%1$s</h1>
      %2$s
      </body>
      </html>
      """;

  private ChannelPage() {}

  /**
   * Nightlies share a file name, so the digest keeps caches and resumed downloads from mixing them.
   */
  static String pathOf(RunStatus.Wheel wheel) {
    return wheel.sha256().substring(0, 16) + "/" + wheel.name();
  }

  /** The link is relative, so that it holds behind any proxy. */
  static void send(Access access, boolean endsInSlash, Exchange exchange) throws Rejection {
    String name = access.channelName();
    String body =
        access
            .build()
            .map(
                build -> {
                  RunStatus status = build.statusOrNew();
                  RunStatus.Wheel wheel = status.wheel().orElseThrow();
                  return "<p><a href=\"%s#sha256=%s\">%s</a></p>\n<p>Build %s, of commit %s.</p>"
                      .formatted(
                          escaped(endsInSlash ? pathOf(wheel) : name + "/" + pathOf(wheel)),
                          wheel.sha256(),
                          escaped(wheel.name()),
                          escaped(build.getMetadata().getName()),
                          escaped(
                              requireNonNullElse(
                                  requireNonNull(status.result()).commit(), "unknown")));
                })
            .orElse("<p>The channel has no good build at present.</p>");
    byte[] page = PAGE.formatted("Channel " + escaped(name), body).getBytes(UTF_8);
    exchange.header("Content-Type", "text/html; charset=utf-8");
    exchange.header("Content-Length", Integer.toString(page.length));
    exchange.write(page, page.length);
  }

  private static String escaped(String text) {
    return StringUtil.sanitizeXmlString(text);
  }
}
