package dev.trtllm.operator.ssh;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketAddress;
import java.net.UnknownHostException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import javax.net.SocketFactory;

/**
 * Sockets that try each address of a name, as sites put several login nodes behind one, and that
 * send small packets at once, which saves 40 ms a command.
 */
final class AnyAddressSockets extends SocketFactory {
  @Override
  public Socket createSocket() {
    return new FirstToAnswer();
  }

  @Override
  public Socket createSocket(String host, int port) {
    throw new UnsupportedOperationException("sshj asks for unconnected sockets only");
  }

  @Override
  public Socket createSocket(InetAddress host, int port) {
    return createSocket(host.getHostName(), port);
  }

  @Override
  public Socket createSocket(String host, int port, InetAddress localHost, int localPort) {
    return createSocket(host, port);
  }

  @Override
  public Socket createSocket(InetAddress host, int port, InetAddress localHost, int localPort) {
    return createSocket(host, port);
  }

  /** A node can take connections yet be closed to logins, so the same one is not always first. */
  static List<InetAddress> inTurn(InetAddress... addresses) {
    List<InetAddress> shuffled = new ArrayList<>(List.of(addresses));
    Collections.shuffle(shuffled);
    // The resolver has put the family that this machine prefers first.
    shuffled.sort(Comparator.comparing(address -> address.getClass() != addresses[0].getClass()));
    return shuffled;
  }

  /** A failed connect closes a socket for good, so each address gets its own. */
  private static final class FirstToAnswer extends Socket {
    private volatile Socket current = new Socket();

    @Override
    public void connect(SocketAddress endpoint, int timeout) throws IOException {
      InetSocketAddress target = (InetSocketAddress) endpoint;
      IOException failure = new UnknownHostException(target.getHostString());
      for (InetAddress address : inTurn(InetAddress.getAllByName(target.getHostString()))) {
        try {
          current = new Socket();
          current.setTcpNoDelay(true);
          current.setSoTimeout(timeout);
          current.connect(new InetSocketAddress(address, target.getPort()), timeout);
          return;
        } catch (IOException e) {
          failure = e;
        }
      }
      throw failure;
    }

    @Override
    public InputStream getInputStream() throws IOException {
      return current.getInputStream();
    }

    @Override
    public OutputStream getOutputStream() throws IOException {
      return current.getOutputStream();
    }

    @Override
    public SocketAddress getRemoteSocketAddress() {
      return current.getRemoteSocketAddress();
    }

    @Override
    public InetAddress getInetAddress() {
      return current.getInetAddress();
    }

    @Override
    public int getPort() {
      return current.getPort();
    }

    @Override
    public boolean isConnected() {
      return current.isConnected();
    }

    @Override
    public synchronized void close() throws IOException {
      current.close();
      super.close();
    }
  }
}
