package dev.trtllm.operator.ssh;

import static dev.trtllm.operator.e2e.LoginNode.certify;
import static dev.trtllm.operator.e2e.LoginNode.hostKey;
import static dev.trtllm.operator.e2e.LoginNode.publicHalf;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.trtllm.operator.e2e.LoginNode;
import dev.trtllm.operator.e2e.Program;
import dev.trtllm.operator.e2e.Sandbox;
import dev.trtllm.operator.ssh.LoginException.Kind;
import dev.trtllm.operator.text.Script;
import java.io.IOException;
import java.nio.file.Path;
import java.security.PublicKey;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import net.schmizz.sshj.common.Buffer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Keys, certificates and host keys as OpenSSH's and OpenSSL's own tools write them. */
class OpenSshIT {
  private static final Duration TIMEOUT = Duration.ofMinutes(2);
  private static final Script ECHO = new Script("printf %s \"$1\"");

  private final LoginNode node = new LoginNode();
  private final String sandboxKey = node.credentials().get("ssh-privatekey");

  @AfterEach
  void stop() {
    node.close();
  }

  @ParameterizedTest
  @CsvSource({
    "ed25519, 256, RFC4716, ''", "ed25519, 256, RFC4716, ' pass phrase '",
    "ecdsa, 256, RFC4716, ''", "ecdsa, 384, RFC4716, pässword",
    "ecdsa, 521, PEM, ''", "ecdsa, 256, PEM, password",
    "ecdsa, 384, PKCS8, ''", "ecdsa, 256, PKCS8, password",
    "rsa, 2048, RFC4716, ''", "rsa, 2048, RFC4716, password",
    "rsa, 2048, PEM, ''", "rsa, 2048, PEM, pässword",
    "rsa, 2048, PKCS8, ''", "rsa, 2048, PKCS8, pässword"
  })
  void aKeyLogsInHoweverItWasSaved(String type, String bits, String form, String passphrase)
      throws IOException {
    Path key = node.newKey("key", "-t", type, "-b", bits, "-m", form);
    // Through a file, since Java's arguments follow the locale.
    node.file("passphrase", passphrase);
    Program.output(
        "bash",
        "-c",
        "ssh-keygen -q -p -a 1 -P '' -N \"$(<\"$1\")\" -m \"$2\" -f \"$3\"",
        "-",
        node.path("passphrase").toString(),
        form,
        key.toString());
    node.authorize(publicHalf(key)).start();
    String text = Sandbox.read(key);
    String typed = passphrase.isEmpty() ? null : passphrase + "\r\n";

    assertGetsIn(login(text, null, typed, node.knownHosts()));

    for (String saved :
        List.of(
            "\ufeff" + text.replace("\n", "\r\n"),
            text.strip(),
            text.replace("\n", " \n").indent(4),
            text.replace("\n", "\\n"),
            asPowerShellSaves(text))) {
      assertThat(publicKeyOf(saved, typed)).isEqualTo(publicHalf(key).split(" ", -1)[1]);
    }
    if (typed != null) {
      assertRefused(login(text, null, null, ""), Kind.INVALID_KEY, "add the key passphrase");
      assertRefused(login(text, null, "wrong", ""), Kind.INVALID_KEY, "does not open");
    }
    assertThat(node.logged("Connection from")).isOne();
  }

  @ParameterizedTest
  @CsvSource({
    "genpkey -algorithm ed25519,",
    "genpkey -algorithm ed25519 -aes256 -pass pass:password, password",
    "ecparam -name prime256v1 -genkey,"
  })
  void aKeyFromOpenSslLogsIn(String arguments, String passphrase) throws IOException {
    String key = Program.output(("openssl " + arguments).split(" ", -1));
    String type = arguments.contains("ed25519") ? "ssh-ed25519 " : "ecdsa-sha2-nistp256 ";
    node.authorize(type + publicKeyOf(key, passphrase)).start();

    assertGetsIn(login(key, null, passphrase, node.knownHosts()));
  }

