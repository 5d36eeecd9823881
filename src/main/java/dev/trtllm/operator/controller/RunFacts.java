package dev.trtllm.operator.controller;

import dev.trtllm.operator.api.Api;
import dev.trtllm.operator.api.Run;
import dev.trtllm.operator.api.RunName;
import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.api.schema.FieldFormat;
import dev.trtllm.operator.attempt.Observation;
import dev.trtllm.operator.run.ClusterFacts;
import dev.trtllm.operator.run.Facts;
import dev.trtllm.operator.run.Plan;
import dev.trtllm.operator.run.RunIdentity;
import dev.trtllm.operator.tracker.JobTracker;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Gathers what a decision about a run may depend on, from the caches and the tracker. */
final class RunFacts {
  private RunFacts() {}

  static Facts gather(
      ReconcilerServices shared,
      Run<?> run,
      RunIdentity identity,
      ClusterFacts cluster,
      @Nullable Plan plan,
      Optional<JobTracker> tracker) {
    RunKey key = RunKey.of(run);
    RunStatus status = run.statusOrNew();
    Map<String, Observation> observations = new HashMap<>();
    tracker.ifPresent(
        jobs ->
            status
                .jobs()
                .forEach(job -> observations.put(job.directory(), jobs.observe(job.directory()))));
    boolean inSlurm =
        status
                .currentJob()
                .map(job -> observations.getOrDefault(job.directory(), Observation.NOTHING))
                .filter(job -> job.outcome() == null)
                .isPresent()
            && status.jobId() != null;
    Map<String, Map<String, String>> secrets = new HashMap<>();
    if (plan != null && !status.hasFinished() && !inSlurm) {
      plan.secretNames().stream()
          .filter(name -> FieldFormat.RESOURCE_NAME.objection(name).isEmpty())
          .forEach(
              name ->
                  shared
                      .secrets()
                      .read(key.namespace(), name)
                      .ifPresent(data -> secrets.put(name, data)));
    }
    // Each is read once, so that a parent cannot vanish in the middle of a decision.
    Map<RunName, Optional<Facts.Peer>> peers = new HashMap<>();
    return new Facts(
        identity,
        run.isMarkedForDeletion(),
        Boolean.parseBoolean(run.getMetadata().getAnnotations().get(Api.ABANDON)),
        run.unknownValues(),
        cluster,
        observations,
        tracker.map(jobs -> jobs.findings(key.toString())).orElse(Map.of()),
        secrets,
        name ->
            peers.computeIfAbsent(
                name,
                same ->
                    shared
                        .runs()
                        .find(new RunKey(key.namespace(), name))
                        .flatMap(
                            peer ->
                                Facts.Peer.of(
                                    peer.getSpec(),
                                    peer.statusOrNew(),
                                    peer.isMarkedForDeletion()))),
        shared.locks().of(key));
  }
}
