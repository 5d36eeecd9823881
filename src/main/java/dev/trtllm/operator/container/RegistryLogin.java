package dev.trtllm.operator.container;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.util.Base64;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;

/** A user and password for one registry. */
public record RegistryLogin(String user, String password) {
  private static final ObjectMapper JSON = new ObjectMapper();

  /** The registry's entry in a Docker config.json. Empty if it has none, or is no such file. */
  public static Optional<RegistryLogin> find(String dockerConfig, ImageReference image) {
    try {
      for (Map.Entry<String, JsonNode> entry :
          JSON.readTree(dockerConfig).path("auths").properties()) {
        if (registry(entry.getKey()).equals(ImageReference.canonical(image.registry()))) {
          return of(entry.getValue());
        }
      }
      return Optional.empty();
    } catch (IOException | IllegalArgumentException unreadable) {
      return Optional.empty();
    }
  }

  private static Optional<RegistryLogin> of(JsonNode entry) {
    if (entry.hasNonNull("username") && entry.hasNonNull("password")) {
      return Optional.of(
          new RegistryLogin(entry.get("username").asText(), entry.get("password").asText()));
    }
    String[] pair =
        new String(Base64.getDecoder().decode(entry.path("auth").asText("")), UTF_8).split(":", 2);
    return pair.length == 2 ? Optional.of(new RegistryLogin(pair[0], pair[1])) : Optional.empty();
  }

  private static String registry(String key) {
    String host = key.replaceFirst("\\Ahttps?://", "").split("/", 2)[0].toLowerCase(Locale.ROOT);
    return ImageReference.canonical(host);
  }

  @Override
  public String toString() {
    return "RegistryLogin";
  }
}
