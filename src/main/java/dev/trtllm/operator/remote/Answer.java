package dev.trtllm.operator.remote;

import java.time.Duration;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * What came of looking at one run's files. With neither part, it is too early to tell: ask again
 * after {@link #ASK_AGAIN}.
 *
 * @param problem why they cannot be read. That never means that they are absent
 */
public record Answer<T>(@Nullable T value, @Nullable String problem) {
  public static final Duration ASK_AGAIN = Duration.ofMillis(250);

  public static <T> Answer<T> of(T value) {
    return new Answer<>(value, null);
  }

  public static <T> Answer<T> late() {
    return new Answer<>(null, null);
  }

  public static <T> Answer<T> unreadable(String problem) {
    return new Answer<>(null, problem);
  }

  public boolean isLate() {
    return value == null && problem == null;
  }

  public <U> Answer<U> flatMap(Function<T, Answer<U>> next) {
    return value == null ? new Answer<>(null, problem) : next.apply(value);
  }
}
