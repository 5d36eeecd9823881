package dev.trtllm.operator.trtllm;

import dev.trtllm.operator.api.ContainerOptions;
import dev.trtllm.operator.api.FailureReason;
import dev.trtllm.operator.container.ImageReference;
import dev.trtllm.operator.run.PlanStopped;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The image that a source tree is meant to be built in.
 *
 * @param byVersion whether nobody named it, so that its tag is only the source's version
 */
record ImageChoice(String reference, String reason, boolean byVersion) {
  private static final String PROPERTIES = "jenkins/current_image_tags.properties";
  private static final String PUBLIC_IMAGE = "nvcr.io/nvidia/tensorrt-llm/devel:";
  private static final Pattern VARIABLE = Pattern.compile("\\$\\{?(\\w+)}?");

  static ImageChoice of(
      ContainerOptions options, Checkout checkout, Optional<String> cpuArchitecture)
      throws PlanStopped {
    if (options.image() != null) {
      return new ImageChoice(options.image(), "It is set as container.image.", false);
    }
    String key =
        cpuArchitecture.filter("aarch64"::equals).isPresent()
            ? "LLM_SBSA_DOCKER_IMAGE"
            : "LLM_DOCKER_IMAGE";
    String nodes =
        cpuArchitecture
            .map(cpu -> "for " + cpu + " nodes")
            .orElse("for x86_64 nodes, which is a guess (set container.cpuArchitecture)");
    String origin = "It is " + key + " of " + PROPERTIES + ", " + nodes;
    Optional<ImageReference> named =
        Optional.ofNullable(checkout.properties().get(key))
            .map(value -> expand(value, checkout.properties()))
            .flatMap(ImageReference::parse);
    String mirror = options.imageMirror();
    if (named.isPresent() && mirror != null) {
      ImageReference mirrored =
          named
              .get()
              .at(mirror)
              .orElseThrow(
                  () ->
                      PlanStopped.invalid(
                          "container.imageMirror must be a registry such as"
                              + " registry.example.org/nvidia, with its path in lower case."));
      return new ImageChoice(mirrored.toString(), origin + ", at container.imageMirror.", false);
    }
    if (named.isPresent() && !named.get().host().endsWith(".nvidia.com")) {
      return new ImageChoice(named.get().toString(), origin + ".", false);
    }
    String version =
        checkout
            .version()
            .orElseThrow(
                () ->
                    PlanStopped.failing(
                        FailureReason.IMAGE_NOT_FOUND,
                        "container.image is not set, and the login node finds no version in "
                            + checkout.path()
                            + "/tensorrt_llm/version.py to pick one by.",
                        "Set container.image."));
    String why =
        named.isPresent()
            ? PROPERTIES
                + " names a registry that only NVIDIA can reach, and container.imageMirror is not"
                + " set"
            : PROPERTIES + " has no " + key;
    return new ImageChoice(
        PUBLIC_IMAGE + version, "It is the public image " + nodes + ": " + why + ".", true);
  }

  /** The file must parse as shell too, so a value may be quoted and may refer to another. */
  private static String expand(String value, Map<String, String> properties) {
    return VARIABLE
        .matcher(unquote(value))
        .replaceAll(
            name -> Matcher.quoteReplacement(unquote(properties.getOrDefault(name.group(1), ""))));
  }

  private static String unquote(String value) {
    return value.strip().replaceAll("[\"']", "");
  }
}