  @ParameterizedTest
  @ValueSource(strings = {"ed25519", "ecdsa", "rsa"})
  void aCertificateLogsInAndTellsItsExpiry(String type) throws IOException {
    Path authority = node.newKey("authority");
    Path key = node.newKey("key", "-t", type, "-b", type.equals("rsa") ? "2048" : "256");
    node.with("TrustedUserCAKeys " + authority + ".pub").start();
    String certificate = certify(authority, key, "-n", Sandbox.USER, "-V", "always:20990102Z");
    Login login = login(Sandbox.read(key), certificate, null, node.knownHosts());

    assertGetsIn(login);

    assertThat(new Route(List.of(login), null).credentialExpiry())
        .contains(Instant.parse("2099-01-02T00:00:00Z"));
    Login forEver =
        login(Sandbox.read(key), certify(authority, key, "-n", "bob"), null, node.knownHosts());
    assertThat(new Route(List.of(forEver), null).credentialExpiry()).isEmpty();
    assertRefused(forEver, Kind.KEY_REJECTED, "certificate", "for bob");
  }

  @Test
  void theWrongFileCostsNoLogin() {
    Path authority = node.newKey("authority");
    Path other = node.newKey("other");
    node.start();

    assertRefused(login(publicHalf(other), null, null, ""), Kind.INVALID_KEY, "a public key");
    assertRefused(login(sandboxKey, publicHalf(other), null, ""), Kind.INVALID_KEY, "-cert.pub");
    assertRefused(
        login(sandboxKey, certify(authority, other), null, ""), Kind.INVALID_KEY, "another key");
    assertThat(node.logged("Connection from")).isZero();
  }

  @Test
  void knownHostsIsReadInEveryFormThatSshTakes() throws IOException {
    String name = node.start().knownHostsName();
    String stranger = publicHalf(node.newKey("stranger"));
    node.file("hashed", node.knownHosts());
    Program.output("ssh-keygen", "-q", "-H", "-f", node.path("hashed").toString());
    String hashed = Sandbox.read(node.path("hashed"));
    assertThat(hashed).startsWith("|1|");

    for (String file :
        List.of(
            hashed,
            Program.output("ssh-keyscan", "-t", "ed25519", "-p", "" + node.port(), "127.0.0.1"),
            "\ufeff# comment\r\n\r\nnot a line\r\n" + name + "\t" + hostKey() + " a comment\r\n",
            asPowerShellSaves(node.knownHosts()),
            "other.example.org," + name + " " + hostKey(),
            "[127.0.0.?]:*,!other.example.org " + hostKey(),
            "127.0.0.1 " + hostKey(),
            name + " " + stranger + "\n" + node.knownHosts(),
            name + " ssh-ed25519 AAAA!!\n" + name + " ssh-future AAAA\n" + node.knownHosts(),
            "@revoked * " + stranger + "\n" + node.knownHosts())) {
      assertGetsIn(knowing(file));
    }
  }

  @Test
  void anUntrustedHostIsNeverOfferedTheKey() {
    String name = node.start().knownHostsName();
    String stranger = publicHalf(node.newKey("stranger"));
    node.file("host.pub", hostKey());
    String fingerprint =
        Program.output("ssh-keygen", "-l", "-f", node.path("host.pub").toString())
            .split(" ", -1)[1];

    for (String file :
        List.of(
            "[127.0.0.1]:1 " + hostKey(),
            "!other.example.org " + hostKey(),
            "*,!" + name + " " + hostKey(),
            "127.0.0.1 " + stranger,
            hostKey())) {
      assertRefused(knowing(file), Kind.HOST_KEY_UNKNOWN, fingerprint, "ssh-keyscan");
    }
    assertRefused(knowing(name + " " + stranger), Kind.HOST_KEY_CHANGED, fingerprint);
    assertRefused(
        knowing(name + " " + stranger + "\n127.0.0.1 " + hostKey()), Kind.HOST_KEY_CHANGED);
    assertRefused(knowing(node.knownHosts() + "@revoked * " + hostKey()), Kind.HOST_KEY_REVOKED);
    assertThat(node.logged("publickey")).isZero();
  }

  @Test
  void aHostWithSeveralKeysIsAskedForTheOneThatIsKnown() throws IOException {
    List<Path> keys =
        List.of(
            node.newKey("ed25519"),
            node.newKey("ecdsa", "-t", "ecdsa"),
            node.newKey("rsa", "-t", "rsa", "-b", "2048"));
    keys.forEach(key -> node.with("HostKey " + key));
    node.start();

    for (Path key : keys) {
      assertGetsIn(knowing(node.knownHostsName() + " " + publicHalf(key)));
    }
  }

