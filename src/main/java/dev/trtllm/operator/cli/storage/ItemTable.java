package dev.trtllm.operator.cli.storage;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.trtllm.operator.api.RunName;
import dev.trtllm.operator.cli.core.RunRef;
import dev.trtllm.operator.cli.core.Terminal;
import dev.trtllm.operator.cli.core.TextFormat;
import dev.trtllm.operator.cli.core.TextTable;
import dev.trtllm.operator.retention.Item;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Runs, images and requirements with their sizes, as {@code du} and {@code prune} list them. */
final class ItemTable {
  private ItemTable() {}

  /** One row, which is also what {@code -o} prints. */
  @JsonInclude(JsonInclude.Include.NON_NULL)
  record Row(
      String what, String path, long bytes, Instant lastUsed, @Nullable String keptBecause) {}

  static List<Row> rows(List<Item> items, Map<String, Long> sizes) {
    return items.stream()
        .filter(item -> item.kind() != Item.Kind.IMAGE_USE)
        .map(
            item ->
                new Row(
                    what(item),
                    item.paths().get(0),
                    item.paths().stream().mapToLong(path -> sizes.getOrDefault(path, 0L)).sum(),
                    item.lastUsed().truncatedTo(ChronoUnit.SECONDS),
                    item.keptBecause()))
        .toList();
  }

  static String of(List<Row> rows, Terminal terminal) {
    boolean anyKept = rows.stream().anyMatch(row -> row.keptBecause() != null);
    TextTable table =
        new TextTable(List.of("SIZE", "LAST USED", "WHAT", anyKept ? "KEPT BECAUSE" : ""));
    Instant now = Instant.now();
    for (Row row : rows) {
      table.add(
          Stream.of(
                  TextFormat.bytes(row.bytes()),
                  TextFormat.duration(Duration.between(row.lastUsed(), now)) + " ago",
                  row.what(),
                  requireNonNullElse(row.keptBecause(), ""))
              .map(TextTable.Cell::of)
              .toList());
    }
    // Never cut, since a name that is about to be removed must be read whole.
    return String.join("\n", table.lines(terminal.style(Terminal.Channel.OUT), Integer.MAX_VALUE));
  }

  private static String what(Item item) {
    RunName run = item.run();
    if (run != null) {
      return RunRef.of(run);
    }
    return switch (item.kind()) {
      case RUN -> item.name() + " (deleted run)";
      case IMAGE, IMAGE_USE -> "image " + item.name();
      case REQUIREMENTS -> "requirements " + item.name();
    };
  }
}
