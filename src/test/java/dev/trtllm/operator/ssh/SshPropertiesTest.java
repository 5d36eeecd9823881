package dev.trtllm.operator.ssh;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.trtllm.operator.text.Garbled;
import dev.trtllm.operator.text.Script;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.security.GeneralSecurityException;
import java.security.PublicKey;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.IntRange;
import net.schmizz.sshj.common.Ed25519KeyFactory;
import org.bouncycastle.crypto.params.Ed25519PrivateKeyParameters;

/** Whatever is on the wire or in a Secret gives a value or a clear refusal. */
class SshPropertiesTest {
  private static final String MARK = "~mark";

  @Provide
  Arbitrary<List<String>> frames() {
    return Garbled.from("~", "~m", "~mar", "mark", "k")
        .map(text -> new String(text.getBytes(UTF_8), ISO_8859_1))
        .filter(text -> !text.contains(MARK))
        .list()
        .ofMaxSize(4);
  }

  @Provide
  Arbitrary<String> secrets() {
    return Garbled.from(
        "-----BEGIN OPENSSH ",
        "-----BEGIN ",
        "-----END ",
        "PRIVATE KEY-----\n",
        "RSA ",
        "b3BlbnNzaC1rZXktdjEA",
        "AAAA",
        "AAAAC3NzaC1lZDI1NTE5",
        "ssh-ed25519 ",
        "ssh-rsa ",
        "login ",
        "|1|",
        "|",
        "*",
        "* ",
        "!",
        "(",
        ",",
        "@revoked ",
        "@cert-authority ",
        "\n");
  }

  @Property(seed = "1", tries = 200)
  void framesAreFoundHoweverTheStreamIsCut(
      @ForAll("frames") List<String> sent, @ForAll @IntRange(min = 1, max = 9) int piece)
      throws IOException {
    String wire = sent.stream().map(text -> text + MARK).collect(Collectors.joining());
    Frames frames =
        new Frames(
            new ByteArrayInputStream(wire.getBytes(ISO_8859_1)) {
              @Override
              public synchronized int read(byte[] into, int offset, int length) {
                return super.read(into, offset, Math.min(piece, length));
              }
            },
            MARK);

    for (String text : sent) {
      assertThat(new String(frames.next(), ISO_8859_1)).isEqualTo(text);
    }
    assertThatThrownBy(frames::next).hasMessage("the remote shell ended");
  }

  @Provide
  Arbitrary<List<String>> arguments() {
    return Garbled.shellText().list().ofMinSize(1).ofMaxSize(40);
  }

  @Property(seed = "1", tries = 15)
  void anyTextReachesACommandUnchanged(@ForAll("arguments") List<String> words) throws IOException {
    assertThat(run("printf '%s\\0' \"$@\"", words)).isEqualTo(String.join("\0", words) + "\0");
  }

  @Example
  void lengthsAreInBytesThoughTheCommandKeepsTheAccountsLocale() throws IOException {
    String every =
        IntStream.concat(IntStream.range(1, 0x200), IntStream.of(0x20ac, 0x1f600))
            .mapToObj(Character::toString)
            .collect(Collectors.joining());
    List<String> words = List.of("", every, "", "\u0001", " \u007f\n", every.repeat(100), "");

    assertThat(run("printf '%s\\0' \"$@\"", words)).isEqualTo(String.join("\0", words) + "\0");
    assertThat(run("echo \"$LC_ALL\"", words)).isEqualTo("C.UTF-8\n");
  }

  private static String run(String script, List<String> words) throws IOException {
    ProcessBuilder builder = new ProcessBuilder("/bin/sh", "-c", FramedShell.COMMAND);
    builder.environment().put("HOME", "/nonexistent");
    Process bash = builder.redirectError(ProcessBuilder.Redirect.DISCARD).start();
    try {
      FramedShell shell = new FramedShell(bash.getInputStream(), bash.getOutputStream());
      shell.start("export LC_ALL=C.UTF-8");
      Command command = new Command(new Script(script), words);
      // Twice, so that a byte too many or too few would spoil the second.
      shell.exchange(List.of(command), () -> {});
      return shell.exchange(List.of(command), () -> {}).get(0).stdout();
    } finally {
      bash.destroy();
    }
  }

  @Example
  void anEndlessReplyIsRefused() {
    InputStream endless =
        new InputStream() {
          @Override
          public int read() {
            return 'y';
          }

          @Override
          public int read(byte[] into, int offset, int length) {
            Arrays.fill(into, offset, offset + length, (byte) 'y');
            return length;
          }
        };

    assertThatThrownBy(new Frames(endless, MARK)::next).hasMessageContaining("larger than 32 MiB");
  }

  @Property(seed = "1", tries = 100)
  void anyTextThatIsNoKeyIsRefusedWithoutBeingQuoted(@ForAll("secrets") String text) {
    Credentials credentials =
        new Credentials("Secret ssh", text + "\nconfidential", text, null, "");

    assertThat(Identity.expiryOf(credentials)).isEmpty();
    assertThatThrownBy(() -> Identity.of(credentials))
        .isInstanceOf(LoginException.class)
        .hasMessageStartingWith("In Secret ssh, ssh-")
        .hasMessageNotContaining("confidential")
        .hasNoCause();
  }

  @Property(seed = "1", tries = 300)
  void noLineOfKnownHostsSpoilsAnotherOrLetsAStrangerIn(@ForAll("secrets") String text)
      throws IOException, GeneralSecurityException {
    String known = Base64.getEncoder().encodeToString(KnownHosts.blob(key(9)));
    KnownHosts hosts =
        new KnownHosts(
            new Login(
                "Login",
                22,
                "alice",
                new Credentials(
                    "Secret ssh", "", null, null, text + "\nlogin ssh-ed25519 " + known)));

    assertThat(hosts.verify("Login", 22, key(9))).isTrue();
    assertThat(hosts.verify("Login", 22, key(3))).isFalse();
  }

  private static PublicKey key(int filling) throws GeneralSecurityException {
    byte[] seed = new byte[32];
    Arrays.fill(seed, (byte) filling);
    return Ed25519KeyFactory.getPublicKey(
        new Ed25519PrivateKeyParameters(seed).generatePublicKey().getEncoded());
  }
}
