package dev.trtllm.operator.http;

import static java.util.Objects.requireNonNullElse;

import dev.trtllm.operator.api.Run;
import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.controller.ResourceCache;
import dev.trtllm.operator.link.Link;
import dev.trtllm.operator.remote.ServedFiles;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import org.eclipse.jetty.http.HttpMethod;
import org.eclipse.jetty.http.HttpStatus;
import org.eclipse.jetty.server.Handler;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.server.Response;
import org.eclipse.jetty.util.Callback;
import org.eclipse.jetty.util.URIUtil;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Finds what a link leads to, and keeps the number of answers under way within bounds. */
final class LinkHandler extends Handler.Abstract {
  private static final Logger LOG = LoggerFactory.getLogger(LinkHandler.class);

  private final ResourceCache cache;
  private final String prefix;
  private final BooleanSupplier leading;
  private final TaskLogs taskLogs = new TaskLogs();
  private final Places wheels = new Places();
  private final Places logs = new Places();
  private final Places followers = new Places();

  private interface Reply {
    void send() throws Rejection, IOException, InterruptedException;
  }

  LinkHandler(ResourceCache cache, String prefix, BooleanSupplier leading) {
    this.cache = cache;
    this.prefix = prefix;
    this.leading = leading;
  }

  @Override
  public boolean handle(Request request, Response response, Callback callback) {
    if (!leading.getAsBoolean()) {
      return false;
    }
    try {
      answer(request, new Access(cache, linkOf(request)), new Exchange(request, response));
      response.write(true, null, callback);
    } catch (Rejection e) {
      e.send(response, callback);
    } catch (ServedFiles.Refused e) {
      new Rejection(HttpStatus.FORBIDDEN_403, "The file is not served: " + e.getMessage() + ".")
          .send(response, callback);
    } catch (IOException e) {
      new Rejection(
              HttpStatus.SERVICE_UNAVAILABLE_503,
              "The file cannot be read: " + e.getMessage() + ".")
          .send(response, callback);
    } catch (Exchange.Over | InterruptedException e) {
      callback.failed(e);
    } catch (RuntimeException e) {
      LOG.error("Unexpected fault in serving a file", e);
      callback.failed(e);
    }
    return true;
  }

  private Link linkOf(Request request) throws Rejection {
    String path = request.getHttpURI().getPath();
    return Optional.of(request.getMethod())
        .filter(method -> HttpMethod.GET.is(method) || HttpMethod.HEAD.is(method))
        .flatMap(
            any ->
                Link.parse(path)
                    .or(
                        () ->
                            path.startsWith(prefix)
                                ? Link.parse(path.substring(prefix.length()))
                                : Optional.empty()))
        .map(
            link ->
                link.token().equals(Link.IN_HEADER)
                    ? link.withToken(
                        requireNonNullElse(request.getHeaders().get(Link.TOKEN_HEADER), ""))
                    : link)
        .orElseThrow(Rejection::unknown);
  }

  /**
   * Nothing of the request becomes a path on the cluster. It only chooses among a status's files.
   */
  private void answer(Request request, Access access, Exchange exchange)
      throws Rejection, IOException, InterruptedException {
    access.check();
    String rest = URIUtil.decodePath(access.link().rest());
    boolean ofChannel = access.link().kind() == Link.Kind.CHANNELS;
    if (ofChannel && List.of(access.channelName(), access.channelName() + "/").contains(rest)) {
      ChannelPage.send(access, rest.endsWith("/"), exchange);
    } else if (!ofChannel && rest.equals(Link.LOG)) {
      LogQuery query = LogQuery.of(request);
      LogReply reply = new LogReply(access, exchange, query, taskLogs);
      within(
          query.follow() ? followers : logs, access, query.follow() ? reply::follow : reply::send);
    } else {
      Run<?> run = access.run();
      RunStatus.Wheel wheel =
          run.statusOrNew()
              .wheel()
              .filter(
                  own ->
                      rest.equals(
                          ofChannel
                              ? access.channelName() + "/" + ChannelPage.pathOf(own)
                              : own.name()))
              .orElseThrow(Rejection::unknown);
      within(wheels, access, new WheelReply(access, exchange, run, wheel)::send);
    }
  }

  private static void within(Places places, Access access, Reply reply)
      throws Rejection, IOException, InterruptedException {
    places.take(access.link().namespace());
    try {
      reply.send();
    } finally {
      places.release(access.link().namespace());
    }
  }
}
