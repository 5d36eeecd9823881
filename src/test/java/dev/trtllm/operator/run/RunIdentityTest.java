package dev.trtllm.operator.run;

import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.api.Api;
import dev.trtllm.operator.api.TrtllmBuild;
import dev.trtllm.operator.api.TrtllmBuildSpec;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import java.util.Map;
import org.junit.jupiter.api.Test;

class RunIdentityTest {
  private final RunIdentity original = RunIdentity.of(build("uid-1", null, "{source: {path: /a}}"));

  @Test
  void aRestoredResourceKeepsItsRunThoughEditableFieldsDiffer() {
    RunIdentity restored =
        RunIdentity.of(
            build(
                "uid-2",
                original.id(),
                "{source: {path: /a}, cancel: true, slurm: {timeLimit: 3h}}"));

    assertThat(restored.id()).isEqualTo(original.id());
    assertThat(restored.restored()).isTrue();
    assertThat(original.restored()).isFalse();
  }

  @Test
  void aSavedManifestWithAnotherSpecIsANewRun() {
    RunIdentity edited =
        RunIdentity.of(build("uid-2", original.id(), "{source: {path: /a}, build: {fast: true}}"));

    assertThat(edited.id()).isNotEqualTo(original.id());
    assertThat(edited.restored()).isFalse();
  }

  @Test
  void anAnnotationCannotChooseTheDirectory() {
    assertThat(
            RunIdentity.of(build("uid-1", "../../elsewhere", "{source: {path: /a}}"))
                .directory("/w"))
        .isEqualTo("/w/runs/team/one-" + original.id());
  }

  private static TrtllmBuild build(String uid, String runId, String spec) {
    TrtllmBuild build = new TrtllmBuild();
    build.setMetadata(
        new ObjectMetaBuilder()
            .withNamespace("team")
            .withName("one")
            .withUid(uid)
            .withGeneration(1L)
            .withCreationTimestamp("2026-01-01T00:00:00Z")
            .withAnnotations(runId == null ? Map.of() : Map.of(Api.RUN_ID, runId))
            .build());
    build.setSpec(new KubernetesSerialization().unmarshal("---\n" + spec, TrtllmBuildSpec.class));
    return build;
  }
}
