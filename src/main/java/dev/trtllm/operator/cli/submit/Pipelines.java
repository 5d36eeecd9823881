package dev.trtllm.operator.cli.submit;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.trtllm.operator.api.Api;
import dev.trtllm.operator.api.RunKind;
import dev.trtllm.operator.cli.core.Manifests;
import dev.trtllm.operator.cli.core.Problem;
import dev.trtllm.operator.text.Printable;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/** What the runs of one file need in order to be created as a whole. */
final class Pipelines {
  /** Those of Kubernetes' generated names, which spell no words. */
  private static final String LETTERS = "bcdfghjklmnpqrstvwxz2456789";

  private static final int SUFFIX_LENGTH = 5;
  private static final int MAX_STEM = 253 - 1 - SUFFIX_LENGTH;

  private Pipelines() {}

  static String suffix(Random random) {
    return random
        .ints(SUFFIX_LENGTH, 0, LETTERS.length())
        .mapToObj(i -> LETTERS.substring(i, i + 1))
        .collect(joining());
  }

  /**
   * Adds the suffix to each name, and to each edge that leads to a run of the same file.
   *
   * @param namespace that of the manifests which name none
   */
  static void rename(List<ObjectNode> manifests, String namespace, String suffix) {
    Map<List<String>, String> names = new HashMap<>();
    for (ObjectNode manifest : manifests) {
      JsonNode old = manifest.at("/metadata/name");
      if (!old.isTextual()) {
        continue;
      }
      if (old.asText().length() > MAX_STEM) {
        throw Problem.usage(
            "--fresh needs names of at most %d characters. Shorten %s."
                .formatted(MAX_STEM, Printable.clip(old.asText(), 40)));
      }
      String fresh = old.asText() + "-" + suffix;
      if (names.put(key(manifest, namespace, manifest, old.asText()), fresh) != null) {
        throw Problem.usage(
            "The file has two of %s %s. Give each its own name."
                .formatted(manifest.path("kind").asText(), old.asText()));
      }
      manifest.withObjectProperty("metadata").put("name", fresh);
    }
    for (ObjectNode manifest : manifests) {
      for (JsonNode edge : manifest.at("/spec/after")) {
        String fresh = names.get(key(manifest, namespace, edge, edge.path("name").asText()));
        if (fresh != null && edge instanceof ObjectNode editable) {
          editable.put("name", fresh);
        }
      }
    }
  }

  /**
   * Builds with a channel come last. If the command is cut off, there is then no such build without
   * its tests, which the channel would take for good.
   */
  static List<Integer> creationOrder(List<ObjectNode> manifests) {
    return IntStream.range(0, manifests.size())
        .boxed()
        .sorted(Comparator.comparing(i -> hasChannel(manifests.get(i))))
        .toList();
  }

  /** A misspelt edge would leave a build untested, and its channel would take it all the same. */
  static void checkTests(List<ObjectNode> manifests, String namespace, Consumer<String> remark) {
    Set<List<String>> runs =
        manifests.stream()
            .map(run -> key(run, namespace, run, run.at("/metadata/name").asText()))
            .collect(toSet());
    List<List<String>> parents =
        manifests.stream()
            .flatMap(
                run ->
                    run.at("/spec/after")
                        .valueStream()
                        .map(edge -> key(run, namespace, edge, edge.path("name").asText())))
            .toList();
    Optional<String> outside =
        parents.stream()
            .filter(parent -> !runs.contains(parent))
            .findFirst()
            .map(parent -> parent.get(1) + " " + parent.get(2));
    for (ObjectNode build : manifests.stream().filter(Pipelines::hasChannel).toList()) {
      String name = build.at("/metadata/name").asText();
      if (outside.isPresent()
          && !build.at("/spec").has("after")
          && !parents.contains(key(build, namespace, build, name))) {
        throw Problem.usage(
            "Nothing in the file comes after TrtllmBuild %s, so its channel would take it untested. A run comes after %s, which is not in the file. Correct that entry's name or kind, or create the build apart."
                .formatted(name, outside.get()));
      }
    }
    outside
        .filter(any -> manifests.stream().anyMatch(Pipelines::hasChannel))
        .ifPresent(
            parent ->
                remark.accept(
                    "Warning: a run comes after %s, which is not in the file.".formatted(parent)));
  }

  private static boolean hasChannel(ObjectNode manifest) {
    return Manifests.isBuild(manifest) && manifest.at("/metadata/labels").has(Api.CHANNEL);
  }

  private static List<String> key(
      ObjectNode manifest, String namespace, JsonNode withKind, String name) {
    return List.of(
        manifest.at("/metadata/namespace").asText(namespace),
        withKind.path("kind").asText(RunKind.SLURM_JOB.toString()),
        name);
  }
}
