package dev.trtllm.operator.cli.core;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Changes a spec by dotted paths. A null value changes nothing, as for a flag that was not given.
 */
public record SpecEditor(ObjectNode spec) {
  private static final ObjectMapper JSON = new ObjectMapper();

  public SpecEditor set(String path, @Nullable Object value) {
    if (value != null && !(value instanceof List<?> items && items.isEmpty())) {
      parent(path).set(last(path), JSON.valueToTree(value));
    }
    return this;
  }

  public SpecEditor add(String path, List<?> items) {
    for (Object item : items) {
      ObjectNode parent = parent(path);
      ArrayNode list =
          parent.get(last(path)) instanceof ArrayNode existing
              ? existing
              : parent.putArray(last(path));
      list.add(JSON.<JsonNode>valueToTree(item));
    }
    return this;
  }

  public SpecEditor remove(String path) {
    if (spec.at("/" + path.replace('.', '/')).isMissingNode()) {
      return this;
    }
    parent(path).remove(last(path));
    return this;
  }

  public SpecEditor removeItems(String path, Predicate<JsonNode> unwanted) {
    if (spec.at("/" + path.replace('.', '/')) instanceof ArrayNode list) {
      list.removeIf(unwanted);
    }
    return this;
  }

  private ObjectNode parent(String path) {
    ObjectNode node = spec;
    String[] names = path.split("\\.", -1);
    for (int i = 0; i < names.length - 1; i++) {
      if (node.hasNonNull(names[i]) && !node.get(names[i]).isObject()) {
        throw Problem.usage(
            "Cannot set " + path + ", because " + names[i] + " has no fields. Set it whole.");
      }
      node = node.withObjectProperty(names[i]);
    }
    return node;
  }

  private static String last(String path) {
    return path.substring(path.lastIndexOf('.') + 1);
  }
}
