package dev.trtllm.operator.text;

import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Tuple;

/** Text that comes close enough to a parser's language to get past its first check. */
public final class Garbled {
  /** Matches what must never reach a terminal. */
  public static final String CONTROL = "[\\p{Cc}\\p{Cf}\\p{Cs}&&[^\n\t]]";

  private Garbled() {}

  /** Pieces of the language in any order, among numbers of any size and any characters. */
  public static Arbitrary<String> from(String... pieces) {
    return Arbitraries.frequencyOf(
            Tuple.of(12, Arbitraries.of(pieces)),
            Tuple.of(2, Arbitraries.strings().numeric().ofMaxLength(22)),
            Tuple.of(1, Arbitraries.of("\n", " ", "\r", "\u001b[31m", "\u009b", "\0")),
            Tuple.of(1, Arbitraries.strings().all().ofMaxLength(3)))
        .list()
        .ofMaxSize(40)
        .map(parts -> String.join("", parts));
  }

  /**
   * What a shell could take for code. U+0001 and U+007F are left to the tests on Linux, because
   * bash uses them as marks of its own, and the bash of macOS is too old to be trusted with them.
   */
  public static Arbitrary<String> shellText() {
    return from("'", "\"", "\\", "$(echo x)", "`", "$HOME", "!", "*", ";", "\n", "-n", "%s", "é😀")
        .map(text -> text.replaceAll("[\\x00\\x01\\x7f\\p{Cs}]", ""));
  }
}
