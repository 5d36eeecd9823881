package dev.trtllm.operator.api;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import dev.trtllm.operator.api.schema.FieldFormat;
import dev.trtllm.operator.api.schema.Formatted;
import dev.trtllm.operator.api.schema.ResourcePart;
import io.fabric8.generator.annotation.Required;
import io.fabric8.generator.annotation.Size;
import io.fabric8.generator.annotation.ValidationRule;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** An environment variable, as in a Pod. */
@ResourcePart
@ValidationRule(
    value = "!(has(self.value) && has(self.valueFrom))",
    message = "set value or valueFrom, not both")
public record EnvVar(
    @JsonPropertyDescription("The variable's name.") @Required @Formatted(FieldFormat.ENV_NAME)
        String name,
    @JsonPropertyDescription(
            "Its value, exactly as written: nothing is expanded. Put numbers in quotes.")
        @Size(max = 32768)
        @Nullable String value,
    @JsonPropertyDescription("Where to read the value instead.") @Nullable ValueFrom valueFrom) {
  /** A value from elsewhere. */
  @ResourcePart
  public record ValueFrom(
      @JsonPropertyDescription(
              "A key of a Secret in this namespace. Its value is blanked out of excerpts in the"
                  + " status.")
          @Required
          SecretKey secretKeyRef) {}

  /** One key of a Secret. */
  @ResourcePart
  public record SecretKey(
      @JsonPropertyDescription("The Secret's name.") @Required @Formatted(FieldFormat.RESOURCE_NAME)
          String name,
      @JsonPropertyDescription("The key in it.") @Required @Formatted(FieldFormat.SECRET_KEY)
          String key,
      @JsonPropertyDescription(
              "Leave the variable unset if the Secret or key is missing, rather than wait for it.")
          @Nullable Boolean optional) {}

  /** Later variables replace earlier ones of the same name. */
  public static List<EnvVar> merge(List<EnvVar> inherited, List<EnvVar> own) {
    Map<String, EnvVar> byName = new LinkedHashMap<>();
    Api.both(inherited, own).forEach(variable -> byName.put(variable.name(), variable));
    return List.copyOf(byName.values());
  }
}
