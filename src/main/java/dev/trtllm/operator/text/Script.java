package dev.trtllm.operator.text;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A bash script that ships as a resource, so that ShellCheck reads what the cluster runs. */
public record Script(String text) {
  /** Loads the script that sits beside {@code owner}, without its interpreter line. */
  public static Script load(Class<?> owner, String name) {
    try (InputStream in = requireNonNull(owner.getResourceAsStream(name), name)) {
      return new Script(new String(in.readAllBytes(), UTF_8).replaceFirst("\\A#!.*\n", ""));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Starts a copy of this script with variables assigned at its top. */
  public Bound bind() {
    return new Bound(this);
  }

  /** Quotes any text without NUL as one shell word. */
  public static String quote(String word) {
    return "'" + word.replace("'", "'\\''") + "'";
  }

  /** The only way that a value gets into a script's text. */
  public static final class Bound {
    private final Script script;
    private final StringBuilder head = new StringBuilder();

    private Bound(Script script) {
      this.script = script;
    }

    /** Assigns a string; null is the empty string. */
    public Bound set(String name, @Nullable String value) {
      head.append(name).append('=').append(quote(value == null ? "" : value)).append('\n');
      return this;
    }

    /** Assigns an array. */
    public Bound set(String name, List<String> words) {
      String quoted = words.stream().map(Script::quote).collect(Collectors.joining(" "));
      head.append(name).append("=(").append(quoted).append(")\n");
      return this;
    }

    /** Assigns {@code yes} or the empty string. */
    public Bound set(String name, boolean on) {
      return set(name, on ? "yes" : "");
    }

    /** Puts another script's functions ahead of this one. */
    public Bound include(Script library) {
      head.append(library.text());
      return this;
    }

    public String text() {
      return head + script.text();
    }
  }
}
