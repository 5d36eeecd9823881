package dev.trtllm.operator.simulation;

import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.Phase;
import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.simulation.ModelRun.Shape;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** What must hold in every history, judged by the model's own truth. */
final class Guarantees {
  // A rare known fault of the product, which is exempt only where it is named.
  static final String LOCK_LOST_IN_RESTORE =
      "known fault: a run that is restored without status loses its lock";

  private final World world;
  private final ModelFiles files;
  private final ModelSlurm slurm;
  private final List<ModelRun> runs;

  /** Imports that were held or stalled, and so let another run import the same image. */
  private final Set<String> stuckImports = new HashSet<>();

  Guarantees(World world, ModelFiles files, ModelSlurm slurm, List<ModelRun> runs) {
    this.world = world;
    this.files = files;
    this.slurm = slurm;
    this.runs = runs;
  }

  void jobStarts(ModelJob job) {
    ModelRun run = owner(job.script);
    if (run == null) {
      return;
    }
    world.reach("a job does " + job.step());
    if (run.shape == Shape.FETCHED && !job.step().equals("fetch")) {
      world.check(
          jobs(run).anyMatch(other -> other.step().equals("fetch") && other.didItsWork()),
          "began before its fetch: " + job);
    }
    if (run.usesImage && List.of("compile", "run").contains(job.step())) {
      world.check(files.imageImported, "began before its image was imported: " + job);
    }
    world.check(
        !run.usesSecret || files.at(job.directory()).hasSecrets || run.abandoned,
        "began without its secrets: " + job);
    if (job.task != null && !hasReusedId(run)) {
      world.check(
          jobs(run)
              .noneMatch(other -> job.task.equals(other.task) && other.state.equals("COMPLETED")),
          "repeated a task that had succeeded: " + job);
      if (!job.directory().endsWith("-1")) {
        world.reach("an array's interrupted tasks run again");
      }
    }
    for (ModelJob other : slurm.live()) {
      if (other != job
          && other.state.equals("RUNNING")
          && lock(job) != null
          && lock(job).equals(lock(other))) {
        ModelRun rival = owner(other.script);
        // An abandoned run leaves its job running, as the manual says.
        boolean gaveWay =
            stuckImports.contains(job.directory()) || stuckImports.contains(other.directory());
        if (!run.abandoned && !rival.abandoned && !gaveWay) {
          world.check(run.restored || rival.restored, "shares its lock with " + other + ": " + job);
          world.reach(LOCK_LOST_IN_RESTORE);
        }
      }
    }
  }

  void statusStored(ModelRun run, RunStatus before) {
    RunStatus next = run.status;
    world.check(
        !before.hasFinished() || before.phase() == next.phase(),
        run.name + " changed its final phase");

    next.currentJob()
        .filter(job -> job.step().equals("Import"))
        .filter(
            job ->
                next.needsPerson()
                    || "Held".equals(next.reason())
                    || stuckImports.contains(
                        before.currentJob().map(JobStatus::directory).orElse("")))
        .ifPresent(job -> stuckImports.add(job.directory()));
    world.check(!run.abandoned || next.hasFinished(), run.name + " goes on though abandoned");
    for (int i = 0; i < next.jobs().size(); i++) {
      JobStatus job = next.jobs().get(i);
      if (job.hasEnded() && (i >= before.jobs().size() || !before.jobs().get(i).hasEnded())) {

        attemptEnded(run, job);
      }
    }
    if (next.jobs().size() > before.jobs().size() && !(run.restored && before.jobs().isEmpty())) {
      world.check(!run.cancel && !run.deleting, run.name + " began an attempt though cancelled");
      if (before.jobs().isEmpty() && run.parent != null) {
        childBegan(run);
      }
    }
    if (next.hasFinished() && !before.hasFinished()) {
      runEnded(run);
    }
  }

  void allSettled() {
    for (ModelRun run : runs) {
      world.check(run.gone == run.deleting, run.name + " was deleted, and is still there");
      world.check(
          !run.usesSecret || !run.status.toString().contains(ModelRun.SECRET_VALUE),
          run.name + " shows a secret");
    }
    files.forEach(
        (path, directory) ->
            world.check(
                !directory.hasSecrets
                    || owner(path).leftSecretsItCouldNotRemove
                    || isLostInRestore(path),
                "secrets stay in " + path));
    for (ModelRun run : runs) {
      world.check(!run.hasFinalizer, run.name + " keeps its finalizer");
    }
  }

  /** A rare known fault: secrets stay in an attempt that a restored run never learns of again. */
  private boolean isLostInRestore(String directory) {
    ModelRun run = owner(directory);
    return run.restored
        && run.status.jobs().stream().noneMatch(job -> job.directory().equals(directory));
  }

