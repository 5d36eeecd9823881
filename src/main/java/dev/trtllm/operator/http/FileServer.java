package dev.trtllm.operator.http;

import dev.trtllm.operator.controller.ResourceCache;
import java.io.Closeable;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.eclipse.jetty.http.HttpStatus;
import org.eclipse.jetty.server.Handler;
import org.eclipse.jetty.server.HttpConfiguration;
import org.eclipse.jetty.server.HttpConnectionFactory;
import org.eclipse.jetty.server.NetworkConnectionLimit;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.server.Response;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.ServerConnector;
import org.eclipse.jetty.util.BufferUtil;
import org.eclipse.jetty.util.Callback;
import org.eclipse.jetty.util.HostPort;
import org.eclipse.jetty.util.thread.QueuedThreadPool;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The server behind links. It has a port and threads of its own, so no client can delay a probe.
 */
public final class FileServer implements Closeable {
  private static final Logger LOG = LoggerFactory.getLogger(FileServer.class);

  /** A client that takes nothing for this long is dropped. */
  private static final Duration STALLED = Duration.ofSeconds(30);

  private static final int MOST_CONNECTIONS = 512;

  private final Server server;
  private final ServerConnector connector;
  private final InetAddress host;

  /** Takes the port. Nothing is answered before {@link #start}. */
  public FileServer(InetSocketAddress address) throws IOException {
    QueuedThreadPool threads = new QueuedThreadPool(3 * Places.IN_ALL + 16, 2);
    threads.setName("files");
    threads.setDaemon(true);
    threads.setReservedThreads(0);
    threads.setStopTimeout(500);
    server = new Server(threads);
    HttpConfiguration http = new HttpConfiguration();
    http.setSendServerVersion(false);
    connector = new ServerConnector(server, 1, 1, new HttpConnectionFactory(http));
    connector.setHost(
        address.getAddress() != null && address.getAddress().isAnyLocalAddress()
            ? null
            : address.getHostString());
    connector.setPort(address.getPort());
    connector.setIdleTimeout(STALLED.toMillis());
    server.addConnector(connector);
    server.addBean(new NetworkConnectionLimit(MOST_CONNECTIONS, server));
    server.setErrorHandler(FileServer::answerError);
    connector.open();
    host = connector.getHost() == null ? ownAddress() : InetAddress.getByName(connector.getHost());
  }

  /**
   * In a pod, its own name stands for its address. Links must not keep the operator from starting.
   */
  private static InetAddress ownAddress() {
    try {
      return InetAddress.getLocalHost();
    } catch (UnknownHostException e) {
      LOG.warn(
          "This host's name has no address, so other replicas cannot pass on requests for links."
              + " Give --files-bind-address a host.");
      return InetAddress.getLoopbackAddress();
    }
  }

  /** Where other replicas reach this one, as HOST:PORT. */
  public String address() {
    return new HostPort(host.getHostAddress(), connector.getLocalPort()).toString();
  }

  /**
   * Begins to answer.
   *
   * @param prefix the path of the address in links, which a proxy may or may not take off
   * @param leader the address of the replica that leads, if replicas are elected
   */
  public void start(
      ResourceCache cache,
      String prefix,
      BooleanSupplier leading,
      @Nullable Supplier<Optional<String>> leader) {
    List<Handler> handlers = new ArrayList<>(List.of(new LinkHandler(cache, prefix, leading)));
    if (leader != null) {
      handlers.add(new LeaderProxy(() -> leader.get().filter(other -> !other.equals(address()))));
    }
    server.setHandler(
        new Handler.Sequence(handlers) {
          @Override
          public boolean handle(Request request, Response response, Callback callback)
              throws Exception {
            request.addIdleTimeoutListener(silence -> hasLeft(request));
            if (!super.handle(request, response, callback)) {
              Response.writeError(request, response, callback, HttpStatus.SERVICE_UNAVAILABLE_503);
            }
            return true;
          }
        });
    try {
      server.start();
    } catch (Exception e) {
      throw new IllegalStateException("the file server did not start", e);
    }
  }

  @Override
  public void close() {
    try {
      server.stop();
    } catch (Exception e) {
      LOG.debug("The file server did not stop cleanly", e);
    }
  }

  /** A followed log can be silent for hours, and only a read shows that its client has hung up. */
  private static boolean hasLeft(Request request) {
    try {
      return request
              .getConnectionMetaData()
              .getConnection()
              .getEndPoint()
              .fill(BufferUtil.allocate(1))
          != 0;
    } catch (IOException e) {
      return true;
    }
  }

  /** Jetty's own page would repeat the address, and tell a malformed one from an unknown one. */
  private static boolean answerError(Request request, Response response, Callback callback) {
    Rejection rejection =
        response.getStatus() < 500
            ? Rejection.unknown()
            : Rejection.later("No replica of the operator can answer just now.");
    rejection.send(response, callback);
    return true;
  }
}
