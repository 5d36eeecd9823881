package dev.trtllm.operator.ssh;

import com.hierynomus.sshj.transport.cipher.GcmCipher;
import java.security.GeneralSecurityException;
import java.util.Arrays;
import net.schmizz.sshj.common.Factory;
import net.schmizz.sshj.common.SSHRuntimeException;
import net.schmizz.sshj.transport.cipher.Cipher;

/**
 * AES-GCM from the JDK, which uses the processor's own instructions. sshj would take
 * BouncyCastle's, which is several times slower and would set the pace of a download.
 */
record JdkAesGcm(int keyBits) implements Factory.Named<Cipher> {
  private static final String TRANSFORMATION = "AES/GCM/NoPadding";
  private static final int NONCE_BYTES = 12;
  private static final int TAG_BYTES = 16;

  @Override
  public String getName() {
    return "aes" + keyBits + "-gcm@openssh.com";
  }

  @Override
  public Cipher create() {
    return new GcmCipher(NONCE_BYTES, TAG_BYTES, keyBits / 8, "AES", TRANSFORMATION) {
      @Override
      public void init(Mode direction, byte[] key, byte[] nonce) {
        try {
          cipher = javax.crypto.Cipher.getInstance(TRANSFORMATION);
          initCipher(
              cipher,
              direction,
              Arrays.copyOf(key, keyBits / 8),
              Arrays.copyOf(nonce, NONCE_BYTES));
        } catch (GeneralSecurityException e) {
          throw new SSHRuntimeException(e);
        }
      }
    };
  }
}
