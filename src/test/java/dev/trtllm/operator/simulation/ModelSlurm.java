package dev.trtllm.operator.simulation;

import dev.trtllm.operator.attempt.Indices;
import dev.trtllm.operator.remote.WorkDir.Start;
import dev.trtllm.operator.slurm.JobRow;
import dev.trtllm.operator.slurm.JobUsage;
import dev.trtllm.operator.slurm.Slurm;
import dev.trtllm.operator.slurm.SlurmException;
import dev.trtllm.operator.slurm.Submission;
import dev.trtllm.operator.slurm.Submission.Verdict;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * A model of Slurm on a shared account. Any job that is released runs: the batch script's own check
 * of the receipt is left out, so that the operator's protocol has to hold by itself.
 */
final class ModelSlurm implements Slurm {
  enum Accounting {
    NONE,
    RELIABLE,
    /** Goes down, and drops records. */
    FLAKY
  }

  final Accounting accounting;
  final List<ModelJob> everSubmitted = new ArrayList<>();
  Consumer<ModelJob> onStart = job -> {};

  private final World world;
  private final ModelFiles files;
  private final int minJobAge;
  private final List<ModelJob> queue = new ArrayList<>();
  private final Map<Entry, JobRow> records = new LinkedHashMap<>();
  private int nextId = 1;

  private record Entry(ModelJob job, int restart) {}

  ModelSlurm(World world, ModelFiles files) {
    this.world = world;
    this.files = files;
    this.accounting = world.pick(List.of(Accounting.values()));
    this.minJobAge = world.pick(List.of(2, 300));
  }

  List<ModelJob> live() {
    return queue.stream().filter(ModelJob::isLive).toList();
  }

  /** Moves some jobs one step on. */
  void schedule() {
    for (ModelJob job : live()) {
      if (job.state.equals("PENDING") && !job.held && world.chance(0.3)) {
        start(job);
      } else if (job.state.equals("RUNNING") && world.chance(0.25)) {
        finish(job);
      }
    }
  }

  void submitForeignJob() {
    create("/home/colleague/job.sh", List.of(), world.chance(0.5));
  }

  /** The controller starts afresh: every job is gone without a record, and ids begin again. */
  void loseState() {
    world.note("the controller loses its state");
    live().forEach(job -> job.state = "LOST");
    queue.clear();
    nextId = 1;
  }

  void end(ModelJob job, String state, int exitCode) {
    world.note(job + " ends as " + state);
    job.state = "COMPLETING";
    world.after(
        world.pick(List.of(0, 0, 20)),
        () -> {
          if (job.state.equals("COMPLETING")) {
            job.state = state;
            job.exitCode = exitCode;
            job.endTime = world.instant();
            account(job);
            world.after(minJobAge, () -> queue.remove(job));
          }
        });
  }

  void start(ModelJob job) {
    world.note(job + " starts");
    world.check(
        everSubmitted.stream()
            .noneMatch(
                other ->
                    other.submission != job.submission
                        && other.started
                        && other.isOurs()
                        && other.script.equals(job.script)),
        "ran twice: " + job);
    onStart.accept(job);
    job.started = true;
    job.state = "RUNNING";
    job.startTime = world.instant();
    account(job);
    record(job, "start", new Start(job.restarts, null, false));
  }

  private void finish(ModelJob job) {
    switch (world.random.nextInt(10)) {
      case 0 -> exit(job, "FAILED", 1);
      case 1 -> end(job, "NODE_FAIL", 0);
      case 2 -> {
        record(job, "end", new Start(job.restarts, 0, true));
        end(job, world.pick(List.of("PREEMPTED", "TIMEOUT")), 0);
      }
      case 3 -> {
        job.state = "PREEMPTED";
        account(job);
        job.restarts++;
        job.startTime = null;
        job.state = "PENDING";
        account(job);
      }
      // The script exits 0 though a child was killed. Only Slurm knows, so only where it can tell.
      case 4 -> exit(job, accounting == Accounting.RELIABLE ? "OUT_OF_MEMORY" : "COMPLETED", 0);
      default -> exit(job, "COMPLETED", 0);
    }
  }

  private void exit(ModelJob job, String state, int exitCode) {
    job.exitedWithZero = exitCode == 0;
    files.imageImported |= exitCode == 0 && job.step().equals("import");
    record(job, "end", new Start(job.restarts, exitCode, false));
    end(job, state, exitCode);
  }

  private void record(ModelJob job, String event, Start start) {
    files.jobWrites(
        job.directory(),
        event,
        directory -> {
          directory.starts.merge(
              job.task == null ? 0 : job.task,
              start,
              (old, next) ->
                  next.restart() > old.restart()
                          || (next.restart() == old.restart() && next.exitCode() != null)
                      ? next
                      : old);
          if (Integer.valueOf(0).equals(start.exitCode()) && !start.terminated()) {
            directory.outputs.putAll(outputs(job));
          }
        });
  }

