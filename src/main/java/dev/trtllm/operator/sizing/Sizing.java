package dev.trtllm.operator.sizing;

import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.SlurmClusterStatus;
import dev.trtllm.operator.run.Input;
import dev.trtllm.operator.run.Inputs;
import dev.trtllm.operator.run.PlanStopped;
import dev.trtllm.operator.run.TimeLimit;
import dev.trtllm.operator.step.SbatchOptions;
import dev.trtllm.operator.step.StoredSize;
import dev.trtllm.operator.text.Megabytes;
import java.time.Duration;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Chooses the size of one job. What anyone has set is never changed. */
final class Sizing {
  /** Each refusal halves the CPUs and memory. After this many, they are left to Slurm. */
  static final int MOST_CUTS = 3;

  private final Workload work;
  private final Optional<Long> workers;
  private final Inputs inputs;
  private final int cuts;

  /**
   * A size.
   *
   * @param chosen only the options that the operator adds
   * @param all with those that were given, and those of the login
   */
  record Choice(SbatchOptions chosen, SbatchOptions all, JobStatus.Request request) {}

  /**
   * {@code workers} is how many the user wants, and {@code inputs} has what earlier attempts
   * taught.
   */
  Sizing(Workload work, @Nullable Integer workers, Inputs inputs) {
    this.work = work;
    this.workers = Optional.ofNullable(workers).map(Long::valueOf);
    this.inputs = inputs;
    this.cuts = inputs.find(Input.SIZE_CUTS).orElse(0);
  }

  Choice choose(JobSizer.Options options, SlurmClusterStatus cluster) throws PlanStopped {
    // The login's GPUs are meant for real work, not for a download.
    SbatchOptions login =
        GivenSize.ofLogin(cluster).only(name -> work.compiles() || !name.matches("gres|.*gpu.*"));
    SbatchOptions own = options.with(1);
    SbatchOptions given = own.over(login);
    Capacity limits = Capacity.of(cluster, given);
    SbatchOptions chosen = SbatchOptions.NONE;
    boolean usualGpus = !given.mentionsGpus() || own.gpus() != options.with(2).gpus();
    int gpus = gpus(limits);
    if (usualGpus) {
      // A type that no node has must still reach Slurm, which says so.
      chosen =
          chosen.with(
              "gres",
              own.mentionsGpus()
                  ? options.with(Math.max(1, gpus)).get("gres").orElse(null)
                  : gpus == 0 ? "none" : "gpu:" + gpus);
    }
    GivenSize size = GivenSize.of(StoredSize.applyTo(given, chosen));
    boolean wholeNode = size.wholeNode() || (limits.exclusive() && size.cpus().isEmpty());
    Optional<Capacity.Node> node = node(limits, size, usualGpus);
    Optional<NodeShare> share =
        node.map(
            kind ->
                share(
                    kind,
                    limits,
                    wholeNode
                        ? new GivenSize(
                            size.gpus(),
                            size.cpus(),
                            size.megabytes(),
                            size.megabytesPerCpu(),
                            true)
                        : size,
                    usualGpus));
    if (share.isPresent() && !wholeNode && cuts < MOST_CUTS) {
      NodeShare cut = cut(share.get(), size);
      share = Optional.of(cut);
      chosen =
          chosen
              .with("cpus-per-task", size.cpus().isPresent() ? null : cut.cpus())
              .with(
                  "mem",
                  size.megabytes().isPresent()
                          || size.megabytesPerCpu().isPresent()
                          || !node.get().countsMemory()
                      ? null
                      : Megabytes.format(cut.megabytes()));
    } else if (!wholeNode) {
      long cpus = size.cpus().orElse(1L);
      share =
          Optional.of(
              new NodeShare(
                  cpus, size.totalMegabytes().orElse(cpus * work.megabytesPerWorker()), ""));
    }
    NodeShare had = share.orElse(new NodeShare(work.usualWorkers(), Capacity.UNLIMITED, ""));
    long running = workers.orElse(had.workers(work));
    if (!given.has("time")) {
      chosen =
          chosen.with("time", TimeLimit.format(time(Math.min(running, had.cpus()), limits, given)));
    }
    SbatchOptions all = StoredSize.applyTo(given, chosen);
    SizeMessages messages = new SizeMessages(work, chosen, all, limits, had, running);
    return new Choice(
        chosen,
        all,
        GivenSize.describe(all, messages.note(node.orElse(null), cuts), messages.warning()));
  }

  private int gpus(Capacity limits) {
    long present =
        limits.nodes().stream()
            .mapToLong(Capacity.Node::usableGpus)
            .max()
            .orElse(Capacity.UNLIMITED);
    return (int)
        Math.min(present, Math.max(limits.minGpus(), Math.min(work.gpus(), limits.gpus())));
  }

  /**
   * The smallest kind that is worth having, so that the job can start on most. Empty if none fits.
   */
  private Optional<Capacity.Node> node(Capacity limits, GivenSize size, boolean usualGpus) {
    if (limits.nodes().isEmpty()) {
      return Optional.of(
              new Capacity.Node(Capacity.UNLIMITED, Capacity.UNLIMITED, size.gpus(), size.gpus()))
          .filter(any -> !size.wholeNode());
    }
    Function<Capacity.Node, Long> holds =
        node -> share(node, limits, size, usualGpus).workers(work);
    List<Capacity.Node> fitting =
        limits.nodes().stream()
            .filter(
                node ->
                    node.usableGpus() >= size.gpus()
                        && Math.min(node.cpus(), limits.cpus()) >= size.cpus().orElse(1L))
            .filter(
                node ->
                    !node.countsMemory() || node.megabytes() >= size.totalMegabytes().orElse(0L))
            .sorted(Comparator.comparing(holds).thenComparing(Capacity.Node::megabytes))
            .toList();
    return fitting.stream()
        .filter(node -> holds.apply(node) >= work.usualWorkers())
        .findFirst()
        .or(() -> fitting.stream().max(Comparator.comparing(holds)));
  }

  private NodeShare share(Capacity.Node node, Capacity limits, GivenSize size, boolean usualGpus) {
    boolean byNode = work.compiles() && !limits.nodes().isEmpty();
    return NodeShare.of(
        node,
        limits,
        work,
        size,
        byNode ? workers : workers.or(() -> Optional.of((long) work.usualWorkers())),
        usualGpus);
  }

  /** Halves what is ours to halve, once for each refusal, down to one worker. */
  private NodeShare cut(NodeShare share, GivenSize size) {
    long whole = share.workers(work);
    long left = Math.max(1, whole >> cuts);
    return new NodeShare(
        size.cpus().orElse(Math.max(1, share.cpus() * left / whole)),
        size.totalMegabytes().isPresent() ? share.megabytes() : share.megabytes() * left / whole,
        share.why());
  }

  private Duration time(long running, Capacity limits, SbatchOptions given) {
    Duration needed =
        Collections.max(
            List.of(work.time(), Duration.ofHours(NodeShare.divideUp(work.cpuHours(), running))));
    // A longer job might not fit before a deadline or within a reservation, and would never start.
    boolean cautious = cuts > 0 || given.has("deadline") || given.has("reservation");
    Duration wanted =
        inputs
            .find(Input.MIN_MINUTES)
            .map(Duration::ofMinutes)
            .orElse(cautious ? work.safeTime() : needed);
    return Collections.min(
        List.of(
            wanted,
            limits.time(),
            inputs.find(Input.MAX_MINUTES).map(Duration::ofMinutes).orElse(wanted)));
  }
}
