package dev.trtllm.operator.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.cli.core.Exit;
import dev.trtllm.operator.e2e.Curl;
import dev.trtllm.operator.e2e.Installation;
import dev.trtllm.operator.e2e.OperatorProcess;
import dev.trtllm.operator.e2e.RunHandle;
import dev.trtllm.operator.e2e.Sandbox;
import dev.trtllm.operator.e2e.Tenant;
import dev.trtllm.operator.e2e.Workspace;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

/**
 * Someone with Kubernetes' own view role and no SSH key. The links' own address is closed, and the
 * Service leads to the replica that stands by.
 */
class PluginViewerIT {
  private static final String CLOSED = "--files-url=http://127.0.0.1:1/behind/a/proxy";

  private final Tenant tenant = Tenant.create("viewer", "serveFiles: true");
  private final Workspace space = Workspace.create();
  private final Installation chart =
      Installation.create("operators", Installation.watching(tenant), "rbac: {aggregate: true}");

  @Test
  void aViewerFollowsALogAndDownloadsAWheelThroughTheApiServer() throws IOException {
    try (OperatorProcess leader = OperatorProcess.start(chart, CLOSED)) {
      RunHandle build = tenant.build(space.build(), space.gated());
      build.awaitJobId();
      try (OperatorProcess standby = OperatorProcess.start(chart, CLOSED)) {
        chart.routeFilesTo(standby);
        Caller viewer = Caller.in(tenant).asViewer();
        try (Caller.Started logs = viewer.start("logs", build.name(), "-f")) {
          logs.awaitOut("compiling with");
          space.openGate();
          assertThat(logs.result().succeeded().out()).isEqualTo(build.log());
          assertThat(logs.result().err()).doesNotContain("SSH");
        }
        assertThat(viewer.run("logs", build.name(), "--tail", "1").succeeded().out())
            .hasLineCount(1)
            .isEqualTo(build.log().replaceFirst("(?s).*\n(.+\n)", "$1"));

        Path wheel = build.enlargeWheel(8);
        String path = URI.create(build.status().result().url()).getPath();
        Sandbox.eventually("the new size")
            .until(
                () ->
                    Curl.get("http://127.0.0.1:" + standby.filesPort() + path, "--head")
                        .headers()
                        .contains("Content-Length: " + (8 << 20)));
        Path dist = space.root().resolve("dist");
        viewer.run("download", build.name(), "-o", dist.toString()).succeeded();
        assertThat(dist.resolve(wheel.getFileName())).hasSameBinaryContentAs(wheel);

        Files.write(wheel, new byte[8 << 20]);
        Path other = space.root().resolve("other");
        assertThat(
                viewer.run("download", build.name(), "-o", other.toString()).refusal(Exit.FAILED))
            .contains("SHA-256");
        assertThat(other).isEmptyDirectory();

        leader.kill();
        assertThat(Curl.get("http://127.0.0.1:" + standby.filesPort() + path).headers())
            .contains(" 503 ", "Retry-After");
      }
    }
  }
}