  private static Map<String, String> outputs(ModelJob job) {
    return switch (job.step()) {
      case "fetch" -> Map.of("commit", "c".repeat(40), "source", ModelFiles.ROOT + "/checkouts/c");
      case "import" -> Map.of("stamp", "1");
      case "compile" -> Map.of("wheel", job.directory() + "/dist/a.whl", "sha256", "0".repeat(64));
      default -> Map.of();
    };
  }

  private void account(ModelJob job) {
    Entry record = new Entry(job, job.restarts);
    JobRow row = job.row("sbatch --hold " + job.script);
    if (accounting == Accounting.RELIABLE || !world.fault(0.2)) {
      world.inOrderAfter(world.random.nextInt(20), () -> records.put(record, row));
    }
  }

  private String create(String script, List<String> options, boolean held) {
    String id = Integer.toString(nextId++);
    int submission = everSubmitted.size();
    List<Integer> tasks =
        options.stream()
            .filter(option -> option.startsWith("--array="))
            .findFirst()
            .map(option -> Indices.parse(option.substring("--array=".length())).orElseThrow())
            .map(indices -> indices.stream().boxed().toList())
            .orElse(Collections.singletonList(null));
    for (Integer task : tasks) {
      ModelJob job = new ModelJob(id, script, submission, task, held, world.instant());
      world.note(job + " is created");
      queue.add(job);
      everSubmitted.add(job);
    }
    return id;
  }

  /** Whether another job of the same attempt had this id before the controller lost its state. */
  boolean isIdReused(ModelJob job) {
    return everSubmitted.stream()
        .anyMatch(
            lost ->
                lost.submission != job.submission
                    && lost.id.equals(job.id)
                    && lost.script.equals(job.script));
  }

  @Override
  public List<JobRow> queue() throws IOException {
    return world.once("squeue", () -> queue.stream().map(job -> job.row(job.script)).toList());
  }

  @Override
  public List<JobRow> history(Collection<String> ids) throws IOException {
    if (ids.isEmpty()) {
      return List.of();
    }
    if (accounting == Accounting.FLAKY && world.fault(0.5)) {
      throw new SlurmException("sacct failed");
    }
    return world.once(
        "sacct " + ids,
        () -> records.values().stream().filter(row -> ids.contains(row.id())).toList());
  }

  @Override
  public Map<String, JobUsage> usage(Collection<String> ids) {
    return Map.of();
  }

  @Override
  public List<Submission> submitHeld(List<Batch> batches) throws IOException {
    return world.each(
        "sbatch",
        batches,
        true,
        batch -> {
          if (world.fault(0.25)) {
            world.after(
                world.pick(List.of(0, 5, 100, 300)),
                world.chance(0.7) ? () -> create(batch.script(), batch.options(), true) : () -> {});
            return new Submission(Verdict.UNKNOWN, "Socket timed out");
          }
          if (world.fault(0.1)) {
            return new Submission(
                world.chance(0.8)
                    ? world.pick(List.of(Verdict.DEFERRED, Verdict.REFUSED))
                    : Verdict.REJECTED,
                "not now");
          }
          return new Submission(Verdict.ACCEPTED, create(batch.script(), batch.options(), true));
        });
  }

  @Override
  public Submission test(Batch batch) throws IOException {
    return world.once(
        "test of " + batch.script(),
        () -> new Submission(world.pick(List.of(Verdict.values())), "not now"));
  }

  @Override
  public Optional<String> release(Collection<String> ids, Collection<String> paths)
      throws IOException {
    return world.once(
        "release " + ids,
        () -> {
          List<ModelJob> waiting =
              touch(ids).stream().filter(job -> job.state.equals("PENDING")).toList();
          waiting.forEach(job -> world.check(!job.heldByPerson, "undid a person's hold on " + job));
          waiting.forEach(job -> job.held = false);
          if (waiting.stream().map(job -> job.id).distinct().count() < ids.size()) {
            return Optional.of("Job has already finished");
          }
          paths.forEach(path -> files.at(path.substring(0, path.lastIndexOf('/'))).released = true);
          return Optional.empty();
        });
  }

  @Override
  public boolean hold(Collection<String> ids) throws IOException {
    return world.once(
        "hold " + ids,
        () -> {
          touch(ids).stream()
              .filter(job -> job.state.equals("PENDING"))
              .forEach(job -> job.held = true);
          return true;
        });
  }

  @Override
  public Optional<String> cancel(Collection<String> ids) throws IOException {
    world.each(
        "scancel",
        List.copyOf(ids),
        false,
        id -> {
          touch(List.of(id)).stream()
              .filter(job -> job.isLive() && !job.state.equals("COMPLETING"))
              .forEach(job -> end(job, "CANCELLED", 0));
          return id;
        });
    return Optional.empty();
  }

  @Override
  public Optional<String> amend(String id, String field, String value) {
    throw new AssertionError("no run of the simulation is edited in that way");
  }

  private List<ModelJob> touch(Collection<String> ids) {
    List<ModelJob> jobs = queue.stream().filter(job -> ids.contains(job.id)).toList();
    jobs.forEach(job -> world.check(job.isOurs(), "touched a colleague's " + job));
    return jobs;
  }
}
