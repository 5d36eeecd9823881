package dev.trtllm.operator.e2e;

import static java.util.Objects.requireNonNullElse;
import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.api.Condition;
import dev.trtllm.operator.api.SlurmCluster;
import dev.trtllm.operator.api.SlurmClusterStatus;
import io.fabric8.kubernetes.client.dsl.Resource;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import java.util.Map;

/** A SlurmCluster in the sandbox's API server. */
public record ClusterHandle(Resource<SlurmCluster> resource) {
  public SlurmClusterStatus status() {
    return requireNonNullElse(resource.get().getStatus(), SlurmClusterStatus.NEW);
  }

  /** Waits for the Ready condition to have this reason, which is Connected when it is True. */
  public Condition awaitReason(String reason) {
    Sandbox.eventually("Ready with reason " + reason)
        .untilAsserted(
            () ->
                assertThat(status().conditions())
                    .as(() -> status().conditions().toString())
                    .extracting(Condition::reason)
                    .containsExactly(reason));
    return status().conditions().get(0);
  }

  public void awaitReady() {
    assertThat(awaitReason("Connected").status()).isEqualTo("True");
  }

  public void edit(String spec) {
    resource.patch(
        PatchContext.of(PatchType.JSON_MERGE), Yaml.json(Map.of("spec", Yaml.parse(spec))));
  }
}
