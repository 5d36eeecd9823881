package dev.trtllm.operator.simulation;

import dev.trtllm.operator.api.ContainerOptions;
import dev.trtllm.operator.api.RunKind;
import dev.trtllm.operator.api.RunName;
import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.api.TrtllmBuildSpec;
import dev.trtllm.operator.run.RunIdentity;
import java.time.Instant;
import java.util.List;

/** A build in the API server: what the user has asked for, and the status last stored. */
final class ModelRun {
  final String name;

  /** A hold by the spec cannot be told from a person's, so each run gets only one of the two. */
  final boolean usesHold;

  boolean hold;
  boolean cancel;
  boolean restored;
  RunStatus status = RunStatus.NEW;

  ModelRun(String name, boolean usesHold) {
    this.name = name;
    this.usesHold = usesHold;
  }

  TrtllmBuildSpec spec() {
    ContainerOptions none =
        new ContainerOptions(
            null, ContainerOptions.RuntimeName.NONE, List.of(), null, null, null, null);
    return new TrtllmBuildSpec(
        null,
        new TrtllmBuildSpec.Source("/src/" + name, null),
        none,
        null,
        null,
        List.of(),
        List.of(),
        2,
        hold,
        cancel,
        null);
  }

  RunIdentity identity() {
    return new RunIdentity(
        "team",
        new RunName(RunKind.TRTLLM_BUILD, name),
        "0123456789ab",
        restored,
        Instant.EPOCH,
        1);
  }

  boolean owns(ModelJob job) {
    return job.script.startsWith(identity().directory(ModelFiles.ROOT) + "/");
  }
}
