package dev.trtllm.operator.api;

import com.fasterxml.jackson.annotation.JsonIgnore;
import io.fabric8.kubernetes.api.model.Namespaced;
import io.fabric8.kubernetes.client.CustomResource;
import java.util.ArrayList;
import java.util.List;

/** One of the three kinds of resource. */
public abstract class OwnResource<S, T> extends CustomResource<S, T> implements Namespaced {
  @JsonIgnore private final List<String> unknownValues = new ArrayList<>();

  /** Values that only a later release knows, and that were read as null. Its reader adds them. */
  public List<String> unknownValues() {
    return unknownValues;
  }
}
