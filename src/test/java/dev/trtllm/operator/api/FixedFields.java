package dev.trtllm.operator.api;

import static java.util.stream.Collectors.joining;

import dev.trtllm.operator.api.schema.Editable;
import io.fabric8.kubernetes.api.model.apiextensions.v1.JSONSchemaProps;
import io.fabric8.kubernetes.api.model.apiextensions.v1.ValidationRule;
import io.fabric8.kubernetes.api.model.apiextensions.v1.ValidationRuleBuilder;
import java.lang.reflect.RecordComponent;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The fields of a run's spec that cannot be edited, such as {@code slurm.account}. */
public record FixedFields(List<String> paths) {
  /**
   * The API server runs a spec's rules at every write, of the status too. A rule for each field
   * would be a third of what such a write costs it, so there is one, which begins like this.
   */
  private static final String UNCHANGED = "self == oldSelf || ";

  private static final Pattern COMPARISON = Pattern.compile("self\\.([\\w.]+) == oldSelf\\.");

  private static final String AGAIN =
      "a run is done once, like a Job. To run again, use kubectl replace --force, or another name."
          + " Only hold, cancel, ttlSecondsAfterFinished, slurm.timeLimit, slurm.partition and"
          + " array.maxRunning can be edited";

  static FixedFields of(Class<?> spec, JSONSchemaProps schema) {
    return new FixedFields(below("", spec, schema).toList());
  }

  /** Reads {@link #rule} back. Empty for any other rule. */
  public static Optional<FixedFields> in(ValidationRule rule) {
    return Optional.of(rule.getRule())
        .filter(text -> text.startsWith(UNCHANGED))
        .map(
            text ->
                new FixedFields(
                    COMPARISON.matcher(text).results().map(field -> field.group(1)).toList()));
  }

  /**
   * It goes on the spec itself, since a rule on a field is not run when the field comes or goes.
   */
  ValidationRule rule() {
    return new ValidationRuleBuilder()
        .withRule(UNCHANGED + paths.stream().map(FixedFields::kept).collect(joining(" && ")))
        .withMessageExpression(
            paths.stream()
                    .map(
                        path ->
                            "(%s ? '' : '%s cannot be changed; ') + ".formatted(kept(path), path))
                    .collect(joining())
                + "'"
                + AGAIN
                + "'")
        .withMessage("this cannot be changed; " + AGAIN)
        .withReason("FieldValueForbidden")
        .build();
  }

  private static Stream<String> below(String prefix, Class<?> type, JSONSchemaProps schema) {
    return Stream.of(type.getRecordComponents())
        .filter(field -> schema.getProperties().containsKey(field.getName()) && !isEditable(field))
        .flatMap(
            field ->
                field.getType().isRecord()
                        && Stream.of(field.getType().getRecordComponents())
                            .anyMatch(FixedFields::isEditable)
                    ? below(
                        prefix + field.getName() + ".",
                        field.getType(),
                        schema.getProperties().get(field.getName()))
                    : Stream.of(prefix + field.getName()));
  }

  private static boolean isEditable(RecordComponent field) {
    return field.isAnnotationPresent(Editable.class);
  }

  private static String kept(String path) {
    return "(%1$s ? %2$s && self.%3$s == oldSelf.%3$s : !(%2$s))"
        .formatted(has("self", path), has("oldSelf", path), path);
  }

  private static String has(String root, String path) {
    List<String> names = List.of(path.split("\\.", -1));
    return IntStream.rangeClosed(1, names.size())
        .mapToObj(depth -> "has(" + root + "." + String.join(".", names.subList(0, depth)) + ")")
        .collect(joining(" && "));
  }
}
