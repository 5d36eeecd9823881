package dev.trtllm.operator.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.cli.core.Exit;
import dev.trtllm.operator.cli.files.WheelDownload;
import dev.trtllm.operator.e2e.Program;
import dev.trtllm.operator.e2e.Sandbox;
import dev.trtllm.operator.e2e.Tenant;
import dev.trtllm.operator.e2e.Wire;
import dev.trtllm.operator.e2e.Yaml;
import dev.trtllm.operator.text.Sha256;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/**
 * {@code download}, over real SSH. The build is a stand-in: a status written by the test, in a
 * namespace without an operator, for a file that is larger than the miniature's wheel.
 */
class PluginDownloadIT {
  private static final int SIZE = 10 << 20;
  private static final String FILE = "tensorrt_llm-1.0-py3-none-any.whl";

  private final Tenant tenant = Tenant.create("download", "");
  private final Caller caller = Caller.in(tenant);
  private final Path remote = caller.home().resolve(FILE);
  private final Path directory = caller.home().resolve("dist");
  private final byte[] bytes = new byte[SIZE];
  private WheelDownload download;

  @BeforeEach
  void recordABuild() throws IOException {
    new Random(1).nextBytes(bytes);
    Files.write(remote, bytes);
    Files.createDirectories(directory);
    download =
        new WheelDownload(
            remote.toString(),
            HexFormat.of().formatHex(Sha256.of(bytes)),
            SIZE,
            directory.resolve(FILE));
    tenant
        .namedBuild("big", "source: {path: /unused}")
        .resource()
        .subresource("status")
        .patch(
            PatchContext.of(PatchType.JSON_MERGE),
            Yaml.json(
                Map.of(
                    "status",
                    Map.of(
                        "phase",
                        "Succeeded",
                        "result",
                        Map.of(
                            "wheel",
                            download.source(),
                            "sha256",
                            download.sha256(),
                            "sizeBytes",
                            SIZE)))));
  }

  @Test
  void aDownloadOutlivesConnectionsThatKeepDropping() throws IOException {
    try (Wire wire = new Wire()) {
      wire.cutAfter(5 << 20);
      tenant.cluster("default").edit(wire.sshFor(tenant));

      assertThat(fetch(caller.onTerminal("")).succeeded().err())
          .contains("Reconnecting", "█", "100%");
    }
    assertOnlyTheWheelIsThere();
  }

  @Test
  void aDownloadGoesOnFromItsPartFile() throws IOException {
    Files.write(download.part(), Arrays.copyOf(bytes, SIZE - 1000));
    // Fetching the start again would now give a wrong digest.
    byte[] altered = bytes.clone();
    altered[0]++;
    Files.write(remote, altered);

    assertThat(fetch(caller).succeeded().err()).contains("Resuming").doesNotContain("\r");
    assertOnlyTheWheelIsThere();
    assertThat(fetch(caller).succeeded().err()).contains("Already there");
  }

  @Test
  void aDamagedPartFileIsFetchedAgain() throws IOException {
    Files.write(download.part(), new byte[SIZE - 1000]);

    assertThat(fetch(caller).succeeded().err()).contains("Starting again");
    assertOnlyTheWheelIsThere();
  }

  @Test
  void aWheelThatChangedOrWentLeavesNoFile() throws IOException {
    bytes[SIZE / 2]++;
    Files.write(remote, bytes);
    assertThat(fetch(caller).refusal(Exit.FAILED)).contains("SHA-256");
    Files.write(remote, new byte[10]);
    assertThat(fetch(caller).refusal(Exit.FAILED)).contains("size");
    Files.delete(remote);
    assertThat(fetch(caller).refusal(Exit.NOT_FOUND)).contains("no longer on the cluster");

    assertThat(directory).isEmptyDirectory();
  }

  @Test
  void anotherFileOfThatNameIsReplacedOnlyOnRequest() {
    Sandbox.write(download.target(), "an earlier wheel");

    assertThat(fetch(caller).refusal(Exit.FAILED)).contains("--overwrite");
    assertThat(download.target()).hasContent("an earlier wheel");
    caller.run("download", "big", "-o", directory.toString(), "--overwrite").succeeded();
    assertOnlyTheWheelIsThere();
  }

  private Caller.Result fetch(Caller who) {
    return who.run("download", "big", "-o", directory.toString());
  }

  private void assertOnlyTheWheelIsThere() {
    assertThat(directory.toFile().list()).containsExactly(FILE);
    assertThat(Program.output("sha256sum", download.target().toString()))
        .startsWith(download.sha256());
  }
}
