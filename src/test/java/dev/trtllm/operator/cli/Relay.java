package dev.trtllm.operator.cli;

import dev.trtllm.operator.e2e.Sandbox;
import dev.trtllm.operator.e2e.Tenant;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.FutureTask;

/** A port that leads to the sandbox's sshd, and whose connections a test can cut. */
final class Relay implements AutoCloseable {
  private final ServerSocket server = new ServerSocket(0, 10, InetAddress.getLoopbackAddress());
  private final List<Socket> sockets = new CopyOnWriteArrayList<>();
  private volatile long allowance = Long.MAX_VALUE;

  Relay() throws IOException {
    inBackground(
        () -> {
          while (!server.isClosed()) {
            Socket client = server.accept();
            Socket site =
                new Socket(
                    InetAddress.getLoopbackAddress(),
                    Integer.parseInt(Sandbox.variable("SANDBOX_SSH_PORT")));
            sockets.addAll(List.of(client, site));
            long limit = allowance;
            inBackground(() -> copy(client, site, Long.MAX_VALUE));
            inBackground(() -> copy(site, client, limit));
          }
          return null;
        });
  }

  /** The spec of a SlurmCluster that is reached through here. */
  String clusterSpec() {
    return "ssh: {port: " + server.getLocalPort() + ", secretName: " + secretName() + "}";
  }

  void storeSecret(Tenant tenant) {
    Map<String, String> data = new HashMap<>(Tenant.sandboxCredentials());
    data.put(
        "known_hosts",
        data.get("known_hosts")
            .replace("]:" + Sandbox.variable("SANDBOX_SSH_PORT"), "]:" + server.getLocalPort()));
    tenant.secret(secretName(), data);
  }

  /** Each later connection is cut once this many bytes have come from the site. */
  void cutAfter(long bytes) {
    allowance = bytes;
  }

  void cut() throws IOException {
    for (Socket socket : sockets) {
      socket.close();
    }
  }

  @Override
  public void close() throws IOException {
    server.close();
    cut();
  }

  private String secretName() {
    return "relay-" + server.getLocalPort();
  }

  private static long copy(Socket from, Socket to, long limit) throws IOException {
    try (from;
        to) {
      byte[] buffer = new byte[16 << 10];
      long copied = 0;
      for (int count;
          copied < limit && (count = from.getInputStream().read(buffer)) > 0;
          copied += count) {
        to.getOutputStream().write(buffer, 0, count);
      }
      return copied;
    }
  }

  /** A closed socket is how each of these ends. */
  private static void inBackground(Callable<?> work) {
    Thread thread = new Thread(new FutureTask<>(work), "relay");
    thread.setDaemon(true);
    thread.start();
  }
}
