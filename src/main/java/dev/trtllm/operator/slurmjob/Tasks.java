package dev.trtllm.operator.slurmjob;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.trtllm.operator.api.After;
import dev.trtllm.operator.api.ArrayOptions;
import dev.trtllm.operator.api.FailureReason;
import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.Phase;
import dev.trtllm.operator.api.SlurmJobSpec;
import dev.trtllm.operator.api.TaskCounts;
import dev.trtllm.operator.attempt.Indices;
import dev.trtllm.operator.attempt.Observation;
import dev.trtllm.operator.run.Dependencies;
import dev.trtllm.operator.run.Facts;
import dev.trtllm.operator.run.Failure;
import dev.trtllm.operator.run.Input;
import dev.trtllm.operator.run.Inputs;
import dev.trtllm.operator.run.PlanStopped;
import dev.trtllm.operator.run.StatusSummary;
import dev.trtllm.operator.run.TaskTally;
import dev.trtllm.operator.run.Verdict;
import dev.trtllm.operator.step.SbatchOptions;
import dev.trtllm.operator.text.Printable;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Which tasks of an array each attempt runs. */
final class Tasks {

  /** Each task costs a few objects in the tracker. */
  private static final int MAX_TASKS = 100_000;

  private Tasks() {}

  /** The indices that the spec or the script asks for; empty for a single job. */
  static Optional<Indices> declared(SlurmJobSpec spec, SbatchOptions options) throws PlanStopped {
    Optional<String> text = notation(spec, options);
    if (text.isEmpty()) {
      if (spec.array() != null
          || spec.after().stream().anyMatch(after -> after.condition() == After.When.SAME_INDEX)) {
        throw PlanStopped.invalid(
            "array.maxRunning and SameIndex need an array: set array.indices, such as 0-99.");
      }
      return Optional.empty();
    }
    Indices indices =
        Indices.parse(text.get())
            .orElseThrow(
                () ->
                    PlanStopped.invalid(
                        "The array's indices must be rising ranges up to "
                            + Indices.MAX
                            + ", such as 0-99, 1,5,9 or 0-90:10."));
    if (indices.size() > MAX_TASKS) {
      throw PlanStopped.invalid(
          "An array can have at most "
              + MAX_TASKS
              + " tasks. Give each task more to do, or use several SlurmJobs.");
    }
    argument(indices, spec, options);
    return Optional.of(indices);
  }

  private static Optional<String> notation(SlurmJobSpec spec, SbatchOptions options) {
    return Optional.ofNullable(spec.array())
        .map(ArrayOptions::indices)
        .or(() -> options.get("array"))
        .map(text -> text.replaceAll("[\\[\\]]", "").replaceFirst("%\\d+\\z", ""));
  }

  private static ArrayArgument argument(Indices wanted, SlurmJobSpec spec, SbatchOptions options)
      throws PlanStopped {
    ArrayArgument argument = ArrayArgument.of(wanted, notation(spec, options).orElse(""));
    if (argument.tasks().size() > MAX_TASKS) {
      throw PlanStopped.invalid(
          ("The array's indices are too scattered for the %d characters that Slurm takes, and an"
                  + " array that includes them all would have over %d tasks. Number the tasks"
                  + " closer together, or use several SlurmJobs.")
              .formatted(ArrayArgument.SLURM_LIMIT, MAX_TASKS));
    }
    return argument;
  }

  /**
   * Slurm's variables for the array as it was written. A task may work out its share from them, so
   * neither our own notation nor a retry of some tasks may change them.
   */
  static Stream<String> variables(SlurmJobSpec spec, SbatchOptions options) throws PlanStopped {
    Optional<Indices> declared = declared(spec, options);
    if (declared.isEmpty()) {
      return Stream.empty();
    }
    int[] all = declared.get().stream().toArray();
    // Slurm takes the first step that it finds.
    Matcher step = Pattern.compile(":0*(\\d+)").matcher(notation(spec, options).orElse(""));
    return Stream.of(
        "SLURM_ARRAY_TASK_COUNT=" + all.length,
        "SLURM_ARRAY_TASK_MIN=" + all[0],
        "SLURM_ARRAY_TASK_MAX=" + all[all.length - 1],
        "SLURM_ARRAY_TASK_STEP=" + (step.find() ? step.group(1) : "1"));
  }

  /** The ranges of the tasks that may run, if Slurm is given others too; else none. */
  static List<String> allowed(SbatchOptions submitted, JobStatus job) {
    Indices wanted = of(job);
    return wanted == null
            || submitted.get("array").flatMap(Indices::parse).equals(Optional.of(wanted))
        ? List.of()
        : List.of(wanted.toString().split(",", -1));
  }

