package dev.trtllm.operator.faults;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Judges the soak's builds by their own ledgers and Slurm's accounting. Each list should be empty.
 */
record Audit(List<String> runTwice, List<String> orphaned, List<String> wrong, List<String> stuck) {
  static final String SUCCEEDED = "Succeeded";
  static final String GONE = "Gone";
  static final String STUCK = "Stuck";

  private static final Map<String, String> STATE_OF_OUTCOME =
      Map.of(
          SUCCEEDED,
          "COMPLETED",
          "CompileError",
          "FAILED",
          "WheelMissing",
          "FAILED",
          "NodeFailure",
          "NODE_FAIL",
          "Preempted",
          "PREEMPTED",
          "Cancelled",
          "CANCELLED",
          "CancelledInSlurm",
          "CANCELLED",
          GONE,
          "CANCELLED");

  /**
   * One build, once it is over.
   *
   * @param outcome its final reason, or one of the three words here
   * @param claimed the job ids in its status
   * @param starts "id restart" for each start of its script
   */
  record Build(
      String name, String expected, String outcome, List<String> claimed, List<String> starts) {}

  static Audit of(List<Build> builds, List<Books.Entry> accounting, List<String> stillLive) {
    Audit audit =
        new Audit(
            new ArrayList<>(), new ArrayList<>(stillLive), new ArrayList<>(), new ArrayList<>());
    for (Build build : builds) {
      audit.judge(
          build,
          accounting.stream()
              .filter(entry -> entry.script().contains("/" + build.name() + "-"))
              .toList());
    }
    return audit;
  }

  boolean isClean() {
    return Stream.of(runTwice, orphaned, wrong, stuck).allMatch(List::isEmpty);
  }

  private void judge(Build build, List<Books.Entry> entries) {
    String evidence = build + " " + entries;
    Map<String, Books.Entry> lastById = new LinkedHashMap<>();
    entries.forEach(entry -> lastById.put(entry.id(), entry));
    List<Books.Entry> jobs = List.copyOf(lastById.values());
    List<String> startedIds = build.starts().stream().map(start -> start.split(" ", 2)[0]).toList();

    List<String> interrupted =
        entries.stream().filter(Books.Entry::wasInterrupted).map(Books.Entry::id).toList();
    boolean followsOnlyInterruptions =
        jobs.stream()
            .limit(Math.max(0, jobs.size() - 1))
            .allMatch(job -> !job.state().equals("COMPLETED") && interrupted.contains(job.id()));
    if (Set.copyOf(build.starts()).size() < build.starts().size()
        || jobs.stream().map(Books.Entry::script).distinct().count() < jobs.size()
        || !followsOnlyInterruptions) {
      runTwice.add(evidence);
    }
    if (!build.claimed().containsAll(lastById.keySet())
        || !build.claimed().containsAll(startedIds)) {
      orphaned.add(evidence);
    }
    if (build.outcome().equals(STUCK)) {
      stuck.add(evidence);
    } else if (!build.outcome().equals(build.expected())
        || jobs.isEmpty()
        || !startedIds.contains(jobs.get(jobs.size() - 1).id())
        || !jobs.get(jobs.size() - 1).state().equals(STATE_OF_OUTCOME.get(build.outcome()))) {
      wrong.add(evidence);
    }
  }
}
