package dev.trtllm.operator.step;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;

/** The last lines of a log. */
final class RecentLines {
  private static final int KEPT = 20;

  private final Deque<String> lines = new ArrayDeque<>();

  void add(String line) {
    lines.add(line);
    if (lines.size() > KEPT) {
      lines.remove();
    }
  }

  List<String> last(int count) {
    return lines.stream()
        .skip(Math.max(0, lines.size() - count))
        .map(line -> Excerpt.fit(line, Excerpt.CONTEXT_BYTES))
        .toList();
  }

  /** As many as fit in an excerpt. */
  String text() {
    List<String> all = new ArrayList<>(last(KEPT));
    while (String.join("\n", all).getBytes(UTF_8).length > Excerpt.MAX_BYTES) {
      all.remove(0);
    }
    return String.join("\n", all);
  }
}
