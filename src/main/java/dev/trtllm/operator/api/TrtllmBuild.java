package dev.trtllm.operator.api;

import io.fabric8.kubernetes.model.annotation.Categories;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.Plural;
import io.fabric8.kubernetes.model.annotation.Version;
import java.util.Optional;

/** One compile of TensorRT-LLM. */
@Group(Api.GROUP)
@Version(Api.VERSION)
@Plural("trtllmbuilds")
@Categories(Api.CATEGORY)
public final class TrtllmBuild extends Run<TrtllmBuildSpec> {
  @Override
  public RunName runName() {
    return new RunName(RunKind.TRTLLM_BUILD, getMetadata().getName());
  }

  public Optional<String> channel() {
    return Optional.ofNullable(getMetadata().getLabels().get(Api.CHANNEL))
        .filter(name -> !name.isEmpty());
  }
}
