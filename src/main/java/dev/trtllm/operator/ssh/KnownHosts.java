package dev.trtllm.operator.ssh;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import com.hierynomus.sshj.transport.verification.KnownHostMatchers;
import com.hierynomus.sshj.userauth.certificate.Certificate;
import dev.trtllm.operator.ssh.LoginException.Kind;
import dev.trtllm.operator.text.Printable;
import dev.trtllm.operator.text.Sha256;
import java.io.IOException;
import java.io.StringReader;
import java.security.PublicKey;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import net.schmizz.sshj.common.Buffer;
import net.schmizz.sshj.common.KeyType;
import net.schmizz.sshj.transport.verification.HostKeyVerifier;
import net.schmizz.sshj.transport.verification.OpenSSHKnownHosts;
import org.jspecify.annotations.Nullable;

/**
 * Checks one host's key as OpenSSH would. sshj does the matching, but left to itself it lets a
 * revoked key pass on another line, and takes {@code !host} to match every other host.
 */
public final class KnownHosts implements HostKeyVerifier {
  private static final Pattern ENTRY =
      Pattern.compile("(@\\S+\\s+)?([^#\\s]\\S*)\\s+(\\S+)\\s+(\\S+).*");
  private static final long HOST_CERTIFICATE = 2;

  private final Login login;
  private final OpenSSHKnownHosts trusted;
  private final Set<String> revoked = new HashSet<>();
  private final boolean listed;
  private volatile @Nullable LoginException refusal;

  KnownHosts(Login login) throws IOException {
    this.login = login;
    StringBuilder withPort = new StringBuilder();
    StringBuilder withoutPort = new StringBuilder();
    for (Matcher entry : entries(login.credentials().knownHosts()).toList()) {
      if (!serves(entry.group(2), login)) {
        continue;
      }
      boolean exact = applies(entry.group(2), login.knownHostsName());
      String marker = requireNonNullElse(entry.group(1), "");
      if (isRevocation(entry)) {
        revoked.add(entry.group(4));
      } else {
        (exact ? withPort : withoutPort)
            .append(marker + "* " + entry.group(3) + " " + entry.group(4) + "\n");
      }
    }
    // As with ssh, a line without a port serves every port that has no line of its own.
    listed = !withPort.isEmpty();
    trusted = new OpenSSHKnownHosts(new StringReader((listed ? withPort : withoutPort).toString()));
  }

  /** Whether the login's known_hosts trusts any key or authority for its host. */
  public static boolean lists(Login login) {
    return entries(login.credentials().knownHosts())
        .anyMatch(entry -> !isRevocation(entry) && serves(entry.group(2), login));
  }

  /**
   * The lines of a known_hosts, changed so that they trust no key for this login's host. What they
   * say of other hosts stays, and so does every revocation.
   */
  public static List<String> without(String knownHosts, Login login) {
    List<String> lines = new ArrayList<>();
    for (Matcher entry : entries(knownHosts).toList()) {
      String hosts = entry.group(2);
      if (isRevocation(entry) || !serves(hosts, login)) {
        lines.add(entry.group());
        continue;
      }
      String others =
          Stream.of(hosts.split(",", -1))
              .filter(host -> isWildcard(host) || !serves(host, login))
              .collect(joining(","));
      if (!others.isEmpty()) {
        lines.add(
            requireNonNullElse(entry.group(1), "")
                + (serves(others, login) ? "!" + login.knownHostsName() + "," : "")
                + others
                + entry.group().substring(entry.end(2)));
      }
    }
    return lines;
  }

  private static Stream<Matcher> entries(String knownHosts) {
    return Identity.tidy(knownHosts).lines().map(ENTRY::matcher).filter(Matcher::matches);
  }

  private static boolean isRevocation(Matcher entry) {
    return entry.group().startsWith("@revoked");
  }

  private static boolean isWildcard(String pattern) {
    return pattern.contains("*") || pattern.contains("?");
  }

  private static boolean serves(String patterns, Login login) {
    return applies(patterns, login.knownHostsName())
        || (!excludes(patterns, login.knownHostsName()) && applies(patterns, login.keyOwner()));
  }

