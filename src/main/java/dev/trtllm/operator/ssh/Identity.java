package dev.trtllm.operator.ssh;

import static java.util.Objects.requireNonNullElse;

import com.hierynomus.sshj.userauth.certificate.Certificate;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.time.Instant;
import java.util.Arrays;
import java.util.Base64;
import java.util.Optional;
import java.util.stream.Collectors;
import net.schmizz.sshj.common.Buffer;
import org.bouncycastle.pkcs.PKCSException;
import org.jspecify.annotations.Nullable;

/**
 * A parsed key. sshj parses lazily, so a bad key would otherwise cost a login and look rejected.
 *
 * @param keys the public half is the certificate, if there is one
 */
record Identity(KeyPair keys, @Nullable Instant expiry) {
  /** Later than this is a certificate's way of saying "for ever". */
  private static final Instant FOR_EVER = Instant.parse("9999-01-01T00:00:00Z");

  static Identity of(Credentials credentials) throws LoginException {
    KeyPair keys = keyPair(credentials);
    String text = credentials.certificate();
    if (text == null || text.isBlank()) {
      return new Identity(keys, null);
    }
    Certificate<?> certificate = certificate(text, credentials);
    if (!Arrays.equals(KnownHosts.blob(certificate.getKey()), KnownHosts.blob(keys.getPublic()))) {
      throw invalid(
          credentials, "ssh-certificate is for another key than ssh-privatekey. Store the pair.");
    }
    return new Identity(
        new KeyPair(certificate, keys.getPrivate()), expiryOf(credentials).orElse(null));
  }

  /** Empty without a certificate that can be read, or with one that never expires. */
  static Optional<Instant> expiryOf(Credentials credentials) {
    try {
      Certificate<?> certificate =
          certificate(requireNonNullElse(credentials.certificate(), ""), credentials);
      return Optional.of(certificate.getValidBefore().toInstant()).filter(FOR_EVER::isAfter);
    } catch (LoginException none) {
      return Optional.empty();
    }
  }

  private static KeyPair keyPair(Credentials credentials) throws LoginException {
    String text = tidy(credentials.privateKey());
    if (text.startsWith("ssh-") || text.startsWith("ecdsa-")) {
      throw invalid(
          credentials, "ssh-privatekey holds a public key. Store the file without .pub instead.");
    }
    // `echo secret > file` leaves a line end that was never part of the passphrase.
    String passphrase =
        requireNonNullElse(credentials.passphrase(), "").replaceFirst("\r?\n\\z", "");
    try {
      return PrivateKeys.read(text, passphrase);
    } catch (IOException | GeneralSecurityException | PKCSException | RuntimeException e) {
      // The cause is left out, because a parser may quote what it read.
      throw invalid(
          credentials,
          credentials.passphrase() == null
              ? "ssh-privatekey is not a readable private key. Store the whole file, such as"
                  + " ~/.ssh/id_ed25519, and if it is encrypted add the key passphrase."
              : "ssh-privatekey does not open with passphrase. Check both.");
    }
  }

  private static Certificate<?> certificate(String text, Credentials credentials)
      throws LoginException {
    String problem = "ssh-certificate is not an OpenSSH certificate. Store the -cert.pub file.";
    try {
      byte[] blob = Base64.getDecoder().decode(tidy(text).split("\\s+", -1)[1]);
      if (new Buffer.PlainBuffer(blob).readPublicKey() instanceof Certificate<?> certificate) {
        return certificate;
      }
    } catch (IOException | RuntimeException e) {
      throw invalid(credentials, problem);
    }
    throw invalid(credentials, problem);
  }

  /**
   * Undoes what editors and pasting do: a byte-order mark, CRLF, indentation, a literal \n, and
   * UTF-16, which read as UTF-8 is two unreadable bytes and then ASCII between NULs.
   */
  static String tidy(String text) {
    return text.replaceAll("[\\x00\ufeff\ufffd]", "")
        .replace("\\n", "\n")
        .strip()
        .lines()
        .map(String::strip)
        .collect(Collectors.joining("\n", "", "\n"));
  }

  private static LoginException invalid(Credentials credentials, String problem) {
    return new LoginException(
        LoginException.Kind.INVALID_KEY, "In " + credentials.origin() + ", " + problem, null);
  }
}
