package dev.trtllm.operator.api;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class SpellingTest {
  /** Java matches a repeated group by recursion, and a reconciler's thread has a stack of 1 MB. */
  @ParameterizedTest
  @EnumSource
  void theLongestTextIsJudgedOnHalfAStack(Spelling spelling) throws Exception {
    for (String piece : List.of("1,", "1-2:1,", "/a", "$a", "a.", "/.")) {
      String text =
          piece.repeat(spelling.maxLength()).substring(0, spelling.maxLength() - 1) + "\n";
      FutureTask<Optional<String>> verdict = new FutureTask<>(() -> spelling.objection(text));
      new Thread(null, verdict, "spelling", 512 << 10).start();

      assertThat(verdict.get()).isPresent();
      assertThat(spelling.objection(text + "1").orElseThrow()).contains("longer than");
    }
  }

  @Test
  void noTextThatIsPastedIntoAShellDownstreamCanHoldItsSyntax() {
    Map<Spelling, String> examples =
        Map.of(
            Spelling.PATH, "/shared/josé",
            Spelling.MOUNT, "/a:/b",
            Spelling.IMAGE, "nvcr.io/a:1",
            Spelling.GIT_URL, "https://example.org/a.git",
            Spelling.GIT_REVISION, "main",
            Spelling.BUILD_ARGUMENT, "A=B");

    examples.forEach(
        (spelling, good) -> {
          assertThat(spelling.objection(good)).isEmpty();
          for (char c : " \t\n\r'\"`$\\;&|<>(){}[]*?!\u001b\u009b\u00a0".toCharArray()) {
            assertThat(spelling.objection(good + c + "x"))
                .as("%s with %s", spelling, c)
                .isPresent();
          }
        });
  }

  @ParameterizedTest
  @EnumSource
  void noFieldTakesAControlCharacter(Spelling spelling) {
    for (String start : List.of("a", "/a", "--a")) {
      for (char c : "\u001b\u007f\u0085\u009b".toCharArray()) {
        assertThat(spelling.objection(start + c)).isPresent();
      }
    }
  }
}
