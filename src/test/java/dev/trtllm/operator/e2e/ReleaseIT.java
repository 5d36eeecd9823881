package dev.trtllm.operator.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The archive that {@code mvn package} makes, away from the checkout. */
class ReleaseIT {
  @Test
  void theUnpackedArchiveRunsABuild(@TempDir Path elsewhere) throws IOException {
    String version = Program.output("bin/trtllm-operator", "--version").split(" ", -1)[1];
    Path archive = Path.of("target", "trtllm-operator-" + version + ".tar.gz");
    assertThat(archive).as("with -Dquick, this needs -Dassembly.skipAssembly=false").exists();
    Path parent = Files.createDirectory(elsewhere.resolve("my tools"));
    Program.output("tar", "-xzf", archive.toString(), "-C", parent.toString());
    Path release = parent.resolve("trtllm-operator-" + version);

    for (String directory : new String[] {"bin", "crds", "docs", "examples", "helm"}) {
      assertThat(Program.output("diff", "-r", directory, release.resolve(directory).toString()))
          .isEmpty();
    }
    try (Stream<Path> programs = Files.list(Path.of("bin"))) {
      assertThat(programs.filter(Files::isExecutable))
          .isNotEmpty()
          .allSatisfy(program -> assertThat(release.resolve(program)).isExecutable());
    }
    assertThat(
            Program.output(
                "env",
                "XDG_CACHE_HOME=" + elsewhere,
                release.resolve("bin/kubectl-trtllm").toString(),
                "--help"))
        .contains("Usage:");
    Path chart = release.resolve(Installation.CHART);
    assertThat(Files.isDirectory(chart.resolve("crds"), LinkOption.NOFOLLOW_LINKS)).isTrue();
    assertThat(Yaml.parse(Sandbox.read(chart.resolve("Chart.yaml"))))
        .containsEntry("version", version)
        .containsEntry("appVersion", version);

    Tenant tenant = Tenant.create("release", "");
    Path link =
        Files.createSymbolicLink(elsewhere.resolve("link"), release.resolve("bin/trtllm-operator"));
    try (OperatorProcess operator = OperatorProcess.start(link, tenant)) {
      RunHandle build = tenant.build(Workspace.create().build());

      assertThat(Path.of(build.awaitSuccess().result().wheel())).isRegularFile();
      Sandbox.eventually("a text line with the resource and the job")
          .until(
              () ->
                  operator
                      .log()
                      .contains(
                          "[TrtllmBuild %s/%s job=%s] Succeeded"
                              .formatted(tenant.namespace(), build.name(), build.awaitJobId())));
    }
  }
}
