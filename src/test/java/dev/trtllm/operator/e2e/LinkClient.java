package dev.trtllm.operator.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.URI;
import java.nio.file.Path;
import java.util.stream.Stream;

/** A client that has read the status of its answer, and takes no more until it is told to. */
record LinkClient(Socket socket, int status) implements AutoCloseable {
  static LinkClient ask(String link) throws IOException {
    return ask(link, URI.create(link).getPort());
  }

  static LinkClient ask(String link, int port) throws IOException {
    Socket socket = new Socket();
    socket.setReceiveBufferSize(4096);
    socket.setSoTimeout(120_000);
    socket.connect(new InetSocketAddress(InetAddress.getLoopbackAddress(), port));
    socket
        .getOutputStream()
        .write(
            "GET %s HTTP/1.1\r\nHost: test\r\nConnection: close\r\n\r\n"
                .formatted(link.replaceFirst("http://[^/]+", ""))
                .getBytes(UTF_8));
    String start = new String(socket.getInputStream().readNBytes(12), UTF_8);
    return new LinkClient(socket, Integer.parseInt(start.substring("HTTP/1.1 ".length())));
  }

  String rest() throws IOException {
    return new String(socket.getInputStream().readAllBytes(), UTF_8);
  }

  /** The kernel is asked, because a client that reads is no longer stalled. */
  boolean isDropped() {
    String established =
        ".*:%04X \\w+:%04X 01 .*".formatted(socket.getPort(), socket.getLocalPort());
    return Stream.of("/proc/net/tcp", "/proc/net/tcp6")
        .flatMap(table -> Sandbox.read(Path.of(table)).lines())
        .noneMatch(line -> line.matches(established));
  }

  @Override
  public void close() throws IOException {
    socket.close();
  }
}