  @ParameterizedTest
  @CsvSource({"ed25519, ed25519", "ecdsa, rsa", "rsa, ecdsa"})
  void aHostCertificateIsTrustedThroughItsAuthority(String hostType, String authorityType)
      throws IOException {
    Path authority = node.newKey("authority", "-t", authorityType);
    Path host = certifiedHost(authority, hostType, "-h", "-n", "127.0.0.1");
    String trust = "@cert-authority * " + publicHalf(authority) + "\n";
    String otherTrust = "@cert-authority * " + publicHalf(node.newKey("other")) + "\n";
    String plain = node.knownHostsName() + " " + publicHalf(host) + "\n";

    assertGetsIn(knowing(trust));
    assertGetsIn(knowing(plain));
    assertGetsIn(knowing(otherTrust + plain));
    assertRefused(knowing(otherTrust), Kind.HOST_KEY_CHANGED);
    assertRefused(knowing(trust + "@revoked * " + publicHalf(authority)), Kind.HOST_KEY_REVOKED);
    assertRefused(knowing(trust + "@revoked * " + publicHalf(host)), Kind.HOST_KEY_REVOKED);
  }

  @ParameterizedTest
  @CsvSource({"other.example.org, always:forever", "127.0.0.1, 20200101:20200102"})
  void aHostCertificateForAnotherNameOrTimeIsNotTrusted(String principal, String validity)
      throws IOException {
    Path authority = node.newKey("authority");
    Path host = certifiedHost(authority, "ed25519", "-h", "-n", principal, "-V", validity);
    String trust = "@cert-authority * " + publicHalf(authority) + "\n";

    assertRefused(knowing(trust), Kind.HOST_KEY_CHANGED, "certificate");
    assertGetsIn(knowing(trust + node.knownHostsName() + " " + publicHalf(host)));
  }

  @Test
  void aDamagedHostCertificateOrAUsersIsNotTrusted() throws IOException {
    Path authority = node.newKey("authority");
    Path host = node.newKey("host");
    KnownHosts hosts = new KnownHosts(knowing("@cert-authority * " + publicHalf(authority)));
    byte[] whole = blob(certify(authority, host, "-h", "-n", "127.0.0.1"));
    byte[] damaged = whole.clone();
    damaged[damaged.length - 40] ^= 1;
    byte[] users = blob(certify(authority, host, "-n", "127.0.0.1"));

    for (byte[] certificate : List.of(whole, damaged, users)) {
      PublicKey key = new Buffer.PlainBuffer(certificate).readPublicKey();
      assertThat(hosts.verify("127.0.0.1", node.port(), key))
          .isEqualTo(Arrays.equals(certificate, whole));
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"MaxAuthTries 6", "MaxAuthTries 1"})
  void aRejectedKeyIsOfferedOnce(String setting) {
    String key = Sandbox.read(node.newKey("key", "-t", "rsa", "-b", "2048"));
    node.with(setting).start();
    Login login = login(key, null, null, node.knownHosts());

    assertThat(assertRefused(login, Kind.KEY_REJECTED, "authorized_keys").rejected())
        .isEqualTo(login);

    Sandbox.eventually("the session's end").until(() -> node.logged("authenticating user") > 0);
    assertThat(node.logged("Failed publickey")).isOne();
  }

  @ParameterizedTest
  @ValueSource(strings = {"publickey,password", "password,publickey", "password"})
  void aSecondFactorIsNamed(String methods) {
    node.with("PasswordAuthentication yes", "AuthenticationMethods " + methods).start();

    assertRefused(knowing(node.knownHosts()), Kind.SECOND_FACTOR_REQUIRED, "(password)");
  }

  @ParameterizedTest
  @CsvSource({
    "'echo \"Refused: $SSH_ORIGINAL_COMMAND\"', Refused: exec bash",
    "'echo Only rsync here >&2; exit 1', Only rsync here",
    "internal-sftp, sftp connections only"
  })
  void aForcedCommandIsNamedAndQuoted(String command, String words) {
    node.with("ForceCommand " + command).start();

    assertRefused(knowing(node.knownHosts()), Kind.SHELL_UNAVAILABLE, "forced command", words);
  }

