package dev.trtllm.operator.ssh;

import static java.util.Objects.requireNonNullElse;

import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * One account on one SSH server.
 *
 * @param hostKeyAlias the name that its host key goes by, where the address is a tunnel's
 */
public record Login(
    String host, int port, String user, Credentials credentials, @Nullable String hostKeyAlias) {
  public Login(String host, int port, String user, Credentials credentials) {
    this(host, port, user, credentials, null);
  }

  public Login at(String otherHost) {
    return new Login(otherHost, port, user, credentials, hostKeyAlias);
  }

  public Login with(Credentials other) {
    return new Login(host, port, user, other, hostKeyAlias);
  }

  /** The host and port that are connected to, as {@code known_hosts} would write them. */
  public String address() {
    String name = host.toLowerCase(Locale.ROOT);
    return port == 22 ? name : "[" + name + "]:" + port;
  }

  /** The name that the host's key or certificate must be for. */
  String keyOwner() {
    return requireNonNullElse(hostKeyAlias, host).toLowerCase(Locale.ROOT);
  }

  /** The name to look up in {@code known_hosts}. As with ssh, an alias has no port. */
  public String knownHostsName() {
    return hostKeyAlias == null ? address() : keyOwner();
  }

  /** Whether the two lead to the same account on the same host, whatever their keys. */
  boolean hasDestinationOf(Login other) {
    return equals(other.with(credentials));
  }

  @Override
  public String toString() {
    return user + "@" + host + (port == 22 ? "" : ":" + port);
  }
}
