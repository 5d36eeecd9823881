package dev.trtllm.operator.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.trtllm.operator.api.Phase;
import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.e2e.RunHandle;
import dev.trtllm.operator.e2e.Sandbox;
import dev.trtllm.operator.e2e.Workspace;
import dev.trtllm.operator.text.Script;
import java.util.List;
import java.util.stream.Stream;

/** A build that keeps a ledger of its starts, and waits at a gate so that a fault can find it. */
record Probe(FaultyCluster cluster, String name, Workspace space) {
  /** Names a build of a stand-in script with no compiler, for rules to be set before it exists. */
  static Probe standIn(FaultyCluster cluster) {
    Workspace space = Workspace.empty();
    Sandbox.write(
        space.source().resolve("scripts/build_wheel.py"),
        Script.load(Probe.class, "build_wheel.py").text());
    return new Probe(cluster, Sandbox.unique("build"), space);
  }

  /** Names a build of the miniature, with its compiler. */
  static Probe compiled(FaultyCluster cluster) {
    return new Probe(cluster, Sandbox.unique("build"), Workspace.create());
  }

  /** A fragment that makes the stand-in end with an "error", "nothing" or a "full" disk. */
  static String ending(String ending) {
    return "env: [{name: STAND_IN_ENDING, value: " + ending + "}]";
  }

  Probe create(String... spec) {
    cluster
        .tenant()
        .namedBuild(
            name,
            Stream.concat(
                    Stream.of(space.build(), space.gated(), "clusterName: " + cluster.name()),
                    Stream.of(spec))
                .toArray(String[]::new));
    return this;
  }

  RunHandle run() {
    return cluster.tenant().findBuild(name);
  }

  /** What the paths of its attempts contain, and no other build's. */
  String path() {
    return "/" + name + "-";
  }

  String id() {
    return run().awaitJobId();
  }

  /** "id restart" for each start of the script. */
  List<String> starts() {
    return space.ledger().stream().map(line -> line.replaceFirst("(\\d+ \\d+) .*", "$1")).toList();
  }

  void awaitStarts(int count) {
    run().until("started " + count + " times", status -> starts().size() >= count);
  }

  void awaitRunning() {
    awaitStarts(1);
    run().awaitPhase(Phase.RUNNING);
  }

  /** Lets the job end, and waits for Slurm, not the operator, to say so. */
  void endInSlurm() {
    space.openGate();
    Books.awaitNoneLive(path());
  }

  RunStatus finish() {
    space.openGate();
    return run().awaitSuccess();
  }

  /** Lets it succeed, and checks by its ledger and by Slurm that one job ran and none is left. */
  RunStatus finishOnce() {
    RunStatus status = finish();
    assertThat(starts()).containsExactly(status.jobId() + " 0");
    Books.awaitNoneLive(path());
    Sandbox.eventually("one job of " + name + " in accounting")
        .untilAsserted(
            () ->
                assertThat(Books.started(path()))
                    .extracting(Books.Entry::id, Books.Entry::state)
                    .containsExactly(tuple(status.jobId(), "COMPLETED")));
    return status;
  }

  static boolean isStalled(RunStatus status) {
    return status.needsPerson();
  }
}
