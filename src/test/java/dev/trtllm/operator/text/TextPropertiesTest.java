package dev.trtllm.operator.text;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.From;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.Size;

/** Text on its way into a shell, and out to a terminal. */
class TextPropertiesTest {
  @Provide
  Arbitrary<String> shellText() {
    return Garbled.shellText();
  }

  @Provide
  Arbitrary<String> output() {
    return Garbled.from(
        "\u001b", "[", "]0;", "m", "\u0007", "\r\n", "😀", "é", "\u202e", "key=", "=");
  }

  @Property(seed = "1", tries = 40)
  void anyTextReachesAScriptUnchanged(@ForAll @Size(max = 20) List<@From("shellText") String> words)
      throws IOException {
    String joined = String.join("", words);
    String script =
        new Script("printf '%s\\0' \"$one\" \"${many[@]}\"")
            .bind()
            .set("one", joined)
            .set("many", words)
            .text();

    Process bash = new ProcessBuilder("bash", "-s").redirectErrorStream(true).start();
    try (var stdin = bash.getOutputStream()) {
      stdin.write(script.getBytes(UTF_8));
    }

    assertThat(new String(bash.getInputStream().readAllBytes(), UTF_8))
        .isEqualTo(joined + "\0" + words.stream().map(w -> w + "\0").collect(Collectors.joining()));
  }

  @Property(seed = "1", tries = 500)
  void anyOutputBecomesPrintableAndShort(@ForAll("output") String raw) {
    String text = Printable.of(raw);

    assertThat(text).doesNotContainPattern(Garbled.CONTROL);
    assertThat(Printable.of(text)).isEqualTo(text);
    assertThat(Printable.lastWords(raw, 12))
        .doesNotContainPattern(Garbled.CONTROL)
        .doesNotContain("\n")
        .hasSizeLessThanOrEqualTo(12);
    String clipped = Printable.clip(text, 12);
    assertThat(clipped.getBytes(UTF_8).length).isLessThanOrEqualTo(12);
    assertThat(text).startsWith(clipped.replaceFirst("\\.\\.\\.\\z", ""));
  }

  @Property(seed = "1", tries = 500)
  void anyOutputGivesPrintableValuesThatSurviveBeingWrittenAgain(@ForAll("output") String raw) {
    Map<String, String> values = KeyValues.parse(raw);

    assertThat(String.join("", values.values())).doesNotContainPattern(Garbled.CONTROL);
    assertThat(KeyValues.parse(KeyValues.format(values))).isEqualTo(values);
  }

  @Example
  void coloursGoAndWordsStay() {
    assertThat(Printable.of("\u001b[1;31merror:\u001b[0m naïve\r\n\u001b]0;title\u0007\u001b[K\b"))
        .isEqualTo("error: naïve\n?");
  }
}
