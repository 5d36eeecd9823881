package dev.trtllm.operator.container;

import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.text.Acceptance;
import dev.trtllm.operator.text.Garbled;
import java.util.List;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.statistics.StatisticsReport;

class ImageReferencePropertiesTest {
  @Provide
  Arbitrary<String> references() {
    return Arbitraries.oneOf(
        Garbled.from("docker://", "nvcr.io", "localhost", ":5000", "/", "#", "a", ":", "@sha256:"),
        Arbitraries.of("nvcr.io", "a", "/", "/", "#", ":1", "b.c", "-", "localhost")
            .list()
            .ofMaxSize(6)
            .map(parts -> String.join("", parts)));
  }

  @Property(seed = "1")
  void dockersFormAndEnrootsNameTheSameImage(@ForAll("parts") List<String> parts) {
    ImageReference image = new ImageReference(parts.get(1), parts.get(2), parts.get(3));

    for (String separator : List.of("/", "#")) {
      assertThat(
              ImageReference.parse(
                  parts.get(0)
                      + image.registry()
                      + separator
                      + image.repository()
                      + image.version()))
          .contains(image);
    }
    assertThat(ImageReference.parse(image.toString())).contains(image);
  }

  @Provide
  Arbitrary<List<String>> parts() {
    return Combinators.combine(
            Arbitraries.of("", "docker://", "https://"),
            Arbitraries.of("nvcr.io", "localhost", "registry:5000", "127.0.0.1:80", "docker.io"),
            Arbitraries.of("ubuntu", "nvidia/tensorrt-llm/devel", "a_b/c.d"),
            Arbitraries.of(":1.2.0rc1", ":5000", "@sha256:" + "ab".repeat(32)))
        .as(
            (scheme, registry, repository, version) ->
                List.of(scheme, registry, repository, version));
  }

  @Property(seed = "1", tries = 1000)
  @StatisticsReport(onFailureOnly = true)
  void anyTextIsRefusedOrSafeInAShell(@ForAll("references") String text) {
    Acceptance.count("ImageReference", ImageReference.parse(text).isPresent());
    ImageReference.parse(text)
        .ifPresent(
            image -> {
              assertThat(image.toString()).matches("\\w[\\w.:@#/-]*");
              assertThat(ImageReference.parse(image.toString())).contains(image);
            });
  }
}
