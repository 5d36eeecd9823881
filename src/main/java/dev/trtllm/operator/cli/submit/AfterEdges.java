package dev.trtllm.operator.cli.submit;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.trtllm.operator.api.RunKind;
import dev.trtllm.operator.api.RunName;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/**
 * Merges {@code --after} into a manifest's edges. Their order matters, because a job gets the wheel
 * of the first build among them.
 *
 * @param replaces whether the flag displaces the edges to runs of the same kind, as in a rerun
 * @param siblings the runs that are created together, as {@code KIND/NAME}
 */
record AfterEdges(boolean replaces, Set<String> siblings) {
  static AfterEdges ofRerun() {
    return new AfterEdges(true, Set.of());
  }

  static AfterEdges among(List<ObjectNode> manifests) {
    return new AfterEdges(
        false,
        manifests.stream()
            .map(run -> kind(run) + "/" + run.at("/metadata/name").asText())
            .collect(Collectors.toSet()));
  }

  void apply(ObjectNode manifest, List<RunName> parents, Consumer<String> remark) {
    ObjectNode spec = manifest.withObjectProperty("spec");
    // The API server has better words for an after that is not a list.
    if (parents.isEmpty() || (spec.hasNonNull("after") && !spec.path("after").isArray())) {
      return;
    }
    List<JsonNode> old = spec.path("after").valueStream().toList();
    // The jobs of a pipeline go on using its own build.
    List<JsonNode> edges =
        new ArrayList<>(old.stream().filter(edge -> siblings.contains(parent(edge))).toList());
    for (RunName parent : parents) {
      JsonNode edge =
          JsonNodeFactory.instance
              .objectNode()
              .put("kind", parent.kind().toString())
              .put("name", parent.name());
      if (edges.stream().noneMatch(other -> same(other, edge))) {
        edges.add(edge);
      }
    }
    List<JsonNode> dropped = new ArrayList<>();
    for (JsonNode edge : old) {
      if (edges.stream().noneMatch(other -> same(other, edge))) {
        boolean displaced =
            replaces
                && parents.stream().anyMatch(parent -> parent.kind().toString().equals(kind(edge)));
        (displaced ? dropped : edges).add(edge);
      }
    }
    spec.putArray("after").addAll(edges);
    if (!dropped.isEmpty()) {
      remark.accept(
          "It comes after %s, and no longer after %s.".formatted(listed(edges), listed(dropped)));
    }
    List<JsonNode> builds =
        edges.stream().filter(edge -> kind(edge).equals(RunKind.TRTLLM_BUILD.toString())).toList();
    if (builds.size() > 1 && kind(manifest).equals(RunKind.SLURM_JOB.toString())) {
      remark.accept(
          "Of %s, the first that has a result gives the job its wheel.".formatted(listed(builds)));
    }
  }

  private static boolean same(JsonNode one, JsonNode other) {
    return describe(one).equals(describe(other));
  }

  private static String listed(List<JsonNode> edges) {
    return edges.stream().map(AfterEdges::describe).collect(joining(" and "));
  }

  private static String describe(JsonNode edge) {
    String when = edge.path("when").asText("Succeeded");
    return parent(edge) + (when.equals("Succeeded") ? "" : " (" + when + ")");
  }

  private static String parent(JsonNode edge) {
    return kind(edge) + "/" + edge.path("name").asText();
  }

  private static String kind(JsonNode node) {
    return node.path("kind").asText(RunKind.SLURM_JOB.toString());
  }
}
