package dev.trtllm.operator.run;

import dev.trtllm.operator.api.ArrayOptions;
import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.RunSpec;
import dev.trtllm.operator.api.SlurmOptions;
import dev.trtllm.operator.api.schema.FieldFormat;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** The settings of a job that can be changed once it is in Slurm, as scontrol names them. */
final class JobEdits {
  private static final String THROTTLE = "ArrayTaskThrottle";

  private JobEdits() {}

  static Map<String, String> wanted(RunSpec spec) {
    Map<String, String> wanted = new TreeMap<>();
    SlurmOptions slurm = spec.slurmOrNone();
    // Checked here too, since an edit comes after the spec was.
    Optional.ofNullable(slurm.timeLimit())
        .filter(text -> FieldFormat.TIME_LIMIT.objection(text).isEmpty())
        .ifPresent(text -> wanted.put("TimeLimit", TimeLimit.forSlurm(text)));
    Optional.ofNullable(slurm.partition())
        .filter(text -> FieldFormat.SLURM_NAME.objection(text).isEmpty())
        .ifPresent(text -> wanted.put("Partition", text));
    Optional.ofNullable(spec.array())
        .map(ArrayOptions::maxRunning)
        .ifPresent(most -> wanted.put(THROTTLE, most.toString()));
    return wanted;
  }

  /** What Slurm has not been asked yet. Asking again could undo an administrator's change. */
  static Map<String, String> owed(RunSpec spec, JobStatus job) {
    Map<String, String> owed = wanted(spec);
    if (job.requested().containsKey(THROTTLE)) {
      owed.putIfAbsent(THROTTLE, "0");
    }
    owed.entrySet().removeAll(job.requested().entrySet());
    return owed;
  }
}
