package dev.trtllm.operator.kube;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.trtllm.operator.api.LoginStatus;
import java.util.Base64;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.bouncycastle.crypto.AsymmetricCipherKeyPair;
import org.bouncycastle.crypto.InvalidCipherTextException;
import org.bouncycastle.crypto.hpke.HPKE;

/**
 * How an answer travels from the plugin to the operator: in a Secret, encrypted (RFC 9180) with a
 * key that serves one prompt and is only ever in the operator's memory. A copy in a backup, or one
 * that a killed plugin left behind, is of no use to anyone.
 */
public final class LoginAnswers {
  /** The Secret's entry with the id of the login that it serves. */
  public static final String ID = "id";

  public static final String ANSWER = "answer";

  private static final byte[] NONE = new byte[0];

  private LoginAnswers() {}

  public static String secretName(String cluster) {
    return cluster + "-login-answers";
  }

  /** One prompt, and the only key that opens its answer. */
  public static final class Lock {
    private final AsymmetricCipherKeyPair keys = hpke().generatePrivateKey();
    private final LoginStatus.Prompt prompt;

    public Lock(String host, String text, boolean echo) {
      prompt =
          new LoginStatus.Prompt(
              host, text, echo, encode(hpke().serializePublicKey(keys.getPublic())));
    }

    public LoginStatus.Prompt prompt() {
      return prompt;
    }

    /** Empty unless it is an answer to this very prompt. */
    public Optional<String> open(String sealed) {
      try {
        List<byte[]> parts =
            Stream.of(sealed.split(" ", -1)).map(Base64.getDecoder()::decode).toList();
        return Optional.of(
            new String(
                hpke()
                    .open(
                        parts.get(1), keys, context(prompt), NONE, parts.get(0), null, null, null),
                UTF_8));
      } catch (InvalidCipherTextException | RuntimeException e) {
        return Optional.empty();
      }
    }
  }

  public static String seal(LoginStatus.Prompt prompt, String answer) {
    HPKE hpke = hpke();
    try {
      byte[][] parts =
          hpke.seal(
              hpke.deserializePublicKey(Base64.getDecoder().decode(prompt.publicKey())),
              context(prompt),
              NONE,
              answer.getBytes(UTF_8),
              null,
              null,
              null);
      return encode(parts[0]) + " " + encode(parts[1]);
    } catch (InvalidCipherTextException e) {
      throw new IllegalStateException(e);
    }
  }

  /** What the person saw when they answered. */
  private static byte[] context(LoginStatus.Prompt prompt) {
    return (prompt.host() + "\n" + prompt.text()).getBytes(UTF_8);
  }

  private static HPKE hpke() {
    return new HPKE(
        HPKE.mode_base, HPKE.kem_X25519_SHA256, HPKE.kdf_HKDF_SHA256, HPKE.aead_CHACHA20_POLY1305);
  }

  private static String encode(byte[] bytes) {
    return Base64.getEncoder().encodeToString(bytes);
  }
}
