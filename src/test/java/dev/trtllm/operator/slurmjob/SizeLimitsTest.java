package dev.trtllm.operator.slurmjob;

import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.e2e.Yaml;
import dev.trtllm.operator.run.Scenario;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Text with which Linux would not start a program is refused before any job waits for it. */
class SizeLimitsTest {
  private static final String WAITING = "after: [{name: absent}]";

  static Stream<Arguments> tooLarge() {
    String mount = "/" + "é".repeat(1000);
    return Stream.of(
        Arguments.of("args[1] has 200000 bytes", Map.of("args", List.of("a", "x".repeat(200_000)))),
        Arguments.of("command[1] has 131072 bytes", Map.of("command", List.of("é".repeat(65536)))),
        Arguments.of(
            "over 1966080 bytes in all",
            Map.of("args", IntStream.range(0, 20).mapToObj(i -> "x".repeat(100_000)).toList())),
        Arguments.of(
            "container.mounts",
            Map.of(
                "container",
                Map.of(
                    "image",
                    "/i.sqsh",
                    "mounts",
                    IntStream.range(0, 40).mapToObj(i -> mount + i).toList()))));
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("tooLarge")
  void aJobIsRefusedAtOnce(String words, Map<String, Object> spec) {
    assertRefused(Scenario.job("command: [a]", WAITING, Yaml.json(spec)), words);
  }

  @Test
  void soIsAnOptionOfSbatch() {
    String script = "#SBATCH --export=A=" + "x".repeat(140_000) + "\na";

    assertRefused(
        Scenario.job(WAITING, "script: " + Yaml.json(script)), "--export has 140011 bytes");
  }

  @Test
  void soAreABuildsVariables() {
    List<Map<String, String>> env =
        IntStream.range(0, 70)
            .mapToObj(i -> Map.of("name", "V" + i, "value", "x".repeat(30_000)))
            .toList();

    assertRefused(
        Scenario.build("source: {path: /src}", WAITING, "env: " + Yaml.json(env)), "in all");
  }

  @Test
  void secretsCountTowardsTheSum() {
    Map<String, Object> from = Map.of("secretKeyRef", Map.of("name", "s", "key", "k"));
    List<Map<String, Object>> env =
        IntStream.range(0, 10).mapToObj(i -> Map.of("name", "V" + i, "valueFrom", from)).toList();
    List<String> args = IntStream.range(0, 10).mapToObj(i -> "x".repeat(100_000)).toList();

    assertRefused(
        Scenario.job("command: [a]", Yaml.json(Map.of("env", env, "args", args)))
            .secret("s", Map.of("k", "y".repeat(100_000))),
        "with those from Secrets");
  }

  @Test
  void theLongestArgumentIsSubmitted() {
    Scenario job = Scenario.job("command: [a, " + "x".repeat(131_071) + "]").reconcile();

    assertThat(job.status().reason()).isEqualTo("Submitting");
  }

  private static void assertRefused(Scenario run, String words) {
    assertThat(run.reconcile().status().reason()).isEqualTo("InvalidSpec");
    assertThat(run.status().message()).contains(words).hasSizeLessThan(500);
    assertThat(run.status().jobs()).isEmpty();
  }
}
