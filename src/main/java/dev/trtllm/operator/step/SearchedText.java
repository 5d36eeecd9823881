package dev.trtllm.operator.step;

import java.util.List;
import java.util.Locale;

/**
 * A line in which hundreds of texts are looked for. It notes which runs of three letters it has,
 * and so rules out nearly every text without a search.
 */
final class SearchedText {
  private static final int BITS = 4096;

  private final String text;
  private final String lowerCase;
  private final long[] trigrams = new long[BITS / 64];

  SearchedText(String text) {
    this.text = text;
    this.lowerCase = text.toLowerCase(Locale.ROOT);
    for (int i = 0; i + 3 <= text.length(); i++) {
      int bit = trigram(text, i);
      trigrams[bit >> 6] |= 1L << bit;
    }
  }

  /** To ignore case, the signs must be in lower case. */
  boolean containsAny(List<String> signs, boolean ignoreCase) {
    for (int i = 0; i < signs.size(); i++) {
      String sign = signs.get(i);
      if (sign.length() <= lowerCase.length()
          && (sign.length() < 3 || (has(trigram(sign, 0)) && has(trigram(sign, sign.length() - 3))))
          && (ignoreCase ? lowerCase : text).contains(sign)) {
        return true;
      }
    }
    return false;
  }

  private boolean has(int bit) {
    return (trigrams[bit >> 6] & (1L << bit)) != 0;
  }

  /** The low five bits of a letter are the same in either case. */
  private static int trigram(String text, int at) {
    return (((text.charAt(at) & 31) << 7)
            ^ ((text.charAt(at + 1) & 31) << 4)
            ^ (text.charAt(at + 2) & 31))
        % BITS;
  }
}
