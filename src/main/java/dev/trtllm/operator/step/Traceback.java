package dev.trtllm.operator.step;

import dev.trtllm.operator.text.Printable;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Follows Python's tracebacks, of which several processes may be printing one each at once. */
final class Traceback {
  private static final Pattern START = Pattern.compile("Traceback \\(most recent call last\\)");
  private static final Pattern FRAME = Pattern.compile("\\s++(?:\\| ++)?File \".*\", line \\d++");
  private static final Pattern LINK =
      Pattern.compile("\\s*+(?:The above exception was the direct|During handling of the above)");

  /** pytest puts an E before it, and pip indents it. */
  private static final Pattern EXCEPTION =
      Pattern.compile(
          "(?:E? {2,12}(?:\\|"
              + " )?)?(?:\\w++\\.)*+_?[A-Z]\\w*(?:Error|Exception|Interrupt)(?:\\(\\w++\\))?(?::|\\s*+$)");

  /** After a frame, any class name will do. */
  private static final Pattern ANY_EXCEPTION =
      Pattern.compile("(?:\\w++\\.)*+(?:[A-Z][a-z]\\w*+|(?<=\\.)\\w++)(?:: |$)");

  /**
   * The outermost frame of a process, which an exception reaches only if nothing catches it. That
   * of {@code python -c} does not count, as scripts probe with it.
   */
  private static final Pattern OUTERMOST =
      Pattern.compile("runpy|in _bootstrap$|^(?!.*(?:-packages/|<string>)).*in <module>$");

  private static final int FRAME_LINES = 4;
  private static final int MAX_PREFIX = 200;

  /** What a line is to a traceback. */
  enum Part {
    NONE,
    /** The heading, a frame or its source. */
    STACK,
    EXCEPTION
  }

  private final Deque<String> frames = new ArrayDeque<>();
  private final List<String> causes = new ArrayList<>();
  private String exception = "";
  private String prefix = "";

  /** How far the last frame is indented, or -1 outside a traceback. */
  private int indent = -1;

  private boolean linking;
  private boolean chained;
  private boolean uncaught;
  private boolean ignored;
  private boolean ended;

  /**
   * Loggers put their own prefix before each line of a traceback, and a frame shows how long it is.
   */
  LogLine withoutPrefix(LogLine line) {
    String body = line.body();
    int frame = body.indexOf("  File \"");
    if (frame > 0 && frame < MAX_PREFIX && !body.substring(0, frame).matches("[\\s|]*+")) {
      prefix = body.substring(0, frame);
    }
    for (int i = 0; i < prefix.length(); i++) {
      if (i == body.length()
          || (body.charAt(i) != prefix.charAt(i) && !Character.isDigit(body.charAt(i)))) {
        return line;
      }
    }
    return line.without(prefix.length());
  }

  Part read(LogLine line, String previous) {
    String body = line.body();
    if (ended) {
      ended = false;
      frames.clear();
      chained = false;
      uncaught = false;
    }
    if (body.contains("the above exception") || body.contains("The above exception")) {
      linking = LINK.matcher(body).lookingAt();
      if (linking) {
        keepCause(line);
        return Part.STACK;
      }
    }
    if (body.contains("Traceback (") && START.matcher(body).find()) {
      chained = linking;
      ignored =
          linking
              ? ignored
              : previous.contains("Exception ignored") || LogLine.of(line.text()).isHarmless();
      linking = false;
      frames.clear();
      return Part.STACK;
    }
    int depth = body.length() - body.stripLeading().length();
    if (depth > 0 && FRAME.matcher(body).lookingAt()) {
      uncaught |=
          (frames.isEmpty() && OUTERMOST.matcher(body).find()) || line.text().startsWith("[rank");
      indent = depth;
      return keepFrame(line);
    }
    if (indent >= 0 && depth > indent) {
      return body.matches("[\\s^~]*+") ? Part.STACK : keepFrame(line);
    }
    boolean inStack = indent >= 0;
    indent = -1;
    if ((inStack && ANY_EXCEPTION.matcher(body.stripLeading()).lookingAt())
        || EXCEPTION.matcher(body).lookingAt()) {
      ignored &= !frames.isEmpty();
      if (!chained) {
        causes.clear();
      }
      exception = Printable.clip(line.text(), Excerpt.CONTEXT_BYTES + 100);
      ended = true;
      return Part.EXCEPTION;
    }
    return Part.NONE;
  }

  private Part keepFrame(LogLine line) {
    frames.add(Printable.clip(line.text(), Excerpt.CONTEXT_BYTES));
    if (frames.size() > FRAME_LINES) {
      frames.remove();
    }
    return Part.STACK;
  }

  /** Of a long chain, the first cause and the last two. */
  private void keepCause(LogLine link) {
    causes.add(exception + "\n" + Printable.clip(link.text(), 100));
    if (causes.size() > 3) {
      causes.remove(1);
    }
  }

  // These describe the exception that was just read.

  /** Its causes and its innermost frames. Empty if it came without a traceback. */
  List<String> context() {
    return Stream.concat(causes.stream(), frames.stream()).toList();
  }

  String frames() {
    return String.join("\n", frames);
  }

  /** It was raised from, or while handling, the one before. */
  boolean isChained() {
    return chained;
  }

  boolean isUncaught() {
    return uncaught;
  }

  /** Python or a logger printed it only as a warning. */
  boolean isIgnored() {
    return ignored;
  }
}
