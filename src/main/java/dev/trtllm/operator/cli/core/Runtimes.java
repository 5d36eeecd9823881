package dev.trtllm.operator.cli.core;

import dev.trtllm.operator.api.ContainerOptions;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The container runtimes, as a spec spells them. */
public final class Runtimes implements Iterable<String> {
  private static final List<String> NAMES =
      Stream.of(ContainerOptions.RuntimeName.values()).map(Runtimes::nameOf).toList();

  public static String nameOf(ContainerOptions.RuntimeName runtime) {
    return runtime.name().charAt(0) + runtime.name().substring(1).toLowerCase(Locale.ROOT);
  }

  public static @Nullable String formatted(@Nullable String typed) {
    return typed == null
        ? null
        : NAMES.stream()
            .filter(typed::equalsIgnoreCase)
            .findFirst()
            .orElseThrow(
                () -> Problem.usage("--runtime must be one of " + String.join(", ", NAMES) + "."));
  }

  @Override
  public Iterator<String> iterator() {
    return NAMES.iterator();
  }
}
