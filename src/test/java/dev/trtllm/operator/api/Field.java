package dev.trtllm.operator.api;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.apiextensions.v1.CustomResourceDefinition;
import io.fabric8.kubernetes.api.model.apiextensions.v1.JSONSchemaProps;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** One field of a committed CRD, such as {@code TrtllmBuild.spec.env[].name}. */
public record Field(String path, JSONSchemaProps schema, boolean required) {
  public static List<Field> all() {
    return Stream.of("slurmclusters", "trtllmbuilds", "slurmjobs")
        .map(Field::crd)
        .flatMap(
            crd ->
                new Field(
                        crd.getSpec().getNames().getKind(),
                        crd.getSpec().getVersions().get(0).getSchema().getOpenAPIV3Schema(),
                        true)
                    .andBelow())
        .toList();
  }

  /** The schema of the value, or of each item of a list. */
  public JSONSchemaProps value() {
    return schema.getItems() == null ? schema : schema.getItems().getSchema();
  }

  public String type() {
    String item = requireNonNullElse(value().getType(), "integer or string");
    return schema.getItems() == null ? item : "list of " + item;
  }

  public List<String> choices() {
    return value().getEnum().stream().map(choice -> choice.asText()).toList();
  }

  private Stream<Field> andBelow() {
    String prefix = path + (schema.getItems() == null ? "." : "[].");
    return Stream.concat(
        Stream.of(this),
        value().getProperties().entrySet().stream()
            .flatMap(
                field ->
                    new Field(
                            prefix + field.getKey(),
                            field.getValue(),
                            value().getRequired().contains(field.getKey()))
                        .andBelow()));
  }

  private static CustomResourceDefinition crd(String plural) {
    try {
      return new KubernetesSerialization()
          .unmarshal(
              Files.readString(Path.of("crds", plural + "." + Api.GROUP + "-v1.yml")),
              CustomResourceDefinition.class);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
