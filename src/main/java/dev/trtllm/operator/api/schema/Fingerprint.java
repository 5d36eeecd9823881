package dev.trtllm.operator.api.schema;

import dev.trtllm.operator.text.Sha256;
import io.fabric8.kubernetes.api.model.IntOrString;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A digest of what a run does: its spec without the editable fields. Unset fields add nothing, so
 * the digest survives releases that add fields.
 */
public final class Fingerprint {
  private Fingerprint() {}

  public static String of(Object spec, int digits) {
    return Sha256.prefix(lines("", spec).sorted().collect(Collectors.joining("\0")), digits);
  }

  private static Stream<String> lines(String path, @Nullable Object value) {
    if (value instanceof List<?> items) {
      return IntStream.range(0, items.size())
          .boxed()
          .flatMap(i -> lines(path + "/" + i, items.get(i)));
    }
    if (value instanceof Record part) {
      return Fields.of(part)
          .filter(field -> !field.isAnnotationPresent(Editable.class))
          .flatMap(field -> lines(path + "/" + field.getName(), Fields.read(field, part)));
    }
    Object plain = value instanceof IntOrString either ? either.getValue() : value;
    return plain == null ? Stream.empty() : Stream.of(path + "=" + plain);
  }
}
