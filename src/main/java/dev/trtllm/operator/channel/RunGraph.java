package dev.trtllm.operator.channel;

import dev.trtllm.operator.api.Run;
import dev.trtllm.operator.api.RunName;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;

/** The runs of one namespace, and the {@code after} edges between them. */
public interface RunGraph {
  Optional<Run<?>> find(RunName name);

  /** The runs that have an edge from this one, finished or not. */
  List<Run<?>> after(RunName parent);

  /**
   * The run and all that it comes after, however far up.
   *
   * @param isNew is asked about each, and must say no the second time, so that a cycle ends
   */
  default List<Run<?>> lineage(Run<?> run, Predicate<Run<?>> isNew) {
    List<Run<?>> found = new ArrayList<>(isNew.test(run) ? List.of(run) : List.of());
    for (int next = 0; next < found.size(); next++) {
      found.get(next).getSpec().after().stream()
          .flatMap(edge -> find(edge.parent()).stream())
          .filter(isNew)
          .forEach(found::add);
    }
    return found;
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
