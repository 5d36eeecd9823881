package dev.trtllm.operator.simulation;

import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.tracker.ClusterClient;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;

/** One seed's story: faults for a while, then calm, with the guarantees checked throughout. */
final class History {
  private static final int STEPS_WITH_FAULTS = 150;
  private static final int MOST_CALM_STEPS = 1000;

  private final World world;
  private final ModelFiles files;
  private final ModelSlurm slurm;
  private final List<ModelRun> runs = new ArrayList<>();
  private final Guarantees guarantees;
  private ModelOperator leader;

  /** A leader that has lost its lease and does not know it yet. It can act, but not write. */
  private ModelOperator deposed;

  /**
   * Runs on hold whose release a deposed leader recorded, so that our hold passes for a person's.
   */
  private final Set<ModelRun> holdsDisowned = new HashSet<>();

  private int depth;

  History(long seed, boolean receipts) {
    world = new World(seed);
    files = new ModelFiles(world, receipts);
    slurm = new ModelSlurm(world, files);
    while (runs.size() < 3) {
      runs.add(ModelRun.random(world, runs));
    }
    guarantees = new Guarantees(world, files, slurm, runs);
    slurm.onStart = guarantees::jobStarts;
    world.secretExists = world.chance(0.4);
    world.meanwhile =
        () -> {
          if (depth < 2 && world.fault(0.15)) {
            depth++;
            try {
              step();
            } finally {
              depth--;
            }
          }
        };
    startOperator();
  }

  /** Plays it to its end, and gives each run's last status. */
  List<RunStatus> play() {
    for (int i = 0; i < STEPS_WITH_FAULTS; i++) {
      step();
      disturb();
    }
    world.faulty = false;
    deposed = null;
    createSecret();
    outlastBrokenFile();
    for (int i = 0; i < MOST_CALM_STEPS && !isSettled(); i++) {
      calmStep(i);
    }
    world.check(
        isSettled(),
        "never settled: "
            + runs.stream().map(run -> run.status.phase() + " " + run.status.message()).toList()
            + " "
            + slurm.live());
    // More rounds to apply the last status, to tidy up, and to let go of the finalizer.
    for (int i = 0; i < 3; i++) {
      calmStep(0);
    }
    guarantees.allSettled();
    return runs.stream().map(run -> run.status).toList();
  }

  /** Each run ends though a file stays broken, but for its own and those that wait their turn. */
  private void outlastBrokenFile() {
    if (files.broken.isEmpty()) {
      return;
    }
    ModelFiles.Broken file = files.broken.get(0);
    for (int i = 0; i < MOST_CALM_STEPS && !onlyWaitsFor(file); i++) {
      calmStep(i);
    }
    world.check(
        onlyWaitsFor(file),
        "held up by "
            + file.kind()
            + " of "
            + file.run().name
            + ": "
            + runs.stream().map(run -> run.status.reason()).toList());
    guarantees.onlyItsOwnRunWaits(file);
    if (world.chance(0.3)
        && !file.run().status.hasFinished()
        && file.run().status.jobId() != null) {
      world.note(file.run().name + " is cancelled while stalled");
      file.run().cancel = true;
      leader.reconcile(file.run());
      for (int i = 0; i < MOST_CALM_STEPS && !file.run().status.hasFinished(); i++) {
        calmStep(i);
      }
      world.check(
          file.run().status.hasFinished(), "cannot be cancelled: " + file.run().status.message());
    }
    world.note("the file is fixed");
    files.broken.clear();
  }

  private boolean onlyWaitsFor(ModelFiles.Broken file) {
    // A child checks its parent's wheel, so that is a file of its own too.
    Predicate<ModelRun> stalled =
        run ->
            (run == file.run() || run.parent == file.run())
                && run.status.needsPerson()
                && "FileUnreadable".equals(run.status.reason())
                && run.status.message().contains(file.kind().toString());
    Set<String> inLine = Set.of("WaitingForDependency", "SourceBusy", "ImageImporting");
    return runs.stream()
        .allMatch(
            run ->
                run.status.hasFinished()
                    || stalled.test(run)
                    || (runs.stream().anyMatch(stalled)
                        && inLine.contains(run.status.reason() + "")));
  }

  Set<String> reached() {
    return world.reached;
  }

  private void step() {
    ModelOperator operator = deposed != null && world.chance(0.4) ? deposed : leader;
    switch (world.random.nextInt(8)) {
      case 0, 1 -> operator.watch();
      case 2, 3 -> operator.submit();
      case 4, 5 -> leader.reconcileWoken();
      case 6 -> slurm.schedule();
      default -> world.pass(world.pick(List.of(1, 1, 3, 10, 40)));
    }
    if (operator == deposed) {
      runs.stream()
          .filter(run -> run.hold && isHeldYetRecordedAsReleased(run))
          .forEach(holdsDisowned::add);
    }
  }

  private boolean isHeldYetRecordedAsReleased(ModelRun run) {
    return slurm.live().stream()
        .anyMatch(job -> run.owns(job) && job.held && files.at(job.directory()).released);
  }

