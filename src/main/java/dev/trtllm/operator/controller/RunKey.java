package dev.trtllm.operator.controller;

import dev.trtllm.operator.api.Run;
import dev.trtllm.operator.api.RunName;
import io.javaoperatorsdk.operator.processing.event.ResourceID;

/** Names a run among all that the operator sees. */
public record RunKey(String namespace, RunName name) {
  static RunKey of(Run<?> run) {
    return new RunKey(run.getMetadata().getNamespace(), run.runName());
  }

  ResourceID resourceId() {
    return new ResourceID(name.name(), namespace);
  }

  @Override
  public String toString() {
    return name.kind() + "/" + namespace + "/" + name.name();
  }
}
