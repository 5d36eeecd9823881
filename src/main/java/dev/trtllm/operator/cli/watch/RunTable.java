package dev.trtllm.operator.cli.watch;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.trtllm.operator.api.Phase;
import dev.trtllm.operator.api.Run;
import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.api.TaskCounts;
import dev.trtllm.operator.cli.core.RunRef;
import dev.trtllm.operator.cli.core.Style;
import dev.trtllm.operator.cli.core.Terminal;
import dev.trtllm.operator.cli.core.TextFormat;
import dev.trtllm.operator.cli.core.TextTable;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;

/** The table of {@code watch}: a row for each run, below the first run that it comes after. */
public record RunTable(boolean namespaces, Style style, Instant now) {
  private static final int BAR = 10;
  private static final int MAX_INDENT = 6;

  /** What the other columns take at their usual widths. */
  private static final int BESIDE_THE_NAME = 55;

  /** A run in its place. {@code branch} is the part of the tree that is drawn before its name. */
  record Row(Run<?> run, String branch) {}

  /** When not all fit, unfinished runs stay, then the newest. */
  List<String> lines(List<Run<?>> runs, Terminal.Size size) {
    int room = Math.max(1, size.rows() - 3);
    List<Run<?>> shown =
        runs.stream()
            .sorted(
                Comparator.comparing((Run<?> run) -> run.statusOrNew().hasFinished())
                    .thenComparing(Run::created, Comparator.reverseOrder())
                    .thenComparing(RunTable::key))
            .limit(room)
            .toList();
    List<String> lines = new ArrayList<>(lines(rows(shown), size.columns()));
    if (shown.size() < runs.size()) {
      lines.add(
          style.clip(
              "and " + (runs.size() - shown.size()) + " more; --once lists all", size.columns()));
    }
    return lines;
  }

  List<String> lines(List<Row> rows, int width) {
    List<String> headings = List.of("NAMESPACE", "NAME", "PHASE", "JOB", "TIME", "PROGRESS");
    int first = namespaces ? 0 : 1;
    TextTable table = new TextTable(headings.subList(first, headings.size()));
    for (Row row : rows) {
      RunStatus status = row.run().statusOrNew();
      table.add(
          List.of(
                  TextTable.Cell.of(row.run().getMetadata().getNamespace()),
                  TextTable.Cell.of(
                      style.clip(
                          row.branch() + RunRef.of(row.run()),
                          Math.max(20, width - BESIDE_THE_NAME))),
                  new TextTable.Cell(
                      requireNonNullElse(status.phase(), Phase.PENDING).toString(),
                      Style.Tone.of(status.phase())),
                  TextTable.Cell.of(status.jobId()),
                  TextTable.Cell.of(time(row.run())),
                  new TextTable.Cell(
                      progress(status), status.needsPerson() ? Style.Tone.BAD : Style.Tone.NONE))
              .subList(first, headings.size()));
    }
    return table.lines(style, width);
  }

  List<Row> rows(List<Run<?>> runs) {
    Map<String, Run<?>> left = new LinkedHashMap<>();
    runs.stream()
        .sorted(
            Comparator.comparing((Run<?> run) -> run.getMetadata().getNamespace())
                .thenComparing(Run::created)
                .thenComparing(RunTable::key))
        .forEach(run -> left.put(key(run), run));
    Map<String, List<Run<?>>> children = new HashMap<>();
    List<Run<?>> roots = new ArrayList<>();
    for (Run<?> run : left.values()) {
      run.getSpec().after().stream()
          .map(after -> run.getMetadata().getNamespace() + "/" + after.parent())
          .filter(left::containsKey)
          .findFirst()
          .map(parent -> children.computeIfAbsent(parent, any -> new ArrayList<>()))
          .orElse(roots)
          .add(run);
    }
    // The members of a cycle hang from no root, and must be shown all the same.
    roots.addAll(left.values());
    List<Row> rows = new ArrayList<>();
    Deque<Row> next = new ArrayDeque<>();
    roots.forEach(root -> next.add(new Row(root, "")));
    while (!next.isEmpty()) {
      Row row = next.pop();
      if (left.remove(key(row.run())) != null) {
        rows.add(row);
        List<Run<?>> below = children.getOrDefault(key(row.run()), List.of());
        for (int i = below.size() - 1; i >= 0; i--) {
          next.push(new Row(below.get(i), branch(row.branch(), i == below.size() - 1)));
        }
      }
    }
    return rows;
  }

  static String key(Run<?> run) {
    return run.getMetadata().getNamespace() + "/" + run.runName();
  }

  String progress(RunStatus status) {
    RunStatus.Progress progress = status.progress();
    if (status.phase() == null) {
      return "Waiting for the operator";
    }
    if (status.phase() == Phase.RUNNING && progress != null && !status.needsPerson()) {
      return bar(progress) + progress.summary();
    }
    Instant start = status.estimatedStartTime();
    String detail =
        start != null && start.isAfter(now) && !status.hasFinished()
            ? "starts in " + TextFormat.duration(Duration.between(now, start))
            : progress == null ? null : progress.summary();
    return Stream.of(status.reason(), detail).filter(Objects::nonNull).collect(joining(", "));
  }

  String bar(RunStatus.Progress progress) {
    TaskCounts tasks = progress.tasks();
    Integer percent = progress.percent();
    return tasks != null
        ? style.bar((long) tasks.succeeded() + tasks.failed(), tasks.total(), BAR)
        : percent != null ? style.bar(percent, 100, BAR) : "";
  }

  /** How long it ran, has run, or has waited to start. */
  private String time(Run<?> run) {
    RunStatus status = run.statusOrNew();
    return status.hasFinished()
        ? requireNonNullElse(status.duration(), "")
        : TextFormat.duration(
            Duration.between(requireNonNullElse(status.startTime(), run.created()), now));
  }

  private String branch(String parent, boolean last) {
    String middle = style.either("├─ ", "|- ");
    String end = style.either("└─ ", "`- ");
    String stem = parent.replace(middle, style.either("│  ", "|  ")).replace(end, "   ");
    return stem.substring(0, Math.min(stem.length(), MAX_INDENT * middle.length()))
        + (last ? end : middle);
  }
}
