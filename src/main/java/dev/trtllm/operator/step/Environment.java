package dev.trtllm.operator.step;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.trtllm.operator.api.EnvVar;
import dev.trtllm.operator.run.Facts;
import dev.trtllm.operator.run.PlanStopped;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** A run's variables. Plain ones go into its scripts, and secret ones never do. */
public record Environment(List<EnvVar> variables) {
  /** As {@code NAME=value}. */
  public List<String> plain() {
    return variables.stream()
        .filter(variable -> variable.valueFrom() == null)
        .map(variable -> variable.name() + "=" + requireNonNullElse(variable.value(), ""))
        .toList();
  }

  /** Refuses plain variables with which no program could start. */
  public void validate() throws PlanStopped {
    ExecLimits.checkVariables(plain());
    ExecLimits.checkSum(plain().stream(), Map.of());
  }

  public Stream<String> secretNames() {
    return variables.stream()
        .flatMap(variable -> Stream.ofNullable(variable.valueFrom()))
        .map(from -> from.secretKeyRef().name());
  }

  public Map<String, String> secrets(Facts facts) throws PlanStopped {
    Map<String, String> values = new LinkedHashMap<>();
    for (EnvVar variable : variables) {
      if (variable.valueFrom() == null) {
        continue;
      }
      EnvVar.SecretKey ref = variable.valueFrom().secretKeyRef();
      boolean optional = Boolean.TRUE.equals(ref.optional());
      String value =
          (optional ? facts.secrets().getOrDefault(ref.name(), Map.of()) : facts.secret(ref.name()))
              .get(ref.key());
      if (value != null) {
        values.put(variable.name(), usable(value, ref.name(), ref.key()));
      } else if (!optional) {
        throw PlanStopped.forSecret("Secret " + ref.name() + " has no key " + ref.key() + ".");
      }
    }
    ExecLimits.checkSum(plain().stream(), values);
    return values;
  }

  /** Linux refuses to start a program with a variable that is binary or over 128 KiB. */
  public static String usable(String value, String secret, String key) throws PlanStopped {
    if (value.indexOf(0) >= 0 || value.getBytes(UTF_8).length > 100 << 10) {
      throw PlanStopped.forSecret(
          "The key %s of Secret %s is binary or over 100 KiB, so it cannot be an environment variable."
              .formatted(key, secret));
    }
    return value;
  }
}
