package dev.trtllm.operator;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import picocli.CommandLine.ParameterException;

class FlagsTest {
  @Test
  void everyFlagHasAVariable() {
    Flags flags =
        parse(
            Map.of(
                "TRTLLM_OPERATOR_METRICS_BIND_ADDRESS", "127.0.0.1:9",
                "TRTLLM_OPERATOR_NAMESPACES", "a,b",
                "TRTLLM_OPERATOR_SLURM_TIMEOUT_SECONDS", "7",
                "TRTLLM_OPERATOR_FILE_LAG_SECONDS", "8",
                "TRTLLM_OPERATOR_LEADER_ELECT", "true",
                "TRTLLM_OPERATOR_LEASE_NAMESPACE", "there",
                "TRTLLM_OPERATOR_LEASE_NAME", "ours",
                "TRTLLM_OPERATOR_LEASE_SECONDS", "30",
                "TRTLLM_OPERATOR_LOG_FORMAT", "json",
                "TRTLLM_OPERATOR_LOG_LEVEL", "debug"));

    assertThat(flags.metricsAddress).hasToString("/127.0.0.1:9");
    assertThat(flags.namespaces).containsExactly("a", "b");
    assertThat(flags.slurmTimeout).isEqualTo(Duration.ofSeconds(7));
    assertThat(flags.fileLag).isEqualTo(Duration.ofSeconds(8));
    assertThat(flags.leaderElect).isTrue();
    assertThat(flags.leaseNamespace).isEqualTo("there");
    assertThat(flags.leaseName).isEqualTo("ours");
    assertThat(flags.leaseDuration).isEqualTo(Duration.ofSeconds(30));
    assertThat(flags.logFormat).isEqualTo(Logging.Format.JSON);
    assertThat(flags.logLevel).isEqualTo(Logging.Threshold.DEBUG);
  }

  @Test
  void aFlagOverridesItsVariable() {
    Flags flags =
        parse(
            Map.of("TRTLLM_OPERATOR_NAMESPACES", "a,b", "TRTLLM_OPERATOR_LEADER_ELECT", "true"),
            "--namespaces=c",
            "--leader-elect");

    assertThat(flags.namespaces).containsExactly("c");
    assertThat(flags.leaderElect).isTrue();
  }

  @Test
  void anEmptyVariableIsUnset() {
    Flags flags =
        parse(Map.of("TRTLLM_OPERATOR_NAMESPACES", "", "TRTLLM_OPERATOR_LEASE_SECONDS", ""));

    assertThat(flags.namespaces).isEmpty();
    assertThat(flags.leaseDuration).isEqualTo(Duration.ofSeconds(15));
  }

  @ParameterizedTest
  @CsvSource({
    "--metrics-bind-address=8080, is not an address such as :8080",
    "--metrics-bind-address=:70000, is not an address such as :8080",
    "--files-url=wheels.example.org, is not an address such as https://",
    "--files-service=files, is not a namespace and a name",
    "--namespaces=Team_A, is not a Kubernetes name",
    "--lease-seconds=15s, is not a number of seconds",
    "--log-format=xml, JSON",
    "--namespace=a, Unknown option"
  })
  void aBadValueIsExplained(String flag, String explanation) {
    assertThat(refusal(Map.of(), flag)).contains(explanation, "--help");
  }

  @Test
  void aBadVariableIsNamed() {
    assertThat(refusal(Map.of("TRTLLM_OPERATOR_LEASE_SECONDS", "soon")))
        .contains("'soon'", "TRTLLM_OPERATOR_LEASE_SECONDS");
  }

  @Test
  void theManualListsEveryFlag() throws IOException {
    assertThat(Files.readString(Path.of("docs/install.md")))
        .contains(
            new Flags()
                .parser(Map.of()).getCommandSpec().options().stream()
                    .map(option -> "`" + option.longestName())
                    .toList());
  }

  private static Flags parse(Map<String, String> environment, String... arguments) {
    Flags flags = new Flags();
    flags.parser(environment).parseArgs(arguments);
    return flags;
  }

  private static String refusal(Map<String, String> environment, String... arguments) {
    return Flags.explain(
        catchThrowableOfType(ParameterException.class, () -> parse(environment, arguments)),
        environment);
  }
}
