package dev.trtllm.operator.api;

import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.api.schema.FieldFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class FieldFormatTest {
  /** Java matches a repeated group by recursion, and a reconciler's thread has a stack of 1 MB. */
  @ParameterizedTest
  @EnumSource
  void theLongestTextIsJudgedOnAQuarterOfAStack(FieldFormat format) throws Exception {
    for (String piece : List.of("1,", "1-2:1,", "/a", "$a", "a.", "/.")) {
      String text = piece.repeat(format.maxLength()).substring(0, format.maxLength() - 1) + "\n";
      FutureTask<Optional<String>> verdict = new FutureTask<>(() -> format.objection(text));
      new Thread(null, verdict, "spelling", 256 << 10).start();

      assertThat(verdict.get()).isPresent();
      assertThat(format.objection(text + "1").orElseThrow()).contains("longer than");
    }
  }

  @Test
  void noTextThatIsPastedIntoAShellDownstreamCanHoldItsSyntax() {
    Map<FieldFormat, String> examples =
        Map.of(
            FieldFormat.PATH, "/shared/josé",
            FieldFormat.MOUNT, "/a:/b",
            FieldFormat.IMAGE, "nvcr.io/a:1",
            FieldFormat.GIT_URL, "https://example.org/a.git",
            FieldFormat.GIT_REVISION, "main",
            FieldFormat.BUILD_ARGUMENT, "A=B");

    examples.forEach(
        (format, good) -> {
          assertThat(format.objection(good)).isEmpty();
          for (char c : " \t\n\r'\"`$\\;&|<>(){}[]*?!\u001b\u009b\u00a0".toCharArray()) {
            assertThat(format.objection(good + c + "x")).as("%s with %s", format, c).isPresent();
          }
        });
  }

  @ParameterizedTest
  @EnumSource
  void noFieldTakesAControlCharacter(FieldFormat format) {
    for (String start : List.of("a", "/a", "--a")) {
      for (char c : "\u001b\u007f\u0085\u009b".toCharArray()) {
        assertThat(format.objection(start + c)).isPresent();
      }
    }
  }
}
