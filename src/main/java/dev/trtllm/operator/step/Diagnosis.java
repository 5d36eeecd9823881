package dev.trtllm.operator.step;

import static java.util.Objects.requireNonNullElse;

import dev.trtllm.operator.api.FailureReason;
import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.SlurmClusterStatus;
import dev.trtllm.operator.api.StepName;
import dev.trtllm.operator.attempt.LogReader;
import dev.trtllm.operator.attempt.Outcome;
import dev.trtllm.operator.run.Facts;
import dev.trtllm.operator.run.Failure;
import dev.trtllm.operator.run.Input;
import dev.trtllm.operator.run.Inputs;
import dev.trtllm.operator.run.Verdict;
import dev.trtllm.operator.text.Printable;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Explains a job that did not complete: by Slurm's word first, then the job's own, then its log.
 *
 * @param otherwise the reason when nothing says more
 * @param block where the job's Slurm settings are, for hints
 */
public record Diagnosis(List<Rule> rules, FailureReason otherwise, String block) {
  public static final String OWN = "slurm";
  public static final String TRANSFER = "the SlurmCluster's transfer";

  private static final int SIGKILL = 128 + 9;
  private static final Duration NETWORK_DELAY = Duration.ofSeconds(30);

  public Verdict of(JobStatus job, Outcome outcome, Facts facts) {
    Optional<LogReader.Clue> clue =
        outcome.clues().stream().filter(found -> found.rule() != LogReader.Clue.CANCEL).findFirst();
    boolean outOfMemory =
        clue.flatMap(this::rule)
            .filter(rule -> rule.reason() == FailureReason.OUT_OF_MEMORY)
            .isPresent();
    // Without cgroups, Slurm cancels a job that is over its memory.
    if (outcome.state().equals("CANCELLED")
        && !(outOfMemory && clue.get().line().contains("xceeded"))) {
      return new Verdict.Cancelled(beforeCancel(outcome));
    }
    String name = "Job " + job.id();
    String excerpt = clue.map(LogReader.Clue::excerpt).orElse(outcome.tail());
    String state = LateKill.state(outcome);
    Failure failure =
        switch (state) {
          case Outcome.REJECTED -> rejection(outcome.detail(), facts.cluster().offers());
          case Outcome.UNKNOWN ->
              Failure.of(
                  FailureReason.OUTCOME_UNKNOWN,
                  "Slurm no longer knows "
                      + name.toLowerCase(Locale.ROOT)
                      + ", which left no record of its end.",
                  outcome.tail());
          case "DEADLINE" ->
              new Failure(
                  FailureReason.TIME_LIMIT,
                  name + " could not have its whole time limit before its --deadline.",
                  "Give a later --deadline or none, or lower %s.timeLimit.",
                  outcome.tail());
          case "TIMEOUT" ->
              Failure.of(
                  FailureReason.TIME_LIMIT, name + " reached its time limit.", outcome.tail());
          case "PREEMPTED" ->
              Failure.of(
                  FailureReason.PREEMPTED,
                  name + " was preempted, and Slurm did not requeue it.",
                  outcome.tail());
          case "OUT_OF_MEMORY" ->
              Failure.of(
                  FailureReason.OUT_OF_MEMORY,
                  name + " ran out of memory.",
                  outOfMemory ? excerpt : outcome.tail());
          default ->
              Outcome.INTERRUPTED.contains(state)
                  ? lostNode(name, job, outcome)
                  : ownFailure(name, job, outcome, clue);
        };
    return new Verdict.Fail(
        failure.hinting(failure.hint().replace("%s", block)), remedy(job, failure));
  }

  private Optional<Rule> rule(LogReader.Clue clue) {
    return clue.rule() < 0 ? Optional.empty() : Optional.of(rules.get(clue.rule()));
  }

  /** What a job prints as it is torn down can push its own last words out of the tail. */
  private static @Nullable String beforeCancel(Outcome outcome) {
    return outcome.clues().stream()
        .filter(clue -> clue.rule() == LogReader.Clue.CANCEL)
        .map(LogReader.Clue::excerpt)
        .findFirst()
        .orElse(outcome.tail());
  }

  private static Failure lostNode(String name, JobStatus job, Outcome outcome) {
    String nodes = job.nodes() == null ? "." : " (" + job.nodes() + ").";
    return Failure.of(FailureReason.NODE_FAILURE, name + " lost its node" + nodes, outcome.tail());
  }