  @Test
  void aJumpHostThatForbidsForwardingIsNamed() {
    Login login = knowing(node.with("AllowTcpForwarding no").start().knownHosts());

    assertThat(
            catchThrowableOfType(
                LoginException.class, () -> Connection.open(login, login, "", TIMEOUT).close()))
        .hasMessageContaining("allows TCP forwarding");
  }

  @ParameterizedTest
  @ValueSource(strings = {"C", "C.UTF-8"})
  void everyCharacterReachesACommandUnchanged(String locale) throws IOException {
    String text =
        IntStream.range(1, 0x300).mapToObj(Character::toString).collect(Collectors.joining());
    node.file(".profile", "export LC_ALL=" + locale + "\n").start();

    try (Connection connection = Connection.open(knowing(node.knownHosts()), null, "", TIMEOUT)) {
      Shell shell = connection.firstShell();
      assertThat(shell.run(new Command(ECHO, text)).stdout()).isEqualTo(text);
      Script bound = new Script(new Script("printf %s \"$v\"").bind().set("v", text).text());
      assertThat(shell.run(new Command(bound)).stdout()).isEqualTo(text);
    }
  }

  @Test
  void aShellClosedForBeingIdleStartsAgainWithoutALogin() throws IOException {
    node.with("ChannelTimeout session:*=4s", "MaxSessions 1").start();
    Command pid = new Command(new Script("printf %s $$"));

    try (Connection connection = Connection.open(knowing(node.knownHosts()), null, "", TIMEOUT)) {
      String first = connection.firstShell().run(pid).stdout();
      Sandbox.eventually("the idle shell's end").until(() -> node.logged("Close session") > 0);

      // The submitting side comes first, and must not take the only session from the watching one.
      assertThat(connection.secondShell().run(pid).stdout()).isNotEqualTo(first);
      assertThat(connection.firstShell().run(pid).stdout()).isNotEqualTo(first);
    }
    assertThat(node.logged("Accepted publickey")).isOne();
  }

  private static byte[] blob(String line) {
    return Base64.getDecoder().decode(line.split(" ", -1)[1]);
  }

  private Path certifiedHost(Path authority, String type, String... options) {
    Path host = node.newKey("host", "-t", type);
    certify(authority, host, options);
    node.with("HostKey " + host, "HostCertificate " + host + "-cert.pub").start();
    return host;
  }

  /** Windows PowerShell's {@code >} writes UTF-16, which a Secret's reader takes for UTF-8. */
  private static String asPowerShellSaves(String text) {
    return new String(("\ufeff" + text.replace("\n", "\r\n")).getBytes(UTF_16LE), UTF_8);
  }

  private static String publicKeyOf(String key, String passphrase) throws LoginException {
    Identity identity = Identity.of(new Credentials("Secret ssh", key, null, passphrase, ""));
    return Base64.getEncoder().encodeToString(KnownHosts.blob(identity.keys().getPublic()));
  }

  private Login knowing(String knownHosts) {
    return login(sandboxKey, null, null, knownHosts);
  }

  private Login login(String key, String certificate, String passphrase, String knownHosts) {
    return new Login(
        node.address(),
        node.port(),
        Sandbox.USER,
        new Credentials("Secret ssh", key, certificate, passphrase, knownHosts));
  }

  private static void assertGetsIn(Login login) throws IOException {
    try (Connection connection = Connection.open(login, null, "", TIMEOUT)) {
      assertThat(connection.firstShell().run(new Command(ECHO, "in")).stdout()).isEqualTo("in");
    } catch (LoginException e) {
      throw new AssertionError(e.getMessage() + "\n" + login.credentials().knownHosts(), e);
    }
  }

  private static LoginException assertRefused(Login login, Kind kind, String... words) {
    LoginException refusal =
        catchThrowableOfType(
            LoginException.class, () -> Connection.open(login, null, "", TIMEOUT).close());
    assertThat(refusal).as("a refusal, knowing %s", login.credentials().knownHosts()).isNotNull();
    assertThat(refusal.kind()).as(refusal.getMessage()).isEqualTo(kind);
    List.of(words).forEach(word -> assertThat(refusal).hasMessageContaining(word));
    return refusal;
  }
}
