package dev.trtllm.operator.cli;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.api.Api;
import dev.trtllm.operator.api.SlurmClusterStatus;
import dev.trtllm.operator.cli.core.Exit;
import dev.trtllm.operator.e2e.ClusterHandle;
import dev.trtllm.operator.e2e.Curl;
import dev.trtllm.operator.e2e.Program;
import dev.trtllm.operator.e2e.Sandbox;
import dev.trtllm.operator.e2e.Tenant;
import dev.trtllm.operator.e2e.Workspace;
import dev.trtllm.operator.e2e.Yaml;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Nightlies that share a version number, and real pip. */
class PluginChannelIT {
  private final Tenant tenant = Tenant.shared();
  private final String name = Sandbox.unique("channel");
  private final ClusterHandle cluster = tenant.cluster(name, "serveFiles: true");
  private final Workspace space = Workspace.create();
  private final Caller caller = Caller.in(tenant);

  @Test
  void pipGetsTheNewestBuildWhoseTestsPassed() {
    String first = nightly("first", "true");
    awaitChannel(first, null);
    String url = channel().url();
    assertThat(pipInstall(url)).isEqualTo("first");

    String second = nightly("second", "true");
    awaitChannel(second, null);
    Sandbox.eventually("the time to live of the first")
        .until(() -> tenant.findBuild(first).resource().get() == null);

    // Its test is deleted the moment that it fails.
    String third = nightly("third", "false");
    awaitChannel(second, "was deleted without having passed");
    assertThat(tenant.findBuild(third).status().unpassedTests()).hasSize(1);

    assertThat(channel().url()).isEqualTo(url);
    assertThat(pipInstall(url)).isEqualTo("second");
    assertThat(
            caller
                .run(
                    "download",
                    "--channel",
                    "nightly",
                    "--cluster",
                    name,
                    "-o",
                    space.root().toString())
                .succeeded()
                .out()
                .strip())
        .satisfies(
            file ->
                assertThat(Path.of(file))
                    .hasSameBinaryContentAs(
                        Path.of(tenant.findBuild(second).status().result().wheel())));
    assertThat(
            caller
                .run("download", "--channel", "weekly", "--cluster", name)
                .refusal(Exit.NOT_FOUND))
        .contains("It has: nightly.");
    assertThat(
            tenant
                .kubectl("get", "trtllmcluster/" + name, "trtllmbuild/" + second, "-o", "wide")
                .output())
        .contains(" nightly=" + second + " ", " CHANNEL ", " nightly ");
    assertThat(Tenant.sharedOperator().metric("trtllm_channel_update_timestamp_seconds", name))
        .isEqualTo((double) channel().updateTime().getEpochSecond());
    Curl.get(url + "log").body(404);
    Curl.get(url.replace("/nightly/", "/weekly/")).body(404);
  }

  /** Starts a pipeline from the same file each time, and gives its build's name. */
  private String nightly(String mark, String test) {
    Sandbox.write(space.source().resolve("tensorrt_llm/mark.py"), mark);
    String file =
        Stream.of(
                manifest(
                    "TrtllmBuild",
                    "{name: nightly, labels: {%s: nightly}}".formatted(Api.CHANNEL),
                    space.build(),
                    "ttlSecondsAfterFinished: " + (test.equals("true") ? 0 : 3600)),
                manifest(
                    "SlurmJob",
                    "name: unit",
                    "{after: [{kind: TrtllmBuild, name: nightly}], command: ['" + test + "']}",
                    "ttlSecondsAfterFinished: 0"))
            .collect(joining("\n---\n", "---\n", "\n"));
    return caller
        .piping(file)
        .run("run", "-f", "-", "--fresh")
        .succeeded()
        .out()
        .lines()
        .filter(line -> line.startsWith("build/"))
        .findFirst()
        .orElseThrow()
        .replace("build/", "");
  }

  private String manifest(String kind, String metadata, String spec, String ttl) {
    return Yaml.json(
        Map.of(
            "apiVersion",
            Api.GROUP + "/" + Api.VERSION,
            "kind",
            kind,
            "metadata",
            Yaml.parse(metadata),
            "spec",
            Yaml.merge(spec, ttl, "clusterName: " + name)));
  }

  private void awaitChannel(String build, String message) {
    Sandbox.eventually("the channel")
        .untilAsserted(
            () ->
                assertThat(cluster.status().channel("nightly"))
                    .hasValueSatisfying(
                        channel -> {
                          assertThat(channel.build()).isEqualTo(build);
                          assertThat(String.valueOf(channel.message()))
                              .contains(String.valueOf(message));
                        }));
  }

  private SlurmClusterStatus.Channel channel() {
    return cluster.status().channel("nightly").orElseThrow();
  }

  /** With the manual's own command, and the nodes' pip. Gives what is then installed. */
  private String pipInstall(String url) {
    String command =
        Sandbox.read(Path.of("docs/channels.md"))
            .lines()
            .filter(line -> line.startsWith("pip install --no-index"))
            .findFirst()
            .orElseThrow();
    Path environment = space.root().resolve("venv");
    return Program.output(
        "env",
        "-i",
        "PATH=/usr/bin:/bin",
        "url=" + url,
        "HOME=" + Sandbox.variable("SANDBOX_HOME"),
        "bash",
        "-ec",
        """
        export PYTHONPATH=$(python3 -c 'import pip; print(pip.__path__[0])')/.. PIP_CACHE_DIR=$0/cache
        [[ -d $0 ]] || python3 -m venv --without-pip "$0"
        pip() { "$0/bin/python" -m pip --quiet "$@"; }
        %s
        cat "$0"/lib/*/site-packages/tensorrt_llm/mark.py
        """
            .formatted(command),
        environment.toString());
  }
}
