package dev.trtllm.operator.api.schema;

import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Applies each {@link FieldFormat} to a spec. The API server does so too, but these rules keep text
 * from being run as code, so they do not rest on the installed CRDs being current.
 */
public final class SpecValidator {
  private SpecValidator() {}

  /** The first fault, as a sentence that names the field. */
  public static Optional<String> objection(Object spec) {
    return objections("spec", spec, null).findFirst();
  }

  private static Stream<String> objections(
      String path, @Nullable Object value, @Nullable Formatted formatted) {
    if (value instanceof String text) {
      Optional<String> objection =
          text.indexOf(0) >= 0
              ? Optional.of("must not contain a NUL character")
              : Optional.ofNullable(formatted).flatMap(field -> field.value().objection(text));
      return objection.map(message -> path + ": " + message + ".").stream();
    }
    if (value instanceof List<?> items) {
      return IntStream.range(0, items.size())
          .boxed()
          .flatMap(i -> objections(path + "[" + i + "]", items.get(i), formatted));
    }
    if (value instanceof Record part) {
      return Fields.of(part)
          .flatMap(
              field ->
                  objections(
                      path + "." + field.getName(),
                      Fields.read(field, part),
                      field.getAnnotation(Formatted.class)));
    }
    return Stream.empty();
  }
}
