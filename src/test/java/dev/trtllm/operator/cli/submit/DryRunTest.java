package dev.trtllm.operator.cli.submit;

import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.attempt.FileCheck;
import dev.trtllm.operator.e2e.Program;
import dev.trtllm.operator.text.Script;
import dev.trtllm.operator.trtllm.BuildPlan;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DryRunTest {
  @Test
  void itFindsAFetchedCheckoutWithoutPinningIt(@TempDir Path workDir) throws IOException {
    Path checkout = Files.createDirectories(workDir.resolve("checkouts/repo-abc"));
    Path pins = Files.createDirectories(workDir.resolve("checkouts/.pins"));
    FileCheck check =
        DryRun.withoutPin(
            new FileCheck(
                Script.load(BuildPlan.class, "check-fetched.sh"),
                List.of(workDir + "/checkouts", "abc", pins + "/run")),
            workDir.toString());

    String found =
        Program.output(
            Stream.concat(
                    Stream.of("bash", "-c", check.script().text(), "check"),
                    check.arguments().stream())
                .toArray(String[]::new));

    assertThat(found).isEqualTo("source=" + checkout);
    assertThat(pins).isEmptyDirectory();
  }
}
