package dev.trtllm.operator.kube;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.trtllm.operator.api.TrtllmBuildSpec;
import dev.trtllm.operator.trtllm.BuildPlan;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.javaoperatorsdk.operator.processing.event.ResourceID;
import java.net.HttpURLConnection;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Reads Secrets one at a time, by name. Watching them would need the right to list, and would put
 * every Secret of a namespace in our memory.
 */
public final class Secrets {
  /**
   * Long enough that a thousand builds that start together, or wait for a missing Secret, ask once.
   */
  private static final Duration FRESH = Duration.ofSeconds(1);

  private final KubernetesClient client;
  private final Map<ResourceID, Reading> recent = new ConcurrentHashMap<>();

  private record Reading(Optional<Map<String, String>> data, Instant time) {}

  public Secrets(KubernetesClient client) {
    this.client = client;
  }

  /** Empty if there is no such Secret, or we may not read it. */
  public Optional<Map<String, String>> read(String namespace, String name) {
    Instant now = Instant.now();
    recent.values().removeIf(reading -> reading.time().plus(FRESH).isBefore(now));
    ResourceID id = new ResourceID(name, namespace);
    Reading known = recent.get(id);
    if (known != null) {
      return known.data();
    }
    Optional<Map<String, String>> data = fetch(namespace, name);
    recent.put(id, new Reading(data, now));
    return data;
  }

  /** A Secret's data as text, or empty if there is no such Secret. */
  public static Optional<Map<String, String>> dataOf(
      KubernetesClient client, String namespace, String name) {
    return Optional.ofNullable(client.secrets().inNamespace(namespace).withName(name).get())
        .map(secret -> textOf(secret.getData()));
  }

  /** The same, of data as the API has it. */
  public static Map<String, String> textOf(Map<String, String> encoded) {
    Map<String, String> data = new HashMap<>();
    encoded.forEach((key, value) -> data.put(key, decode(value)));
    if (encoded.containsKey(TrtllmBuildSpec.Patch.KEY)) {
      data.put(
          BuildPlan.PATCH_IN_BASE64,
          requireNonNullElse(encoded.get(TrtllmBuildSpec.Patch.KEY), ""));
    }
    return Map.copyOf(data);
  }

  private static String decode(@Nullable String base64) {
    return new String(Base64.getDecoder().decode(requireNonNullElse(base64, "")), UTF_8);
  }

  private Optional<Map<String, String>> fetch(String namespace, String name) {
    try {
      return dataOf(client, namespace, name);
    } catch (KubernetesClientException e) {
      if (e.getCode() == HttpURLConnection.HTTP_FORBIDDEN) {
        return Optional.empty();
      }
      throw e;
    }
  }
}