  private Failure ownFailure(
      String name, JobStatus job, Outcome outcome, Optional<LogReader.Clue> clue) {
    Optional<FailureReason> reported = FailureReason.named(outcome.outputs().get("failure"));
    if (reported.isPresent()) {
      return Failure.of(
          reported.get(),
          outcome.outputs().getOrDefault("problem", name + " failed."),
          outcome.tail());
    }
    Optional<String> words =
        clue.map(LogReader.Clue::line)
            .filter(line -> !line.isEmpty())
            .map(line -> sentence(Printable.clip(line, 300)));
    String excerpt = clue.map(LogReader.Clue::excerpt).orElse(outcome.tail());
    Rule rule = clue.flatMap(this::rule).orElse(null);
    if (rule != null) {
      boolean blamesNode = rule.reason() == FailureReason.NODE_FAILURE && job.nodes() != null;
      return new Failure(
          rule.reason(),
          name + " failed" + (blamesNode ? " on " + job.nodes() : "") + ": " + words.orElseThrow(),
          rule.hint(),
          excerpt);
    }
    Integer code = outcome.exitCode();
    if (outcome.tail() == null
        && !outcome.reported()
        && (code == null || code == Outcome.NO_LOG || code == 0)) {
      return Failure.of(
          FailureReason.LAUNCH_FAILED,
          name
              + " failed before it could write its log"
              + (job.logPath() == null ? "." : ", " + job.logPath() + "."),
          null);
    }
    String how =
        code == null || code == 0
            ? "failed"
            : code > 128 && code < 128 + 65
                ? "was ended by signal " + (code - 128)
                : "exited with code " + code;
    Failure failure =
        Failure.of(
            code != null
                    && code == 127
                    && words.isEmpty()
                    && otherwise == FailureReason.NON_ZERO_EXIT
                ? FailureReason.COMMAND_NOT_FOUND
                : otherwise,
            name + " " + how + words.map(error -> ": " + error).orElse("."),
            excerpt);
    return failure.reason() == FailureReason.NON_ZERO_EXIT
            && Objects.equals(code, SIGKILL)
            && words.isEmpty()
        ? failure.hinting(
            "The kernel sends that signal when memory runs out. Unless the script sent it, raise"
                + " %s.memory.")
        : failure;
  }

  private static Failure rejection(String words, SlurmClusterStatus offers) {
    String summary = "Slurm rejected the job: " + sentence(words);
    if (words.contains("Invalid partition name") || words.contains("No partition specified or")) {
      return offering(
          Failure.of(FailureReason.INVALID_PARTITION, summary, null),
          "Partitions",
          offers.partitions().stream().map(SlurmClusterStatus.Partition::name));
    }
    if (words.contains("Invalid account")) {
      return offering(
          Failure.of(FailureReason.INVALID_ACCOUNT, summary, null),
          "Accounts",
          offers.accounts().stream());
    }
    Failure failure = Failure.of(FailureReason.SUBMIT_REJECTED, summary, null);
    if (words.contains("Invalid qos")) {
      return offering(
          failure.hinting("Set %s.qos to one that this account may use."),
          "QoS",
          offers.qos().stream());
    }
    if (words.contains("job array") && offers.maxArraySize() != null) {
      return failure.hinting(
          "Indices in array.indices must be below " + offers.maxArraySize() + " here.");
    }
    if (words.contains("working directory")) {
      return failure.hinting("Set workingDir to a directory that exists on the cluster.");
    }
    return words.contains("gres") || words.contains("node configuration")
        ? offering(
            failure.hinting(
                "No node has all that %s asks for: check gpusPerNode, gpuType, cpusPerTask, memory"
                    + " and constraint."),
            "GPU types",
            offers.partitions().stream().flatMap(p -> p.gpuTypes().stream()))
        : failure;
  }

  private static Failure offering(Failure failure, String what, Stream<String> names) {
    String list = names.distinct().limit(30).collect(Collectors.joining(", "));
    return list.isEmpty()
        ? failure
        : failure.hinting(failure.hint() + " " + what + " here: " + list + ".");
  }

  private static Verdict.@Nullable Remedy remedy(JobStatus job, Failure failure) {
    Inputs inputs = Inputs.of(job);
    return switch (failure.reason()) {
      case NODE_FAILURE -> {
        String failed = failedNodes(job, failure);
        yield failed == null
            ? new Verdict.Remedy(inputs, "unchanged", Duration.ZERO)
            : new Verdict.Remedy(
                inputs.with(
                    Input.AVOID_NODES,
                    inputs.find(Input.AVOID_NODES).map(earlier -> earlier + ",").orElse("")
                        + failed),
                "avoiding " + failed,
                Duration.ZERO);
      }
      case PREEMPTED -> new Verdict.Remedy(inputs, "unchanged", Duration.ZERO);
      // A user's program may have done part of its work, so its own failure is never retried.
      case NETWORK_UNAVAILABLE ->
          job.step().equals(StepName.RUN.toString())
              ? null
              : new Verdict.Remedy(
                  inputs,
                  "after a pause",
                  NETWORK_DELAY.multipliedBy((long) job.attempt() * job.attempt()));
      default -> null;
    };
  }

  /** Of several nodes only one failed, and excluding them all could leave too few. */
  private static @Nullable String failedNodes(JobStatus job, Failure failure) {
    String nodes = job.nodes();
    if (nodes == null || nodes.matches("[\\w.-]+")) {
      return nodes;
    }
    Matcher named =
        Pattern.compile("(?i)node failure on ([\\w.-]*\\w)")
            .matcher(requireNonNullElse(failure.excerpt(), ""));
    return named.find() ? named.group(1) : null;
  }

  private static String sentence(String text) {
    return text.endsWith(".") || text.endsWith("!") || text.endsWith("?") ? text : text + ".";
  }
}