  /**
   * Settles the first attempt: tasks whose counterpart in a SameIndex parent has failed are left
   * out.
   */
  static Inputs choose(SlurmJobSpec spec, SbatchOptions options, Facts facts, Inputs inputs)
      throws PlanStopped {
    Optional<Indices> declared = declared(spec, options);
    if (declared.isEmpty()) {
      return inputs;
    }
    BitSet failed = new BitSet();
    List<String> follows = new ArrayList<>();
    for (After after : spec.after()) {
      if (after.condition() == After.When.SAME_INDEX) {
        Facts.Peer parent =
            facts
                .runs()
                .apply(after.parent())
                .orElseThrow(
                    () ->
                        PlanStopped.at(
                            StatusSummary.waiting(
                                "WaitingForDependency",
                                "Waiting until " + after.parent() + " exists.")));
        JobStatus array =
            parent
                .status()
                .lastJob()
                .filter(job -> job.tasks() != null)
                .orElseThrow(
                    () ->
                        PlanStopped.invalid(
                            "after: SameIndex needs " + after.parent() + " to be an array."));
        TaskCounts tasks = requireNonNull(TaskTally.overall(array));
        Indices lost = TaskTally.failed(array);
        if (lost.size() < tasks.failed()
            || (parent.status().hasFinished() && tasks.succeeded() == 0)) {
          throw skipped(after.parent() + " failed in too many tasks");
        }
        // A task that the parent left out has not succeeded either.
        Input.LEFT_OUT.find(array).map(lost::and).orElse(lost).stream().forEach(failed::set);
        Dependencies.bindableJob(spec, parent).map(JobStatus::directory).ifPresent(follows::add);
      }
    }
    Indices runnable = Indices.of(declared.get().stream().filter(index -> !failed.get(index)));
    if (runnable.isEmpty()) {
      throw skipped("every task that these follow has failed");
    }
    return inputs
        .with(Input.INDICES, runnable)
        .with(Input.LEFT_OUT, Indices.of(declared.get().stream().filter(failed::get)))
        .with(Input.FOLLOWS, String.join(":", follows));
  }

  static @Nullable Indices of(JobStatus job) {
    return Input.INDICES.find(job).orElse(null);
  }

  /** The directories of the attempts whose tasks these follow one by one. */
  static List<String> followed(JobStatus job) {
    return Input.FOLLOWS.find(job).stream().flatMap(all -> Stream.of(all.split(":", -1))).toList();
  }

  static SbatchOptions applyTo(SbatchOptions options, SlurmJobSpec spec, JobStatus job, Facts facts)
      throws PlanStopped {
    Indices indices = of(job);
    if (indices == null) {
      return options.only(name -> !name.equals("array"));
    }
    String limit =
        Optional.ofNullable(spec.array())
            .map(ArrayOptions::maxRunning)
            .map(most -> "%" + most)
            .or(
                () ->
                    options
                        .get("array")
                        .filter(own -> own.contains("%"))
                        .map(own -> own.substring(own.indexOf('%'))))
            .orElse("");
    // Slurm may have forgotten a parent that ended while this job waited to be submitted.
    String follows =
        spec.after().stream()
            .flatMap(
                after ->
                    facts
                        .runs()
                        .apply(after.parent())
                        .flatMap(parent -> parent.status().currentJob())
                        .stream())
            .filter(parent -> followed(job).contains(parent.directory()))
            .flatMap(parent -> Stream.ofNullable(parent.id()))
            .collect(Collectors.joining(":"));
    SbatchOptions array = options.with("array", argument(indices, spec, options).text() + limit);
    return follows.isEmpty()
        ? array
        : array.adding("dependency", "aftercorr:" + follows).with("kill-on-invalid-dep", "yes");
  }

  /**
   * Turns the verdict on this attempt, or on its first failed task, into one on the whole array.
   */
  static Verdict judge(JobStatus job, Observation.Tasks tasks, Verdict verdict) {
    TaskCounts all = requireNonNull(TaskTally.overall(job));
    String count =
        "%d of %d tasks failed (%s)."
            .formatted(
                all.failed(),
                all.total(),
                Printable.clip(requireNonNullElse(all.failedIndices(), ""), 200));
    if (verdict instanceof Verdict.Fail failed) {
      Failure first = failed.failure();
      return new Verdict.Fail(
          new Failure(first.reason(), count + " " + first.summary(), first.hint(), first.excerpt()),
          tasks.interrupted().isEmpty() ? null : again(job, tasks, all));
    }
    if (Inputs.of(job).has(Input.LEFT_OUT)
        || (verdict instanceof Verdict.Cancelled && Inputs.of(job).has(Input.FOLLOWS))) {
      String lost =
          Stream.of(
                  Input.LEFT_OUT.find(job).map(Indices::toString).orElse(null), all.failedIndices())
              .filter(Objects::nonNull)
              .collect(Collectors.joining(","));
      return Verdict.failed(
          FailureReason.PARENT_TASKS_FAILED,
          "Tasks "
              + Printable.clip(lost, 200)
              + " did not run, because the tasks that they follow failed.");
    }
    if (verdict instanceof Verdict.Cancelled) {
      return verdict;
    }
    return all.failed() > 0
        ? Verdict.failed(
            FailureReason.NON_ZERO_EXIT,
            count + " They failed in an earlier attempt, whose logs status.jobs names.")
        : new Verdict.Succeed("All " + all.total() + " tasks succeeded.", null);
  }

  private static Verdict.Remedy again(JobStatus job, Observation.Tasks tasks, TaskCounts all) {
    Indices forGood =
        Indices.of(
            IntStream.concat(
                Input.EARLIER_FAILED.find(job).stream().flatMapToInt(Indices::stream),
                tasks.failed().stream().filter(index -> !tasks.interrupted().contains(index))));
    // An interrupted task had started, so what it follows had succeeded.
    return new Verdict.Remedy(
        Inputs.of(job)
            .with(Input.INDICES, tasks.interrupted())
            .with(Input.FOLLOWS, null)
            .with(Input.FAILED, null)
            .with(Input.EARLIER_FAILED, forGood)
            .with(Input.EARLIER_SUCCEEDED, all.succeeded()),
        "for the tasks that were interrupted ("
            + Printable.clip(tasks.interrupted().toString(), 100)
            + ")",
        Duration.ZERO);
  }

  private static PlanStopped skipped(String why) {
    return PlanStopped.at(
        new StatusSummary(
            Phase.SKIPPED, "DependencyNotMet", "Skipped, because " + why + ".", false));
  }
}
