package dev.trtllm.operator.tracker;

import static java.util.Objects.requireNonNull;

import dev.trtllm.operator.attempt.Indices;
import dev.trtllm.operator.attempt.JobRequest;
import dev.trtllm.operator.attempt.LogName;
import dev.trtllm.operator.attempt.Observation;
import dev.trtllm.operator.slurm.JobRow;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Where each task of one job stands. A job that is no array is the single task 0. */
final class TaskStates {
  private static final Indices SINGLE = Indices.of(IntStream.of(0));

  /** Keeps each argument of scancel short. */
  private static final int TASKS_PER_ID = 1000;

  private final @Nullable Indices array;
  private final TreeMap<Integer, TaskResult> results = new TreeMap<>();
  private List<JobRow> live = List.of();
  private boolean seen;

  TaskStates(@Nullable Indices array) {
    this.array = array;
  }

  /** Takes the job's rows from a fresh look at the queue. */
  void update(List<JobRow> rows) {
    seen = true;
    live = rows.stream().filter(row -> !row.hasEnded()).toList();
    for (JobRow row : rows) {
      if (row.hasEnded()) {
        TaskResult result = TaskResult.of(row);
        tasks(row).filter(this::isWanted).forEach(task -> results.put(task, result));
      }
    }
    // A requeue brings an ended task back.
    live.forEach(row -> tasks(row).forEach(results::remove));
  }

  /** Drops the live rows, because we have just changed the job. */
  void markStale() {
    seen = false;
  }

  boolean isSeen() {
    return seen;
  }

  List<JobRow> live() {
    return seen ? live : List.of();
  }

  boolean any(Predicate<JobRow> which) {
    return live().stream().anyMatch(which);
  }

  boolean all(Predicate<JobRow> which) {
    return live().stream().allMatch(which);
  }

  boolean hasLeftQueue() {
    return seen && live.isEmpty();
  }

  /** The tasks that are not in the queue and that nobody saw end. */
  List<Integer> unexplained() {
    if (!seen) {
      return List.of();
    }
    Indices queued = Indices.of(live.stream().flatMapToInt(TaskStates::tasks));
    return indices().stream()
        .filter(task -> !queued.contains(task) && !results.containsKey(task))
        .boxed()
        .toList();
  }

  /**
   * The tasks that only fill gaps in {@code --array}, as scancel names them.
   *
   * @param request what was submitted, for a job that the queue has yet to show
   */
  List<String> fillers(String id, @Nullable JobRequest request) {
    IntStream submitted =
        seen || request == null
            ? live().stream().flatMapToInt(TaskStates::tasks)
            : request.tasks().stream().flatMapToInt(Indices::stream);
    int[] all = submitted.filter(task -> !isWanted(task)).toArray();
    return IntStream.iterate(0, from -> from < all.length, from -> from + TASKS_PER_ID)
        .mapToObj(from -> Arrays.stream(all, from, Math.min(all.length, from + TASKS_PER_ID)))
        .map(some -> id + "_[" + Indices.of(some) + "]")
        .toList();
  }

  private boolean isWanted(int task) {
    return array == null || array.contains(task);
  }

  void explain(int task, TaskResult result) {
    results.put(task, result);
  }

  /**
   * The task whose result is the job's, once all have ended: the first to fail by its own fault.
   */
  Optional<Map.Entry<Integer, TaskResult>> decidingTask() {
    if (!hasLeftQueue() || !unexplained().isEmpty()) {
      return Optional.empty();
    }
    return results.entrySet().stream().min(Comparator.comparing(task -> task.getValue().rank()));
  }

  /** The job as a whole, or null if Slurm has not shown it. */
  Observation.@Nullable Job describe(String id, List<String> logs, boolean heldByUs) {
    Optional<Map.Entry<Integer, TaskResult>> deciding = decidingTask();
    JobRow lead =
        live().stream()
            .min(Comparator.comparing(JobRow::isWaiting))
            .orElse(deciding.map(task -> task.getValue().row()).orElse(null));
    if (lead == null && deciding.isEmpty()) {
      return null;
    }
    List<JobRow> ran =
        Stream.concat(live().stream(), results.values().stream().map(TaskResult::row))
            .filter(row -> row != null && !row.isWaiting() && !row.nodes().isEmpty())
            .toList();
    boolean waiting = lead != null && lead.isWaiting();
    Instant estimate = lead != null && waiting ? lead.startTime() : null;
    return new Observation.Job(
        deciding.map(task -> task.getValue().state()).orElseGet(() -> requireNonNull(lead).state()),
        waiting,
        lead == null
            ? ""
            : heldByUs && lead.isHeldByUser() ? Observation.Job.HELD_BY_US : lead.reason(),
        lead == null || (array != null && deciding.isEmpty()) ? "" : lead.nodes(),
        Stream.concat(ran.stream(), live().stream()).mapToInt(JobRow::restarts).max().orElse(0),
        lead == null ? null : lead.submitTime(),
        times(ran, JobRow::startTime).min(Comparator.naturalOrder()).orElse(null),
        estimate == null ? null : estimate.truncatedTo(ChronoUnit.MINUTES),
        deciding.isEmpty()
            ? null
            : times(ran, JobRow::endTime).max(Comparator.naturalOrder()).orElse(null),
        logs.stream()
            .map(
                log -> array == null ? LogName.of(log, id, null, lead) : LogName.ofAnyTask(log, id))
            .toList(),
        array == null ? null : counts());
  }

  String logOf(String pattern, String id, int task, TaskResult result) {
    return LogName.of(pattern, id, array == null ? null : task, result.row());
  }

  /** What a pattern stands for in each task, before any has started. */
  Stream<String> expand(String pattern, String id) {
    return indices().stream()
        .mapToObj(task -> LogName.of(pattern, id, array == null ? null : task, null));
  }

  private Observation.Tasks counts() {
    return new Observation.Tasks(
        indices().size(),
        count(JobRow::isWaiting),
        count(row -> !row.isWaiting()),
        ended(TaskResult::completed).size(),
        ended(result -> !result.completed()),
        ended(TaskResult::interrupted));
  }

  private int count(Predicate<JobRow> which) {
    return (int)
        live().stream()
            .filter(which)
            .flatMapToInt(TaskStates::tasks)
            .filter(this::isWanted)
            .count();
  }

  private Indices ended(Predicate<TaskResult> how) {
    return Indices.of(
        results.entrySet().stream()
            .filter(task -> how.test(task.getValue()))
            .mapToInt(Map.Entry::getKey));
  }

  private Indices indices() {
    return array == null ? SINGLE : array;
  }

  static IntStream tasks(JobRow row) {
    String tasks = row.tasks();
    return tasks == null
        ? SINGLE.stream()
        : Indices.parse(tasks).map(Indices::stream).orElseGet(IntStream::empty);
  }

  private static Stream<Instant> times(
      List<JobRow> rows, Function<JobRow, @Nullable Instant> time) {
    return rows.stream().flatMap(row -> Stream.ofNullable(time.apply(row)));
  }
}
