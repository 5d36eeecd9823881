package dev.trtllm.operator.cli.core;

import dev.trtllm.operator.api.InheritedSettings;
import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.RunKind;
import dev.trtllm.operator.api.RunName;
import dev.trtllm.operator.api.SlurmClusterSpec;
import dev.trtllm.operator.api.SlurmClusterStatus;
import dev.trtllm.operator.api.TrtllmBuildSpec;
import dev.trtllm.operator.kube.Planner;
import dev.trtllm.operator.run.ClusterFacts;
import dev.trtllm.operator.run.Facts;
import dev.trtllm.operator.run.Inputs;
import dev.trtllm.operator.run.PlanStopped;
import dev.trtllm.operator.run.RunIdentity;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** What a build's compile would ask for, by the operator's own sizing and without a login. */
public final class BuildPreview {
  private static final RunIdentity NO_RUN =
      new RunIdentity(
          "", new RunName(RunKind.TRTLLM_BUILD, "preview"), "", false, Instant.EPOCH, 1);

  private BuildPreview() {}

  /** Empty if the build cannot be planned. Its status would then say why. */
  public static Optional<JobStatus.Request> of(
      TrtllmBuildSpec build, SlurmClusterSpec cluster, SlurmClusterStatus offers) {
    InheritedSettings inherited = InheritedSettings.from(cluster);
    Facts facts =
        new Facts(
            NO_RUN,
            false,
            false,
            List.of(),
            new ClusterFacts(inherited, offers.clusterName(), null, true, offers),
            Map.of(),
            Map.of(),
            Map.of(),
            name -> Optional.empty(),
            null);
    try {
      return Optional.of(
          Planner.plan(build, NO_RUN, inherited).main().launch(Inputs.NONE, facts).request());
    } catch (PlanStopped invalid) {
      return Optional.empty();
    }
  }
}
