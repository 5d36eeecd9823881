package dev.trtllm.operator.channel;

import dev.trtllm.operator.api.Run;
import dev.trtllm.operator.api.RunName;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The runs of one namespace, and the {@code after} edges between them. */
public interface RunGraph {
  Optional<Run<?>> find(RunName name);

  /** The runs that have an edge from this one, finished or not. */
  List<Run<?>> after(RunName parent);

  /** The run and all that it comes after, however far up. */
  default Collection<Run<?>> lineage(Run<?> run) {
    Map<RunName, Run<?>> found = new LinkedHashMap<>(Map.of(run.runName(), run));
    Deque<Run<?>> open = new ArrayDeque<>(found.values());
    while (!open.isEmpty()) {
      open.remove().getSpec().after().stream()
          .flatMap(edge -> find(edge.parent()).stream())
          .filter(parent -> found.putIfAbsent(parent.runName(), parent) == null)
          .forEach(open::add);
    }
    return found.values();
  }

  static RunGraph of(Collection<Run<?>> runs) {
    Map<RunName, Run<?>> byName = new HashMap<>();
    Map<RunName, List<Run<?>>> byParent = new HashMap<>();
    for (Run<?> run : runs) {
      byName.put(run.runName(), run);
      run.getSpec()
          .after()
          .forEach(
              edge -> byParent.computeIfAbsent(edge.parent(), none -> new ArrayList<>()).add(run));
    }
    return new RunGraph() {
      @Override
      public Optional<Run<?>> find(RunName name) {
        return Optional.ofNullable(byName.get(name));
      }

      @Override
      public List<Run<?>> after(RunName parent) {
        return byParent.getOrDefault(parent, List.of());
      }
    };
  }
}
