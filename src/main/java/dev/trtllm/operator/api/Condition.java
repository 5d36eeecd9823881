package dev.trtllm.operator.api;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import dev.trtllm.operator.api.schema.ResourcePart;
import io.fabric8.generator.annotation.Required;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A condition, as in any Kubernetes status. */
@ResourcePart
public record Condition(
    @JsonPropertyDescription("Which condition this is.") @Required String type,
    @JsonPropertyDescription("True, False or Unknown.") @Required String status,
    @JsonPropertyDescription("Why, as one word for programs.") String reason,
    @JsonPropertyDescription("Why, for people.") @Nullable String message,
    @JsonPropertyDescription("When the status last changed.") Instant lastTransitionTime,
    @JsonPropertyDescription("The generation of the spec that this describes.")
        @Nullable Long observedGeneration) {
  public static final String TRUE = "True";
  public static final String FALSE = "False";
  public static final String UNKNOWN = "Unknown";

  public static Optional<Condition> find(List<Condition> conditions, String type) {
    return conditions.stream().filter(condition -> condition.type().equals(type)).findFirst();
  }

  public static boolean holds(List<Condition> conditions, String type) {
    return find(conditions, type).filter(Condition::holds).isPresent();
  }

  public boolean holds() {
    return status.equals(TRUE);
  }

  /** This condition, with the earlier transition time if its status has not changed. */
  public Condition following(List<Condition> before) {
    Instant since =
        find(before, type)
            .filter(old -> old.status.equals(status))
            .map(Condition::lastTransitionTime)
            .orElse(lastTransitionTime.truncatedTo(ChronoUnit.SECONDS));
    return new Condition(type, status, reason, message, since, observedGeneration);
  }
}
