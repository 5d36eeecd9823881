package dev.trtllm.operator.container;

import static java.util.Objects.requireNonNullElse;

import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * An image in a registry.
 *
 * @param version {@code :tag} or {@code @sha256:digest}
 */
public record ImageReference(String registry, String repository, String version) {
  static final String DOCKER_HUB_LOGIN = "https://index.docker.io/v1/";

  private static final String DOCKER_HUB = "docker.io";
  private static final String DOCKER_HUB_API = "registry-1.docker.io";

  private static final Pattern REFERENCE =
      Pattern.compile(
          "(?:([A-Za-z0-9][\\w.-]*+(?::\\d{1,5})?)#|(localhost(?::\\d{1,5})?|\\w[\\w-]*+(?:\\.[\\w.-]++(?::\\d{1,5})?|:\\d{1,5}))/)?([a-z0-9][a-z0-9._/-]*+)(:\\w[\\w.-]{0,127})?(@sha256:[0-9a-f]{64})?");

  /** Takes Docker's form and enroot's, with or without a scheme. */
  public static Optional<ImageReference> parse(String text) {
    Matcher parts = REFERENCE.matcher(text.replaceFirst("\\A(https?|docker)://", ""));
    if (!parts.matches()) {
      return Optional.empty();
    }
    String registry =
        requireNonNullElse(parts.group(1), requireNonNullElse(parts.group(2), DOCKER_HUB));
    String version =
        requireNonNullElse(parts.group(5), requireNonNullElse(parts.group(4), ":latest"));
    return Optional.of(
        new ImageReference(registry.toLowerCase(Locale.ROOT), parts.group(3), version));
  }

  /** The same image at a mirror, which may have a path of its own. */
  public Optional<ImageReference> at(String mirror) {
    String host = mirror.replaceFirst("\\Ahttps?://", "").replaceFirst("/+\\z", "");
    return parse((host + "/").replaceFirst("/", "#") + repository + version);
  }

  /** A stored image name as Docker takes it. */
  public static String dockerName(String image) {
    return parse(image).map(reference -> reference.forDocker().toString()).orElse(image);
  }

  public String tagOrDigest() {
    return version.substring(1);
  }

  public ImageReference withTag(String tag) {
    return new ImageReference(registry, repository, ":" + tag);
  }

  /** One name for all of Docker Hub's. */
  static String canonical(String registry) {
    return registry.endsWith("." + DOCKER_HUB) ? DOCKER_HUB : registry;
  }

  boolean isOnDockerHub() {
    return canonical(registry).equals(DOCKER_HUB);
  }

  /** The host and port that answer for the registry. */
  String apiAddress() {
    return isOnDockerHub() ? DOCKER_HUB_API : registry;
  }

  String apiRepository() {
    return isOnDockerHub() && !repository.contains("/") ? "library/" + repository : repository;
  }

  /** The key under which Docker's client looks for this image's login. */
  String dockerLoginKey() {
    return isOnDockerHub() && !registry.equals(DOCKER_HUB_API) ? DOCKER_HUB_LOGIN : registry;
  }

  public String host() {
    return registry.replaceFirst(":\\d+\\z", "");
  }

  /**
   * The same image for Docker and Apptainer, which take a host with neither a dot nor a port for a
   * user of Docker Hub.
   */
  ImageReference forDocker() {
    return toString().contains("#")
        ? new ImageReference(host() + ":443", repository, version)
        : this;
  }

  /**
   * The shortest form that is read back as this image: Docker's, or else enroot's. A bare name
   * stays bare, as it may be an image that exists only on a node.
   */
  @Override
  public String toString() {
    String name = repository + version;
    return Stream.of(name, registry + "/" + name)
        .filter(text -> parse(text).equals(Optional.of(this)))
        .findFirst()
        .orElse(registry + "#" + name);
  }
}
