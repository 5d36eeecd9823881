package dev.trtllm.operator.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.cli.core.Exit;
import dev.trtllm.operator.e2e.Program;
import dev.trtllm.operator.e2e.Tenant;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The launchers in {@code bin/}, as kubectl finds and runs them. */
class PluginLauncherIT {
  private static final Path BIN = Path.of("bin").toAbsolutePath();

  @TempDir private Path home;

  @Test
  void kubectlRunsAndCompletesThePluginOfACheckout() {
    Tenant tenant = Tenant.create("launcher", "");
    tenant.namedJob("sweep", "command: ['true']");

    Program missing = run(BIN, "kubectl", "trtllm", "status", "absent", "-n", tenant.namespace());
    assertThat(missing.status()).isEqualTo(Exit.NOT_FOUND.code());
    assertThat(missing.output()).startsWith("error: ").hasLineCount(1);
    assertThat(
            run(BIN, "kubectl", "__complete", "trtllm", "logs", "-n", tenant.namespace(), "sw")
                .output())
        .contains("sweep\n:4\n");
    assertThat(
            run(
                    BIN,
                    "script",
                    "-qec",
                    "kubectl trtllm watch --once -n " + tenant.namespace(),
                    "/dev/null")
                .output())
        .contains("\u001b[33mPending");
  }

  @Test
  void aReleaseRunsThroughSymbolicLinksAndStartsFromItsArchiveTheSecondTime() throws IOException {
    Path release = Files.createDirectories(home.resolve("release"));
    Program.output(
        "cp", "-r", BIN.toString(), "target/trtllm-operator.jar", "target/lib", release.toString());
    Path links = Files.createDirectories(home.resolve("my links"));
    for (String launcher : List.of("kubectl-trtllm", "kubectl_complete-trtllm")) {
      Files.createSymbolicLink(links.resolve(launcher), Path.of("../release/bin", launcher));
    }

    Program help = run(links, "kubectl", "trtllm", "--help");
    assertThat(help.status()).isZero();
    assertThat(help.output()).startsWith("Usage: kubectl trtllm").contains("Examples:");

    Tenant tenant = Tenant.create("archive", "");
    tenant.namedJob("shown", "command: [id]");
    Program first = run(links, "kubectl", "trtllm", "status", "shown", "-n", tenant.namespace());
    Program second =
        run(links, "TRTLLM_JAVA_OPTIONS=-Xlog:class+load", "kubectl", "trtllm", "--help");

    assertThat(first.status()).isZero();
    assertThat(first.output()).startsWith("SlurmJob shown");
    assertThat(second.output())
        .contains(
            "Usage: kubectl trtllm", "Examples:", "cli.Plugin source: shared objects file (top)");
    assertThat(run(links, "kubectl", "__complete", "trtllm", "dow").output())
        .contains("download\t");
  }

  private Program run(Path directory, String... command) {
    return Program.run(
        Stream.concat(
                Stream.of(
                    "env",
                    "-u",
                    "NO_COLOR",
                    "TERM=xterm",
                    "HOME=" + home,
                    "XDG_CACHE_HOME=" + home,
                    "SHELL=/bin/sh",
                    "PATH=" + directory + ":" + System.getenv("PATH")),
                Stream.of(command))
            .toArray(String[]::new));
  }
}
