package dev.trtllm.operator.e2e;

import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Manifests written as YAML fragments, and laid over one another. */
public final class Yaml {
  private static final KubernetesSerialization SERIALIZATION = new KubernetesSerialization();

  private Yaml() {}

  @SuppressWarnings("unchecked")
  public static Map<String, Object> parse(String yaml) {
    // The marker keeps a fragment that begins with a brace from being taken for JSON.
    return yaml.isBlank() ? Map.of() : SERIALIZATION.unmarshal("---\n" + yaml, Map.class);
  }

  /** Maps merge, lists add up, other values replace, and null removes. */
  public static Map<String, Object> merge(String... fragments) {
    return Stream.of(fragments).map(Yaml::parse).reduce(Map.of(), Yaml::over);
  }

  public static String json(Object value) {
    return SERIALIZATION.asJson(value);
  }

  @SuppressWarnings("unchecked")
  private static Map<String, Object> over(Map<String, Object> lower, Map<String, Object> upper) {
    Map<String, Object> merged = new LinkedHashMap<>(lower);
    upper.forEach(
        (key, value) -> {
          if (value instanceof Map<?, ?> inner && merged.get(key) instanceof Map<?, ?> below) {
            merged.put(key, over((Map<String, Object>) below, (Map<String, Object>) inner));
          } else if (value instanceof List<?> more && merged.get(key) instanceof List<?> first) {
            merged.put(key, Stream.concat(first.stream(), more.stream()).toList());
          } else {
            merged.compute(key, (same, old) -> value);
          }
        });
    return merged;
  }
}
