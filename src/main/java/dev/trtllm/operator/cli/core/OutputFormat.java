package dev.trtllm.operator.cli.core;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;

/** What {@code -o} takes. */
public enum OutputFormat {
  JSON,
  YAML;

  public static final String HELP = "Print json or yaml instead.";

  public String of(Object value) {
    KubernetesSerialization serialization = new KubernetesSerialization();
    JsonNode tree = serialization.convertValue(value, JsonNode.class);
    // As kubectl does: they are the API server's bookkeeping.
    tree.findParents("managedFields")
        .forEach(metadata -> ((ObjectNode) metadata).remove("managedFields"));
    return this == JSON
        ? tree.toPrettyString()
        : serialization.asYaml(tree).replaceFirst("\\A---\n", "").stripTrailing();
  }

  public String ofList(List<?> items) {
    return of(new TreeMap<>(Map.of("apiVersion", "v1", "kind", "List", "items", items)));
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
