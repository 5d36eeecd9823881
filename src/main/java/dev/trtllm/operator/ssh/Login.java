package dev.trtllm.operator.ssh;

import java.util.Locale;

/** One account on one SSH server. */
public record Login(String host, int port, String user, Credentials credentials) {
  public Login at(String otherHost) {
    return new Login(otherHost, port, user, credentials);
  }

  /** The host as {@code known_hosts} writes it. */
  public String knownHostsName() {
    String name = host.toLowerCase(Locale.ROOT);
    return port == 22 ? name : "[" + name + "]:" + port;
  }

  @Override
  public String toString() {
    return user + "@" + host + (port == 22 ? "" : ":" + port);
  }
}
