package dev.trtllm.operator.ssh;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.StringReader;
import java.io.StringWriter;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import net.schmizz.sshj.DefaultConfig;
import net.schmizz.sshj.common.Ed25519KeyFactory;
import net.schmizz.sshj.common.Factory;
import net.schmizz.sshj.userauth.keyprovider.FileKeyProvider;
import net.schmizz.sshj.userauth.keyprovider.KeyProviderUtil;
import net.schmizz.sshj.userauth.password.PasswordUtils;
import org.bouncycastle.asn1.DERBitString;
import org.bouncycastle.asn1.pkcs.PrivateKeyInfo;
import org.bouncycastle.asn1.sec.ECPrivateKey;
import org.bouncycastle.crypto.params.AsymmetricKeyParameter;
import org.bouncycastle.crypto.params.ECDomainParameters;
import org.bouncycastle.crypto.params.ECPrivateKeyParameters;
import org.bouncycastle.crypto.params.Ed25519PrivateKeyParameters;
import org.bouncycastle.crypto.util.PrivateKeyFactory;
import org.bouncycastle.jce.provider.BouncyCastleProvider;
import org.bouncycastle.openssl.PEMEncryptedKeyPair;
import org.bouncycastle.openssl.PEMKeyPair;
import org.bouncycastle.openssl.PEMParser;
import org.bouncycastle.openssl.bc.BcPEMDecryptorProvider;
import org.bouncycastle.pkcs.PKCS8EncryptedPrivateKeyInfo;
import org.bouncycastle.pkcs.PKCSException;
import org.bouncycastle.pkcs.jcajce.JcePKCSPBEInputDecryptorProviderBuilder;
import org.bouncycastle.util.io.pem.PemObject;
import org.bouncycastle.util.io.pem.PemWriter;

/**
 * Reads a private key in any form. BouncyCastle opens the PEM forms, because there sshj reads no
 * Ed25519 key, no passphrase beyond ASCII, and no key that follows its curve's parameters.
 */
final class PrivateKeys {
  private PrivateKeys() {}

  static KeyPair read(String text, String passphrase)
      throws IOException, GeneralSecurityException, PKCSException {
    if (!text.contains("-----BEGIN ") || text.contains("-----BEGIN OPENSSH ")) {
      return withSshj(text, passphrase);
    }
    PrivateKeyInfo info = decrypt(text, passphrase);
    AsymmetricKeyParameter parsed = PrivateKeyFactory.createKey(info);
    if (parsed instanceof ECPrivateKeyParameters key) {
      // sshj wants the public point, and the curve named only outside the key.
      ECDomainParameters curve = key.getParameters();
      DERBitString point = new DERBitString(curve.getG().multiply(key.getD()).getEncoded(false));
      info =
          new PrivateKeyInfo(
              info.getPrivateKeyAlgorithm(),
              new ECPrivateKey(curve.getN().bitLength(), key.getD(), point, null));
    } else if (parsed instanceof Ed25519PrivateKeyParameters key) {
      return new KeyPair(
          Ed25519KeyFactory.getPublicKey(key.generatePublicKey().getEncoded()),
          Ed25519KeyFactory.getPrivateKey(key.getEncoded()));
    }
    StringWriter plain = new StringWriter();
    try (PemWriter writer = new PemWriter(plain)) {
      writer.writeObject(new PemObject("PRIVATE KEY", info.getEncoded()));
    }
    return withSshj(plain.toString(), "");
  }

  private static PrivateKeyInfo decrypt(String text, String passphrase)
      throws IOException, PKCSException {
    try (PEMParser parser = new PEMParser(new StringReader(text))) {
      for (Object pem = parser.readObject(); pem != null; pem = parser.readObject()) {
        if (pem instanceof PrivateKeyInfo info) {
          return info;
        } else if (pem instanceof PEMKeyPair pair) {
          return pair.getPrivateKeyInfo();
        } else if (pem instanceof PEMEncryptedKeyPair locked) {
          // This older form takes each char as one byte.
          char[] bytes = new String(passphrase.getBytes(UTF_8), ISO_8859_1).toCharArray();
          return locked.decryptKeyPair(new BcPEMDecryptorProvider(bytes)).getPrivateKeyInfo();
        } else if (pem instanceof PKCS8EncryptedPrivateKeyInfo locked) {
          return locked.decryptPrivateKeyInfo(
              new JcePKCSPBEInputDecryptorProviderBuilder()
                  .setProvider(new BouncyCastleProvider())
                  .build(passphrase.toCharArray()));
        }
      }
    }
    throw new IOException("no private key");
  }

  private static KeyPair withSshj(String text, String passphrase) throws IOException {
    FileKeyProvider provider =
        Factory.Named.Util.create(
            new DefaultConfig().getFileKeyProviderFactories(),
            KeyProviderUtil.detectKeyFileFormat(text, false).toString());
    provider.init(text, null, PasswordUtils.createOneOff(passphrase.toCharArray()));
    return new KeyPair(provider.getPublic(), provider.getPrivate());
  }
}
