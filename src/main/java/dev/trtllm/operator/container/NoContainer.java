package dev.trtllm.operator.container;

import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Runs on the node itself. */
public final class NoContainer implements ContainerRuntime {
  @Override
  public Start start(Container container) {
    return new Start(List.of(), List.of("bash"), Map.of());
  }

  @Override
  public Optional<Importer> importer() {
    return Optional.empty();
  }
}
