package dev.trtllm.operator.ssh;

import static java.util.Objects.requireNonNullElse;

import com.hierynomus.sshj.userauth.certificate.Certificate;
import java.io.IOException;
import java.io.StringReader;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.time.Instant;
import java.util.Arrays;
import java.util.Base64;
import java.util.Optional;
import java.util.stream.Collectors;
import net.schmizz.sshj.DefaultConfig;
import net.schmizz.sshj.common.Buffer;
import net.schmizz.sshj.common.Ed25519KeyFactory;
import net.schmizz.sshj.common.Factory;
import net.schmizz.sshj.userauth.keyprovider.FileKeyProvider;
import net.schmizz.sshj.userauth.keyprovider.KeyProviderUtil;
import net.schmizz.sshj.userauth.password.PasswordUtils;
import org.bouncycastle.asn1.pkcs.PrivateKeyInfo;
import org.bouncycastle.crypto.params.Ed25519PrivateKeyParameters;
import org.bouncycastle.crypto.util.PrivateKeyFactory;
import org.bouncycastle.jce.provider.BouncyCastleProvider;
import org.bouncycastle.openssl.PEMParser;
import org.bouncycastle.pkcs.PKCS8EncryptedPrivateKeyInfo;
import org.bouncycastle.pkcs.PKCSException;
import org.bouncycastle.pkcs.jcajce.JcePKCSPBEInputDecryptorProviderBuilder;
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
    char[] passphrase =
        requireNonNullElse(credentials.passphrase(), "").replaceFirst("\r?\n\\z", "").toCharArray();
    try {
      KeyPair ed25519 = pkcs8Ed25519(text, passphrase);
      if (ed25519 != null) {
        return ed25519;
      }
      FileKeyProvider provider =
          Factory.Named.Util.create(
              new DefaultConfig().getFileKeyProviderFactories(),
              KeyProviderUtil.detectKeyFileFormat(text, false).toString());
      provider.init(text, null, PasswordUtils.createOneOff(passphrase));
      return new KeyPair(provider.getPublic(), provider.getPrivate());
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

  /** The one PEM form that sshj does not read. */
  private static @Nullable KeyPair pkcs8Ed25519(String text, char[] passphrase)
      throws IOException, GeneralSecurityException, PKCSException {
    if (!text.contains("BEGIN PRIVATE KEY") && !text.contains("BEGIN ENCRYPTED PRIVATE KEY")) {
      return null;
    }
    try (PEMParser parser = new PEMParser(new StringReader(text))) {
      Object pem = parser.readObject();
      if (pem instanceof PKCS8EncryptedPrivateKeyInfo encrypted) {
        pem =
            encrypted.decryptPrivateKeyInfo(
                new JcePKCSPBEInputDecryptorProviderBuilder()
                    .setProvider(new BouncyCastleProvider())
                    .build(passphrase));
      }
      return pem instanceof PrivateKeyInfo info
              && PrivateKeyFactory.createKey(info) instanceof Ed25519PrivateKeyParameters key
          ? new KeyPair(
              Ed25519KeyFactory.getPublicKey(key.generatePublicKey().getEncoded()),
              Ed25519KeyFactory.getPrivateKey(key.getEncoded()))
          : null;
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

  /** Undoes what editors and pasting do: a byte-order mark, CRLF, indentation, a literal \n. */
  static String tidy(String text) {
    return text.replace("\ufeff", "")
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
