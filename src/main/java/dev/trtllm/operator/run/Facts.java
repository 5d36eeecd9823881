package dev.trtllm.operator.run;

import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.RunName;
import dev.trtllm.operator.api.RunSpec;
import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.attempt.FileCheck;
import dev.trtllm.operator.attempt.Observation;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * All that a decision may depend on besides the resource itself.
 *
 * @param unknownValues what the resource holds that only a later release knows
 * @param observations by attempt directory
 * @param secrets the data of those Secrets that the plan named and that exist
 * @param runs the other runs of the namespace
 * @param turn the answer to the last {@link Decision#lock}, if there was one
 */
@RecordBuilder
public record Facts(
    RunIdentity run,
    boolean deleting,
    boolean abandoned,
    List<String> unknownValues,
    ClusterFacts cluster,
    Map<String, Observation> observations,
    Map<FileCheck, FileCheck.Findings> findings,
    Map<String, Map<String, String>> secrets,
    Function<RunName, Optional<Peer>> runs,
    @Nullable Turn turn) {
  /** Another run. */
  public record Peer(RunSpec spec, RunStatus status) {
    /**
     * A run that is being deleted counts as gone already. Otherwise the cancel that its deletion
     * brings would skip only those of its children that happened to look in time.
     */
    public static Optional<Peer> of(RunSpec spec, RunStatus status, boolean deleting) {
      return deleting ? Optional.empty() : Optional.of(new Peer(spec, status));
    }
  }

  /** Whether it is this run's turn on the lock that it is in line for. */
  public record Turn(String lock, boolean granted) {}

  public Facts with(Turn answer) {
    return FactsBuilder.builder(this).turn(answer).build();
  }

  public Observation observed(JobStatus job) {
    return observations.getOrDefault(job.directory(), Observation.NOTHING);
  }

  /** The file check's findings. If it has not been made yet, planning stops here until it has. */
  public FileCheck.Findings look(FileCheck fileCheck) throws PlanStopped {
    FileCheck.Findings found = findings.get(fileCheck);
    if (found == null) {
      throw PlanStopped.toCheck(fileCheck);
    }
    if (found.problem() != null) {
      throw PlanStopped.toCheckAgain(fileCheck, StatusMessages.unreadable(found.problem()));
    }
    return found;
  }

  /** A Secret's data. If there is no such Secret, the run waits for it, as a Pod would. */
  public Map<String, String> secret(String name) throws PlanStopped {
    Map<String, String> data = secrets.get(name);
    if (data == null) {
      throw PlanStopped.forSecret(
          "There is no Secret " + name + " in this namespace, or the operator may not read it.");
    }
    return data;
  }
}
