package dev.trtllm.operator.text;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.regex.Pattern;

/** Makes a program's output safe to store in a status and to print on a terminal. */
public final class Printable {
  private static final Pattern TERMINAL_SEQUENCE =
      Pattern.compile("\u001b(?:\\[[0-9;?]*+[A-Za-z]|][^\u0007\u001b\n]*+(?:\u0007|\u001b\\\\))");
  private static final Pattern CONTROL = Pattern.compile("[\\p{Cc}\\p{Cf}\\p{Cs}&&[^\n\t]]");
  private static final String ELLIPSIS = "...";

  private Printable() {}

  /** Drops colours and cursor movement, and shows other control characters as {@code ?}. */
  public static String of(String raw) {
    if (isPlainAscii(raw)) {
      return raw;
    }
    String plain = TERMINAL_SEQUENCE.matcher(raw.replace("\r\n", "\n")).replaceAll("");
    return CONTROL.matcher(plain).replaceAll("?");
  }

  /** The end of some output as one line, since the last words usually name the cause. */
  public static String lastWords(String raw, int maxLength) {
    String end = raw.substring(Math.max(0, raw.length() - 8 * maxLength));
    String line = of(end).strip().replaceAll("\\s+", " ");
    return line.length() <= maxLength
        ? line
        : ELLIPSIS + of(line.substring(line.length() - maxLength + ELLIPSIS.length()));
  }

  /** The start of some text in at most this many bytes of UTF-8. */
  public static String clip(String text, int maxBytes) {
    byte[] bytes = text.getBytes(UTF_8);
    if (bytes.length <= maxBytes) {
      return text;
    }
    int end = maxBytes - ELLIPSIS.length();
    while (end > 0 && (bytes[end] & 0xc0) == 0x80) {
      end--;
    }
    return new String(bytes, 0, end, UTF_8) + ELLIPSIS;
  }

  private static boolean isPlainAscii(String text) {
    for (int i = 0; i < text.length(); i++) {
      char c = text.charAt(i);
      if (c < ' ' || c > '~') {
        return false;
      }
    }
    return true;
  }
}
