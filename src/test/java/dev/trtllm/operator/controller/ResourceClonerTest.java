package dev.trtllm.operator.controller;

import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.api.SlurmCluster;
import dev.trtllm.operator.api.SlurmJob;
import dev.trtllm.operator.api.TrtllmBuild;
import io.fabric8.kubernetes.client.CustomResource;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ResourceClonerTest {
  private static final KubernetesSerialization YAML = new KubernetesSerialization();

  @ParameterizedTest
  @ValueSource(classes = {TrtllmBuild.class, SlurmJob.class, SlurmCluster.class})
  void aCopyIsWholeAndChangingItLeavesTheCachedResourceAlone(
      Class<? extends CustomResource<?, ?>> type) {
    CustomResource<?, ?> cached =
        YAML.unmarshal(
            """
            metadata: {name: a, resourceVersion: "7", annotations: {k: v}, finalizers: [f]}
            spec: {hold: true, workDir: /w}
            status: {observedGeneration: 3}
            """,
            type);
    String before = YAML.asJson(cached);

    CustomResource<?, ?> copy = new ResourceCloner().clone(cached);
    assertThat(YAML.asJson(copy)).isEqualTo(before);
    copy.setStatus(null);
    copy.getMetadata().getAnnotations().clear();
    copy.getMetadata().setResourceVersion("8");

    assertThat(YAML.asJson(cached)).isEqualTo(before).contains("observedGeneration");
  }
}
