package dev.trtllm.operator.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.api.Phase;
import dev.trtllm.operator.api.Run;
import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.text.Sha256;
import io.fabric8.kubernetes.client.dsl.Resource;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Predicate;

/** A TrtllmBuild or SlurmJob in the sandbox's API server. */
public record RunHandle(String namespace, String name, Resource<? extends Run<?>> resource) {
  public RunStatus status() {
    return resource.require().statusOrNew();
  }

  /** Waits for a status, and fails at once if the run ends without it. */
  public RunStatus until(String what, Predicate<RunStatus> condition) {
    AtomicReference<RunStatus> last = new AtomicReference<>(RunStatus.NEW);
    try {
      Sandbox.eventually(name + ": " + what)
          .until(
              () -> condition.test(last.updateAndGet(old -> status())) || last.get().hasFinished());
    } catch (org.awaitility.core.ConditionTimeoutException e) {
      throw new AssertionError(name + " never was " + what + ": " + Yaml.json(last.get()), e);
    }
    assertThat(condition.test(last.get()))
        .as(
            () ->
                name + " ended before it was " + what + ": " + Yaml.json(last.get()) + "\n" + log())
        .isTrue();
    return last.get();
  }

  public RunStatus awaitPhase(Phase phase) {
    return until(phase.toString(), status -> status.phase() == phase);
  }

  public RunStatus awaitReason(String reason) {
    return until(reason, status -> reason.equals(status.reason()));
  }

  public RunStatus awaitSuccess() {
    return awaitPhase(Phase.SUCCEEDED);
  }

  public RunStatus awaitFailure(String reason) {
    return until(
        "Failed with " + reason,
        status -> status.phase() == Phase.FAILED && reason.equals(status.reason()));
  }

  public String awaitJobId() {
    return until("given a job id", status -> status.jobId() != null).jobId();
  }

  /** The current job's log; empty if there is none. */
  public String log() {
    String path = status().logPath();
    return path == null ? "" : Sandbox.read(Path.of(path));
  }

  public String directory() {
    return Path.of(status().jobs().get(0).directory()).getParent().toString();
  }

  public void edit(String spec) {
    resource.patch(
        PatchContext.of(PatchType.JSON_MERGE), Yaml.json(Map.of("spec", Yaml.parse(spec))));
  }

  /** {@code metadata} is laid over its own, and null removes. */
  public void editMetadata(String metadata) {
    resource.patch(PatchContext.of(PatchType.JSON_MERGE), "{\"metadata\": " + metadata + "}");
  }

  /**
   * Puts so many seeded bytes in place of the miniature's small wheel, and records them as built.
   */
  public Path enlargeWheel(int mebibytes) throws IOException {
    Path wheel = Path.of(awaitSuccess().result().wheel());
    Sandbox.eventually("the operator's last write")
        .until(() -> status().lastJob().orElseThrow().usage() != null);
    MessageDigest digest = Sha256.start();
    Random random = new Random(1);
    byte[] block = new byte[1 << 20];
    try (OutputStream out = Files.newOutputStream(wheel)) {
      for (int i = 0; i < mebibytes; i++) {
        random.nextBytes(block);
        digest.update(block);
        out.write(block);
      }
    }
    Map<String, Object> result =
        Map.of("sha256", HexFormat.of().formatHex(digest.digest()), "sizeBytes", Files.size(wheel));
    resource
        .subresource("status")
        .patch(
            PatchContext.of(PatchType.JSON_MERGE),
            Yaml.json(Map.of("status", Map.of("result", result))));
    return wheel;
  }

  public void deleteAndWait() {
    resource.delete();
    Sandbox.eventually(name + " is gone").until(() -> resource.get() == null);
  }

  /** The reasons of its Events, oldest first. */
  public List<String> events() {
    return Sandbox.API
        .v1()
        .events()
        .inNamespace(namespace)
        .withField("involvedObject.name", name)
        .list()
        .getItems()
        .stream()
        .map(event -> event.getReason())
        .toList();
  }
}
