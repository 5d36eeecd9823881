package dev.trtllm.operator.run;

import dev.trtllm.operator.api.FailureReason;
import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.attempt.FileCheck;
import dev.trtllm.operator.text.KeyValues;
import dev.trtllm.operator.text.Script;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** Finds what became of a run whose resource came back from a backup. */
final class BackupRecovery {
  /** In each attempt's directory. */
  static final String FILE = "attempt";

  static final Failure REMOVED =
      new Failure(
          FailureReason.OUTCOME_UNKNOWN,
          "The run had ended, and its files have been removed from the cluster since.",
          "Nothing is left that says how it ended, and nothing was submitted.",
          null);

  private static final Script LAST_ATTEMPT = Script.load(BackupRecovery.class, "last-attempt.sh");
  private static final String INPUT = "input.";

  private BackupRecovery() {}

  static String record(JobStatus job) {
    Map<String, String> values =
        new TreeMap<>(
            Map.of(
                "format",
                // Format 2 gives a SlurmJob a working directory apart from our files.
                Inputs.of(job).has(Input.WORKING_DIR) ? "2" : "1",
                "step",
                job.step(),
                "attempt",
                Integer.toString(job.attempt()),
                "cluster",
                job.cluster()));
    job.inputs().forEach((name, value) -> values.put(INPUT + name, value));
    return KeyValues.format(values);
  }

  /** Whether retention took a restored run's files, and with them the receipts of its jobs. */
  static boolean wasRemoved(String runDirectory, Facts facts) throws PlanStopped {
    return facts.run().restored()
        && facts.look(new FileCheck(LAST_ATTEMPT, List.of(runDirectory))).has("removed");
  }

  static Optional<JobStatus> lastJob(String runDirectory, Facts facts) throws PlanStopped {
    FileCheck.Findings found = facts.look(new FileCheck(LAST_ATTEMPT, List.of(runDirectory)));
    if (wasRemoved(runDirectory, facts)) {
      throw PlanStopped.failing(REMOVED.reason(), REMOVED.summary(), REMOVED.hint());
    }
    Long attempt = KeyValues.number(found.values(), "attempt");
    if (attempt == null || !found.get("step").matches("[A-Z][A-Za-z]+") || !found.has("cluster")) {
      return Optional.empty();
    }
    Map<String, String> inputs = new TreeMap<>();
    found
        .values()
        .forEach(
            (key, value) -> {
              if (key.startsWith(INPUT)) {
                inputs.put(key.substring(INPUT.length()), value);
              }
            });
    return Optional.of(
        JobRecords.intent(
                found.get("step"),
                attempt.intValue(),
                runDirectory,
                found.get("cluster"),
                new Inputs(inputs))
            .build());
  }
}