  /** With one run's file still broken, all else has had its time. */
  void onlyItsOwnRunWaits(ModelFiles.Broken file) {
    ModelRun run = file.run();
    if (!run.status.hasFinished()) {
      world.check(
          run.status.message().contains(file.kind().toString()),
          run.name + " does not name its file");
      world.reach("a run is stalled by its " + file.kind());
      if (runs.stream().anyMatch(other -> other.status.phase() == Phase.SUCCEEDED)) {
        world.reach("a run succeeds beside a stalled one");
      }
    } else if (run.status.phase() == Phase.CANCELLED) {
      world.reach("a run with a broken file is cancelled");
    }
  }

  private void childBegan(ModelRun run) {
    world.check(
        !run.parent.gone && isMet(run), run.name + " began before its parent had " + run.when);
    world.reach("a child begins after " + run.when);
    if (!run.isBuild() && run.parent.isBuild() && run.parent.status.phase() == Phase.SUCCEEDED) {
      world.check(
          run.status.jobs().get(0).inputs().containsKey("wheel"),
          run.name + " lacks its parent's wheel");
      world.reach("a child gets its parent's wheel");
    }
  }

  private static boolean isMet(ModelRun child) {
    RunStatus parent = child.parent.status;
    return switch (child.when) {
      case "Finished" -> parent.hasFinished();
      case "Started" -> parent.startTime() != null || parent.phase() == Phase.SUCCEEDED;
      default -> child.when.equals(parent.phase() + "");
    };
  }

  private void runEnded(ModelRun run) {
    RunStatus status = run.status;
    boolean jobLeft =
        slurm.live().stream().anyMatch(job -> run.owns(job) && (!job.held || job.started));
    if ("Abandoned".equals(status.reason())) {
      world.check(run.abandoned, run.name + " was not abandoned");
      world.check(
          status.currentJob().map(JobStatus::id).map(status.message()::contains).orElse(true),
          run.name + " does not name the job that it leaves");
      world.reach(jobLeft ? "an abandoned run leaves its job" : "an abandoned run has no job");
    } else {
      world.check(!jobLeft, run.name + " ended, and left a job behind");
    }
    if (run.deleting && jobs(run).anyMatch(job -> job.started && job.state.equals("CANCELLED"))) {
      world.reach("a deletion cancels a running job");
    }
    if (status.phase() == Phase.SKIPPED) {
      world.check(
          run.parent.status.hasFinished() && !isMet(run), run.name + " was skipped for nothing");
      world.check(!run.parent.deleting, run.name + " was skipped for its parent's deletion");
    }
    if (status.phase() == Phase.SUCCEEDED && run.shape == Shape.ARRAY) {
      world.check(
          IntStream.range(0, ModelRun.TASKS)
              .boxed()
              .allMatch(
                  task -> jobs(run).anyMatch(job -> task.equals(job.task) && job.didItsWork())),
          "false success: " + run.name + " has a task that never succeeded");
      world.reach("an array succeeds");
    }
    if (status.phase() == Phase.SUCCEEDED && run.isBuild()) {
      world.check(
          jobs(run).anyMatch(job -> job.step().equals("compile") && job.didItsWork()),
          "false success: " + run.name + " compiled nothing");
      if (jobs(run).filter(job -> job.started).map(ModelJob::step).distinct().count() >= 3) {
        world.reach("a build of three steps succeeds");
      }
    }
  }

  private void attemptEnded(ModelRun run, JobStatus ended) {
    List<ModelJob> tasks =
        jobs(run)
            .filter(job -> job.started && job.directory().equals(ended.directory()))
            .findFirst()
            .map(first -> jobs(run).filter(job -> job.submission == first.submission).toList())
            .orElse(List.of());
    String claim = ended.directory() + " is said to be " + ended.outcome() + ", but it is " + tasks;
    world.check(tasks.stream().noneMatch(ModelJob::isLive), "given up while alive: " + claim);
    world.check(
        !ended.succeeded() || (!tasks.isEmpty() && tasks.stream().allMatch(ModelJob::didItsWork)),
        "false success: " + claim);
    boolean completed =
        !tasks.isEmpty()
            && tasks.stream().allMatch(job -> job.state.equals("COMPLETED"))
            && !ended.inputs().containsKey("earlierFailed");
    world.check(
        !completed || ended.succeeded() || run.cancel || run.deleting || hasReusedId(run),
        "lost a success: " + claim);
  }

  /** What the job must have to itself, if anything. */
  private String lock(ModelJob job) {
    if (job.step().equals("import")) {
      return "image";
    }
    return job.step().equals("compile") && owner(job.script).shape == Shape.IN_PLACE
        ? "checkout"
        : null;
  }

  private boolean hasReusedId(ModelRun run) {
    return jobs(run).anyMatch(slurm::isIdReused);
  }

  private Stream<ModelJob> jobs(ModelRun run) {
    return slurm.everSubmitted.stream().filter(run::owns);
  }

  private ModelRun owner(String path) {
    return runs.stream().filter(run -> run.owns(path)).findFirst().orElse(null);
  }
}
