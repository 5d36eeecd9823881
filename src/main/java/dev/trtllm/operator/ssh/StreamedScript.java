package dev.trtllm.operator.ssh;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.trtllm.operator.text.Script;
import java.io.IOException;
import java.io.InputStream;
import java.util.Base64;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * A script whose input and output flow while it runs, after the profile and the set-up.
 *
 * @param mark what it prints first, on each stream that is not a terminal's; may be empty
 */
public record StreamedScript(String text, String mark) {
  private static final int NOISE_BYTES = 1 << 20;
  private static final Script ENTER = Script.load(StreamedScript.class, "enter-streamed.sh");
  private static final Script LOGIN = Script.load(StreamedScript.class, "login.sh");
  private static final Script BEGIN = Script.load(StreamedScript.class, "begin-streamed.sh");

  /** With a mark that nothing else can print. */
  public StreamedScript(String text) {
    this(text, "~" + UUID.randomUUID());
  }

  /** Encoded, so that it means the same to bash, tcsh, zsh and fish. */
  public String commandLine(String setup) {
    String script = BEGIN.bind().set("trtllm_mark", mark).text() + text;
    // Each level of quoting would multiply the user's own quotes.
    String login =
        LOGIN.bind().set("trtllm_setup", setup).set("trtllm_serve", decoding(script)).text();
    return "exec bash --norc -c '" + decoding(ENTER.bind().set("trtllm_login", login).text()) + "'";
  }

  /** Null once the mark has been read; else all that came. */
  public static @Nullable String skipTo(String mark, InputStream from) throws IOException {
    StringBuilder noise = new StringBuilder();
    while (noise.indexOf(mark, noise.length() - mark.length()) < 0) {
      int next = from.read();
      if (next < 0 || noise.length() > NOISE_BYTES) {
        return noise.toString();
      }
      noise.append((char) next);
    }
    return null;
  }

  private static String decoding(String script) {
    return "eval \"$(echo "
        + Base64.getEncoder().encodeToString(script.getBytes(UTF_8))
        + " | base64 -d)\"";
  }
}
