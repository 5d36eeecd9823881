package dev.trtllm.operator.trtllm;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.trtllm.operator.api.ContainerOptions;
import dev.trtllm.operator.run.PlanStopped;
import dev.trtllm.operator.text.KeyValues;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ImageChoiceTest {
  private static final String PROPERTIES =
      """
      # Variants come first, so keys must match exactly.
      LLM_DOCKER_IMAGE_12_9=urm.nvidia.com/sw/trt:cuda-12.9
      IMAGE_NAME="urm.nvidia.com/sw/trt"
      LLM_DOCKER_IMAGE=${IMAGE_NAME}:x86
      LLM_SBSA_DOCKER_IMAGE=artifactory.nvidia.com/local/trt:sbsa
      """;

  @ParameterizedTest
  @CsvSource({
    "x86_64, mirror.example.org:5000/nvidia/, mirror.example.org:5000/nvidia/sw/trt:x86",
    "aarch64, mirror.example.org, mirror.example.org/local/trt:sbsa",
    ", mirror.example.org, mirror.example.org/sw/trt:x86",
    "aarch64, , nvcr.io/nvidia/tensorrt-llm/devel:1.3.0rc13"
  })
  void theImageFollowsTheNodesAndTheMirror(String cpu, String mirror, String expected)
      throws PlanStopped {
    ImageChoice image = choose(mirror, PROPERTIES, "1.3.0rc13", cpu);

    assertThat(image.reference()).isEqualTo(expected);
    assertThat(image.byVersion()).isEqualTo(mirror == null);
    assertThat(image.reason())
        .contains(cpu == null ? "a guess" : cpu)
        .contains(mirror == null ? "only NVIDIA can reach" : "container.imageMirror");
  }

  @Test
  void aForksOwnRegistryIsUsedAsItIs() throws PlanStopped {
    assertThat(
            choose(null, "LLM_DOCKER_IMAGE=registry.example.org/fork:7", null, "x86_64")
                .reference())
        .isEqualTo("registry.example.org/fork:7");
  }

  @Test
  void withNothingToGoByItAsksForAnImage() {
    assertThatThrownBy(() -> choose(null, "", null, "x86_64"))
        .hasMessageContaining("container.image is not set");
  }

  private static ImageChoice choose(String mirror, String properties, String version, String cpu)
      throws PlanStopped {
    return ImageChoice.of(
        new ContainerOptions(null, null, List.of(), null, null, mirror, null),
        new Checkout("/src", Set.of(), Optional.ofNullable(version), KeyValues.parse(properties)),
        Optional.ofNullable(cpu));
  }
}