  /** Why the host's key was refused, if it was. */
  @Nullable LoginException refusal() {
    return refusal;
  }

  @Override
  public boolean verify(String host, int port, PublicKey key) {
    String shown =
        login.host() + " presented the " + KeyType.fromKey(key) + " key " + fingerprint(key);
    String file = "known_hosts in " + login.credentials().origin();
    String remedy =
        login.hostKeyAlias() != null
            ? " If the site confirms that fingerprint, store that key there under the name %s."
                .formatted(login.knownHostsName())
            : " If the site confirms that fingerprint, store the output of `ssh-keyscan -p %d %s` there."
                .formatted(login.port(), login.host());
    if (parts(key).anyMatch(part -> revoked.contains(Base64.getEncoder().encodeToString(part)))) {
      return refuse(Kind.HOST_KEY_REVOKED, shown + ", which " + file + " revokes. Tell the site.");
    }
    PublicKey plain = key instanceof Certificate<?> certificate ? certificate.getKey() : key;
    if (trusted.verify(host, port, plain)) {
      return true;
    }
    if (key instanceof Certificate<?> certificate && trusted.verify(host, port, key)) {
      String flaw = flaw(certificate);
      return flaw == null
          || refuse(
              Kind.HOST_KEY_CHANGED,
              shown
                  + " in a certificate that is not valid ("
                  + Printable.lastWords(flaw, 200)
                  + ")."
                  + remedy);
    }
    if (listed && !findExistingAlgorithms(host, port).isEmpty()) {
      return refuse(Kind.HOST_KEY_CHANGED, shown + ", but " + file + " has another." + remedy);
    }
    String message =
        shown + ", and " + file + " has no entry for " + login.knownHostsName() + "." + remedy;
    refusal =
        new LoginException(Kind.HOST_KEY_UNKNOWN, message, null)
            .presenting(
                KeyType.fromKey(plain) + " " + Base64.getEncoder().encodeToString(blob(plain)));
    return false;
  }

  @Override
  public List<String> findExistingAlgorithms(String host, int port) {
    return trusted.findExistingAlgorithms(host, port);
  }

  static byte[] blob(PublicKey key) {
    return new Buffer.PlainBuffer().putPublicKey(key).getCompactData();
  }

  /** As {@code ssh-keygen -l} prints it. */
  static String fingerprint(PublicKey key) {
    byte[] plain = blob(key instanceof Certificate<?> certificate ? certificate.getKey() : key);
    return "SHA256:" + Base64.getEncoder().withoutPadding().encodeToString(Sha256.of(plain));
  }

  private static Stream<byte[]> parts(PublicKey key) {
    return key instanceof Certificate<?> certificate
        ? Stream.of(blob(key), blob(certificate.getKey()), certificate.getSignatureKey())
        : Stream.of(blob(key));
  }

  /** Checks the authority's signature, the names and the dates. */
  private @Nullable String flaw(Certificate<?> certificate) {
    if (certificate.getType() != HOST_CERTIFICATE) {
      return "it is a user's";
    }
    try {
      return KeyType.CertUtils.verifyHostCertificate(
          blob(certificate), certificate, login.keyOwner());
    } catch (IOException | RuntimeException e) {
      return "its signature cannot be read";
    }
  }

  private static boolean applies(String patterns, String name) {
    return !excludes(patterns, name)
        && Stream.of(patterns.split(",", -1))
            .anyMatch(pattern -> !pattern.startsWith("!") && matches(pattern, name));
  }

  private static boolean excludes(String patterns, String name) {
    return Stream.of(patterns.split(",", -1))
        .anyMatch(pattern -> pattern.startsWith("!") && matches(pattern.substring(1), name));
  }

  private static boolean matches(String pattern, String name) {
    try {
      String exact = pattern.startsWith("|") ? pattern : pattern.toLowerCase(Locale.ROOT);
      return KnownHostMatchers.createMatcher(exact).match(name);
    } catch (IOException | RuntimeException malformed) {
      return false;
    }
  }

  private boolean refuse(Kind kind, String message) {
    refusal = new LoginException(kind, message, null);
    return false;
  }
}
