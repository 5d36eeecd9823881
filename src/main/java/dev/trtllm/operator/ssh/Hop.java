package dev.trtllm.operator.ssh;

import static java.util.Objects.requireNonNullElse;

import com.hierynomus.sshj.key.KeyAlgorithm;
import com.hierynomus.sshj.key.KeyAlgorithms;
import dev.trtllm.operator.ssh.LoginException.Kind;
import dev.trtllm.operator.text.Printable;
import java.io.Closeable;
import java.io.IOException;
import java.net.Socket;
import java.net.UnknownHostException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import net.schmizz.keepalive.KeepAliveProvider;
import net.schmizz.sshj.DefaultConfig;
import net.schmizz.sshj.SSHClient;
import net.schmizz.sshj.common.Factory;
import net.schmizz.sshj.common.KeyType;
import net.schmizz.sshj.signature.Signature;
import net.schmizz.sshj.signature.SignatureRSA;
import net.schmizz.sshj.transport.cipher.Cipher;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One authenticated SSH session: to a jump host, or to a login node. */
final class Hop implements Closeable {
  private static final Logger LOG = LoggerFactory.getLogger(Hop.class);
  private static final int KEEP_ALIVE_SECONDS = 30;

  /**
   * sshj reopens its window late, so it needs more than OpenSSH's 2 MiB to be as fast from afar.
   */
  private static final int WINDOW_BYTES = 3 << 20;

  private final SSHClient client = new SSHClient(config());
  private final Login login;
  private @Nullable Identity identity;
  private volatile boolean interactive;

  Hop(Login login) {
    this.login = login;
  }

  SSHClient client() {
    return client;
  }

  Login login() {
    return login;
  }

  /** Whether it took a person to log in. */
  boolean isInteractive() {
    return interactive;
  }

  /** Connects, directly or through another hop. Nothing is offered to the host yet. */
  void connect(@Nullable Hop via, Duration timeout) throws LoginException {
    identity = login.credentials().hasKey() ? Identity.of(login.credentials()) : null;
    Instant expiry = identity == null ? null : identity.expiry();
    if (expiry != null && expiry.isBefore(Instant.now())) {
      throw new LoginException(
          Kind.CERTIFICATE_EXPIRED,
          "The certificate in %s expired at %s. Store a new one as ssh-certificate."
              .formatted(login.credentials(), expiry),
          null);
    }
    connect(via, (int) timeout.toMillis());
  }

  private void connect(@Nullable Hop via, int timeoutMillis) throws LoginException {
    KnownHosts knownHosts = null;
    try {
      knownHosts = new KnownHosts(login);
      client.addHostKeyVerifier(knownHosts);
      client.setConnectTimeout(timeoutMillis);
      client.setTimeout(timeoutMillis);
      client.getTransport().setTimeoutMs(timeoutMillis);
      client.getConnection().setTimeoutMs(timeoutMillis);
      client.getConnection().setWindowSize(WINDOW_BYTES);
      client.getConnection().getKeepAlive().setKeepAliveInterval(KEEP_ALIVE_SECONDS);
      if (via == null) {
        client.setSocketFactory(new AnyAddressSockets());
        client.connect(login.host(), login.port());
      } else {
        client.connectVia(via.client.newDirectConnection(login.host(), login.port()));
      }
    } catch (IOException | RuntimeException e) {
      LoginException refusal = knownHosts == null ? null : knownHosts.refusal();
      throw refusal != null ? refusal : unreachable(e, via);
    }
  }

  void authenticate(@Nullable Prompter prompter) throws LoginException {
    try {
      interactive = new Authentication(client, login, identity).run(prompter);
    } catch (LoginException e) {
      throw e;
    } catch (IOException | IllegalStateException e) {
      throw unreachable(e, null);
    }
  }

  static String rootWords(Throwable failure) {
    Throwable cause = failure.getCause();
    return cause != null && cause.getMessage() != null
        ? rootWords(cause)
        : requireNonNullElse(failure.getMessage(), failure.toString());
  }

  private LoginException unreachable(Exception cause, @Nullable Hop via) {
    String why =
        cause instanceof UnknownHostException
            ? "no such host"
            : Printable.lastWords(rootWords(cause), 200);
    return new LoginException(
        Kind.HOST_UNREACHABLE,
        "Cannot reach %s port %d (%s). Check the host and port, and that %s."
            .formatted(
                login.host(),
                login.port(),
                why,
                via == null
                    ? "the operator's network may connect to it"
                    : via.login.host() + " allows TCP forwarding"),
        cause);
  }

  /** Ends the session without waiting on the peer, and wakes whatever is blocked on it. */
  void abort() {
    try {
      Socket socket = client.getSocket();
      if (socket != null) {
        socket.close();
      }
    } catch (IOException e) {
      LOG.debug("Closing the socket to {} failed", login, e);
    }
  }

  @Override
  public void close() {
    try {
      client.disconnect();
    } catch (IOException | RuntimeException e) {
      LOG.debug("Disconnecting from {} failed", login, e);
    }
    abort();
  }

  private static DefaultConfig config() {
    DefaultConfig config = new DefaultConfig();
    // The default provider expects no reply, so it never notices a dead peer.
    config.setKeepAliveProvider(KeepAliveProvider.KEEP_ALIVE);
    // KnownHosts checks them, so that a host whose own key is known needs no valid certificate.
    config.setVerifyHostKeyCertificates(false);
    // sshj signs RSA certificates with SHA-1 only, which OpenSSH 8.8 and later refuse.
    List<Factory.Named<KeyAlgorithm>> algorithms = new ArrayList<>(config.getKeyAlgorithms());
    int sha1 =
        algorithms.stream()
            .map(Factory.Named::getName)
            .toList()
            .indexOf(KeyType.RSA_CERT.toString());
    algorithms.add(
        sha1,
        new KeyAlgorithms.Factory(
            "rsa-sha2-512-cert-v01@openssh.com", new CertifiedRsaSha512(), KeyType.RSA_CERT));
    config.setKeyAlgorithms(algorithms);
    List<Factory.Named<Cipher>> ciphers =
        new ArrayList<>(List.of(new JdkAesGcm(256), new JdkAesGcm(128)));
    config.getCipherFactories().stream()
        .filter(cipher -> !cipher.getName().contains("-gcm@"))
        .forEach(ciphers::add);
    config.setCipherFactories(ciphers);
    // sshj lets a slow reader's data pile up to this, whatever the window.
    config.setMaxCircularBufferSize(4 << 20);
    return config;
  }

  private static final class CertifiedRsaSha512 implements Factory.Named<Signature> {
    @Override
    public String getName() {
      return "rsa-sha2-512";
    }

    @Override
    public Signature create() {
      return new SignatureRSA("SHA512withRSA", KeyType.RSA_CERT, getName());
    }
  }
}
