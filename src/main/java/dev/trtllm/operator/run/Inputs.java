package dev.trtllm.operator.run;

import dev.trtllm.operator.api.JobStatus;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** What earlier steps and attempts settled for a job. Keys of a later release pass through. */
public record Inputs(Map<String, String> stored) {
  public static final Inputs NONE = new Inputs(Map.of());

  public static Inputs of(JobStatus job) {
    return new Inputs(job.inputs());
  }

  public <T> Optional<T> find(Input<T> input) {
    return Optional.ofNullable(stored.get(input.key())).flatMap(input.parser());
  }

  public <T> T get(Input<T> input) {
    return find(input).orElseThrow(() -> new NoSuchElementException(input.key()));
  }

  public boolean has(Input<?> input) {
    return stored.containsKey(input.key());
  }

  Inputs without(List<Input<?>> inputs) {
    Map<String, String> changed = new TreeMap<>(stored);
    inputs.forEach(input -> changed.remove(input.key()));
    return new Inputs(changed);
  }

  /** A null or empty value removes the input. */
  public <T> Inputs with(Input<T> input, @Nullable T value) {
    Map<String, String> changed = new TreeMap<>(stored);
    changed.put(input.key(), value == null ? "" : input.printer().apply(value));
    changed.remove(input.key(), "");
    return new Inputs(changed);
  }
}
