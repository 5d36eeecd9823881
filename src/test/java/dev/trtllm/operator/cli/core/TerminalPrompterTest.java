package dev.trtllm.operator.cli.core;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.trtllm.operator.ssh.Prompter;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

class TerminalPrompterTest {
  private static final Prompter.Prompt CODE =
      new Prompter.Prompt("alice@login", "\u001b[2JCode\u0007: ", false);

  private final ByteArrayOutputStream shown = new ByteArrayOutputStream();

  @Test
  void eachLineIsOneAnswerHoweverItWasSaved() throws Exception {
    Prompter prompter = reading("\ufeff123456\r\n\n pä ss \nlast");

    for (String answer : List.of("123456", "", " pä ss ", "last")) {
      assertThat(prompter.ask(CODE)).isEqualTo(answer);
    }

    assertThatThrownBy(() -> prompter.ask(CODE)).hasMessageContaining("no line for this prompt");
    assertThat(shown.toString(UTF_8)).isEqualTo("alice@login asks:\n" + "Code?: \n".repeat(5));
  }

  @Test
  void aFileThatWasPipedInByMistakeIsNotSent() {
    assertThatThrownBy(() -> reading("x".repeat(5000)).ask(CODE))
        .hasMessageContaining("longer than 4096 bytes");
  }

  private Prompter reading(String input) {
    PrintStream screen = new PrintStream(shown, true, UTF_8);
    return new TerminalPrompter(
        new Terminal(
            new ByteArrayInputStream(input.getBytes(UTF_8)), screen, screen, Set.of(), Map.of()));
  }
}
