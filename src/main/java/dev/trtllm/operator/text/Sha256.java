package dev.trtllm.operator.text;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;

/** Digests that name things. Stored names depend on them, so the method never changes. */
public final class Sha256 {
  private Sha256() {}

  public static byte[] of(byte[] bytes) {
    return start().digest(bytes);
  }

  public static MessageDigest start() {
    try {
      return MessageDigest.getInstance("SHA-256");
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException("every JDK has SHA-256", e);
    }
  }

  /** The first {@code digits} hexadecimal digits of the text's digest. */
  public static String prefix(String text, int digits) {
    return HexFormat.of().formatHex(of(text.getBytes(UTF_8))).substring(0, digits);
  }
}
