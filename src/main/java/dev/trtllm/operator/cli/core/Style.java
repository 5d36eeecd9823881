package dev.trtllm.operator.cli.core;

import static java.util.Objects.requireNonNullElse;

import dev.trtllm.operator.api.Phase;
import org.jspecify.annotations.Nullable;

/**
 * How text may be dressed.
 *
 * @param fancy whether colours, bars and cursor movement are wanted
 */
public record Style(boolean fancy, boolean unicode) {
  public static final Style PLAIN = new Style(false, false);

  /** What a piece of text means. */
  public enum Tone {
    NONE(""),
    STRONG("1"),
    FAINT("2"),
    BAD("31"),
    GOOD("32"),
    WAITING("33"),
    ACTIVE("36");

    private final String code;

    Tone(String code) {
      this.code = code;
    }

    public static Tone of(@Nullable Phase phase) {
      return switch (requireNonNullElse(phase, Phase.PENDING)) {
        case PENDING -> WAITING;
        case RUNNING -> ACTIVE;
        case SUCCEEDED -> GOOD;
        case FAILED -> BAD;
        case CANCELLED, SKIPPED -> FAINT;
      };
    }
  }

  public String paint(Tone tone, String text) {
    return fancy && tone != Tone.NONE && !text.isEmpty()
        ? "\u001b[" + tone.code + "m" + text + "\u001b[0m"
        : text;
  }

  /** A bar and a space, or nothing where bars are not wanted. */
  public String bar(long done, long total, int width) {
    if (!fancy) {
      return "";
    }
    int full = total <= 0 ? 0 : (int) Math.max(0, Math.min(width, done * width / total));
    return either("█", "#").repeat(full) + either("░", ".").repeat(width - full) + " ";
  }

  public String either(String drawn, String ascii) {
    return unicode ? drawn : ascii;
  }

  public String clip(String text, int width) {
    return text.length() <= width
        ? text
        : text.substring(0, Math.max(0, width - 1)) + either("…", "~");
  }
}
