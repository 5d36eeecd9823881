package dev.trtllm.operator.faults;

import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.api.Api;
import dev.trtllm.operator.api.TrtllmBuild;
import dev.trtllm.operator.e2e.Program;
import dev.trtllm.operator.e2e.Sandbox;
import dev.trtllm.operator.e2e.Yaml;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import java.util.List;
import java.util.Map;

/** What other people and programs do to runs and their jobs. */
final class Outsider {
  /** A job that stays pending until {@link #letStart}. */
  static final String POSTPONED = "slurm: {extraArgs: ['--begin=now+3600']}";

  /** A job that {@link #preempt} displaces: two of these do not fit on the node. */
  static final String PREEMPTIBLE =
      "slurm: {partition: preemptible, nodeList: node1, memory: 130G}";

  private Outsider() {}

  static void letStart(String id) {
    Program.output("scontrol", "update", "JobId=" + id, "StartTime=now");
  }

  static void preempt() {
    Program.output(
        "sbatch",
        "--partition=urgent",
        "--nodelist=node1",
        "--mem=130G",
        "--output=/dev/null",
        "--wrap=true");
  }

  static void setFinalizers(Probe build, String... finalizers) {
    patch(build, Map.of("finalizers", List.of(finalizers)));
  }

  static void abandon(Probe build) {
    patch(build, Map.of("annotations", Map.of(Api.ABANDON, "true")));
  }

  /** Removes the resource as the loss of a Kubernetes cluster would, finalizer or not. */
  static void destroy(Probe build) {
    build.run().resource().delete();
    setFinalizers(build);
    Sandbox.eventually(build.name() + " is gone").until(() -> build.run().resource().get() == null);
  }

  /** Gives what restores the resource. The API server drops the status, as in any restore. */
  static Runnable backUp(Probe build) {
    TrtllmBuild saved = (TrtllmBuild) build.run().resource().require();
    saved.getMetadata().setUid(null);
    saved.getMetadata().setResourceVersion(null);
    saved.getMetadata().setManagedFields(List.of());
    return () -> assertThat(Sandbox.API.resource(saved).create().getStatus()).isNull();
  }

  private static void patch(Probe build, Map<String, Object> metadata) {
    build
        .run()
        .resource()
        .patch(PatchContext.of(PatchType.JSON_MERGE), Yaml.json(Map.of("metadata", metadata)));
  }
}
