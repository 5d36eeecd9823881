package dev.trtllm.operator.e2e;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;

/** A TCP relay to the sandbox's sshd, whose connections a test can cut or silence. */
public final class Wire implements AutoCloseable {
  private static final int SSH_PORT = Integer.parseInt(Sandbox.variable("SANDBOX_SSH_PORT"));

  private final ServerSocket server;
  private final Set<Socket> sockets = ConcurrentHashMap.newKeySet();
  private final Set<Socket> silenced = ConcurrentHashMap.newKeySet();
  private final AtomicInteger connections = new AtomicInteger();
  private volatile boolean dead;
  private volatile long allowance = Long.MAX_VALUE;

  public Wire() {
    try {
      server = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    inBackground(this::accept);
  }

  public int port() {
    return server.getLocalPort();
  }

  public int connections() {
    return connections.get();
  }

  /**
   * Stores credentials for this port, and returns the part of a SlurmCluster's spec that uses them.
   */
  public String sshFor(Tenant tenant) {
    String secret = "wire-" + port();
    tenant.secret(secret, Tenant.sandboxCredentials(port()));
    return "ssh: {port: %d, secretName: %s}".formatted(port(), secret);
  }

  /** Each later connection is cut once this many bytes have come from the site. */
  public void cutAfter(long bytes) {
    allowance = bytes;
  }

  /** Closes the present connections. */
  public void cut() {
    sockets.forEach(this::drop);
  }

  /** The present connections stay open, but nothing passes any more, not even their end. */
  public void silence() {
    silenced.addAll(sockets);
  }

  /** Silences future connections too, until {@link #mend}. */
  public void die() {
    dead = true;
    silence();
  }

  public void mend() {
    dead = false;
    silenced.forEach(this::drop);
  }

  @Override
  public void close() {
    try {
      server.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    cut();
  }

  private void accept() {
    while (!server.isClosed()) {
      try {
        join(server.accept());
      } catch (IOException closed) {
        return;
      }
    }
  }

  private void join(Socket client) {
    sockets.add(client);
    connections.incrementAndGet();
    if (dead) {
      silenced.add(client);
      return;
    }
    try {
      Socket sshd = new Socket(InetAddress.getLoopbackAddress(), SSH_PORT);
      sockets.add(sshd);
      inBackground(() -> relay(client, sshd, Long.MAX_VALUE));
      long limit = allowance;
      inBackground(() -> relay(sshd, client, limit));
    } catch (IOException sshdIsDown) {
      drop(client);
    }
  }

  private void relay(Socket from, Socket to, long limit) {
    byte[] buffer = new byte[16384];
    long left = limit;
    try {
      to.setTcpNoDelay(true);
      for (int n; left > 0 && (n = from.getInputStream().read(buffer)) >= 0; left -= n) {
        if (!silenced.contains(to)) {
          to.getOutputStream().write(buffer, 0, n);
        }
      }
    } catch (IOException expected) {
      // A reset ends the connection as a close does.
    }
    drop(from);
    if (!silenced.contains(to)) {
      drop(to);
    }
  }

  private void drop(Socket socket) {
    sockets.remove(socket);
    silenced.remove(socket);
    try {
      socket.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static void inBackground(Runnable task) {
    Thread thread = new Thread(task, "wire");
    thread.setDaemon(true);
    thread.start();
  }
}