  /** These take longer than a round trip, so they come between the operator's steps only. */
  private void disturb() {
    ModelRun run = world.pick(runs);
    if (leader.dead || world.chance(0.01)) {
      deposed = leader.dead ? null : leader;
      startOperator();
    } else if (world.chance(0.03)) {
      deposed = null;
    } else if (world.chance(0.008)) {
      slurm.loseState();
    } else if (world.chance(0.04)) {
      slurm.submitForeignJob();
    } else if (world.chance(0.01)) {
      world.pass(3600);
    } else if (world.chance(0.03) && !run.status.hasFinished()) {
      run.hold = run.usesHold && !run.hold;
      run.cancel |= world.chance(0.25);
      world.note(run.name + " has hold " + run.hold + ", cancel " + run.cancel);
      leader.reconcile(run);
    } else if (world.chance(0.02)) {
      createSecret();
    } else if (world.chance(0.008)) {
      breakOrFixFile(run);
    } else if (world.chance(0.004)) {
      world.note(run.name + " is deleted");
      run.deleting = true;
      leader.reconcile(run);
    } else if (world.chance(0.002) && !run.status.hasFinished()) {
      world.note(run.name + " is abandoned");
      run.abandoned = true;
      leader.reconcile(run);
    } else if (world.chance(0.005) && !run.status.hasFinished() && !run.deleting) {
      world.note(run.name + " is restored from a backup");
      run.status = RunStatus.NEW;
      run.restored = true;
      deposed = null;
      startOperator();
    } else if (world.chance(0.1) && !run.usesHold) {
      slurm.live().stream()
          .filter(
              job ->
                  run.owns(job)
                      && job.state.equals("PENDING")
                      && !job.held
                      && files.at(job.directory()).released)
          .forEach(this::holdByHand);
    }
  }

  private void breakOrFixFile(ModelRun run) {
    if (files.broken.isEmpty()) {
      ModelFiles.Kind kind = world.pick(List.of(ModelFiles.Kind.values()));
      world.note("the " + kind + " of " + run.name + " breaks");
      files.broken.add(
          new ModelFiles.Broken(
              run, kind, world.instant().plusSeconds(world.chance(0.5) ? 30 : 0)));
    } else {
      world.note("the file is fixed");
      files.broken.clear();
    }
  }

  private void createSecret() {
    if (!world.secretExists) {
      world.check(
          runs.stream().noneMatch(run -> run.usesSecret && !run.status.jobs().isEmpty()),
          "a run began without its Secret");
      world.note("the Secret is created");
      world.secretExists = true;
      // Their next poll.
      runs.stream().filter(run -> run.usesSecret).forEach(leader::reconcile);
    }
  }

  private void holdByHand(ModelJob job) {
    world.note("a person holds " + job);
    job.held = true;
    job.heldByPerson = true;
  }

  private void calmStep(int count) {
    if (leader.dead) {
      startOperator();
    }
    for (ModelRun run : runs) {
      if (run.hold) {
        run.hold = false;
        leader.reconcile(run);
      }
      if (run.parent != null && run.parent.gone && run.status.jobs().isEmpty() && !run.cancel) {
        // It would wait for a new parent of that name.
        run.cancel = true;
        leader.reconcile(run);
      }
      if (run.abandoned && run.status.hasFinished()) {
        slurm.live().stream()
            .filter(job -> run.owns(job) && job.held && job.state.equals("PENDING"))
            .forEach(job -> slurm.end(job, "CANCELLED", 0));
      }
      // A duplicate that got the id of a lost job passes for it, and is held until a person acts.
      slurm.live().stream()
          .filter(
              job ->
                  run.owns(job) && job.held && job.state.equals("PENDING") && slurm.isIdReused(job))
          .forEach(job -> slurm.end(job, "CANCELLED", 0));
      if ("JobHeldUser".equals(run.status.reason())) {
        slurm.live().stream()
            .filter(job -> job.id.equals(run.status.jobId()) && job.held)
            .forEach(job -> attend(run, job));
        holdsDisowned.remove(run);
      }
    }
    if (count % 300 == 299) {
      // The site's hourly check.
      leader.sweep();
    }
    leader.watch();
    leader.submit();
    leader.reconcileWoken();
    slurm.schedule();
    world.pass(12);
  }

  /** A person lifts their own hold once the status asks for that. */
  private void attend(ModelRun run, ModelJob job) {
    if (job.heldByPerson || holdsDisowned.contains(run)) {
      job.held = false;
      job.heldByPerson = false;
    }
  }

  private boolean isSettled() {
    return runs.stream().allMatch(run -> run.status.hasFinished())
        && slurm.live().stream().noneMatch(ModelJob::isOurs)
        && world.isQuiet();
  }

  private void startOperator() {
    world.note("an operator starts");
    leader =
        new ModelOperator(
            world,
            new ClusterClient(
                "model", slurm.accounting != ModelSlurm.Accounting.NONE, slurm, files),
            runs,
            this::store);
    runs.forEach(leader::reconcile);
  }

  private void store(ModelRun run, RunStatus next) {
    RunStatus before = run.status;
    run.status = next;
    if (before.phase() != next.phase() || !Objects.equals(before.reason(), next.reason())) {
      world.note(
          run.name + " is " + next.phase() + " " + next.reason() + " with job " + next.jobId());
    }
    world.reach(next.phase() + " " + next.reason());
    guarantees.statusStored(run, before);
  }
}
