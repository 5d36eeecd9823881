package dev.trtllm.operator.api;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.apiextensions.v1.CustomResourceDefinition;
import io.fabric8.kubernetes.api.model.apiextensions.v1.JSONSchemaProps;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CrdsTest {
  private static final Path COMMITTED = Path.of("crds");

  @BeforeAll
  static void regenerateIfAsked() throws IOException {
    if (Boolean.getBoolean("regenerate")) {
      CrdGenerator.write(Files.createDirectories(COMMITTED));
    }
  }

  @Test
  void committedCrdsAreWhatTheGeneratorWrites(@TempDir Path generated) throws IOException {
    CrdGenerator.write(generated);

    assertThat(contents(generated)).hasSize(3);
    assertThat(contents(COMMITTED).equals(contents(generated)))
        .as("crds/ is current; if not, run hack/generate")
        .isTrue();
  }

  @Test
  void everyFieldHasADescription() throws IOException {
    List<String> undescribed = new ArrayList<>();
    for (String yaml : contents(COMMITTED).values()) {
      var crd = new KubernetesSerialization().unmarshal(yaml, CustomResourceDefinition.class);
      collect(
          crd.getSpec().getNames().getKind(),
          crd.getSpec().getVersions().get(0).getSchema().getOpenAPIV3Schema(),
          undescribed);
    }
    assertThat(undescribed).isEmpty();
  }

  private static void collect(String path, JSONSchemaProps schema, List<String> undescribed) {
    if (schema.getDescription() == null) {
      undescribed.add(path);
    }
    JSONSchemaProps value = schema.getItems() == null ? schema : schema.getItems().getSchema();
    value.getProperties().forEach((name, field) -> collect(path + "." + name, field, undescribed));
  }

  private static Map<String, String> contents(Path directory) throws IOException {
    Map<String, String> contents = new TreeMap<>();
    try (Stream<Path> files = Files.list(directory)) {
      for (Path file : files.toList()) {
        contents.put(file.getFileName().toString(), Files.readString(file));
      }
    }
    return contents;
  }
}
