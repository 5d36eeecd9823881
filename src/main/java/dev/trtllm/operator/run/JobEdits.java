package dev.trtllm.operator.run;

import dev.trtllm.operator.api.ArrayOptions;
import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.RunSpec;
import dev.trtllm.operator.api.SlurmOptions;
import dev.trtllm.operator.api.schema.FieldFormat;
import dev.trtllm.operator.attempt.Observation;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The settings of a job that can be changed once it is in Slurm, as scontrol names them. */
final class JobEdits {
  private static final String THROTTLE = "ArrayTaskThrottle";
  private static final String SEPARATOR = "; ";
  private static final Pattern NEXT_REFUSAL =
      Pattern.compile(SEPARATOR + "(?=(TimeLimit|Partition|ExcNodeList|" + THROTTLE + ")=)");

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

  /** Slurm's refusals so far. Each stands until Slurm has answered an edit of the same field. */
  static @Nullable String refusals(JobStatus job, Observation seen) {
    Map<String, String> byField = refusalsByField(job);
    byField.keySet().removeAll(seen.amended().keySet());
    seen.refusals()
        .forEach(
            (field, why) ->
                byField.put(field, field + "=" + seen.amended().get(field) + ": " + why));
    return joined(byField);
  }

  /** The refusals of what the spec still asks for. */
  static @Nullable String standingRefusals(RunSpec spec, JobStatus job) {
    Map<String, String> byField = refusalsByField(job);
    Map<String, String> wanted = wanted(spec);
    Stream.of("TimeLimit", "Partition")
        .filter(field -> !wanted.containsKey(field))
        .forEach(byField::remove);
    return joined(byField);
  }

  private static Map<String, String> refusalsByField(JobStatus job) {
    Map<String, String> byField = new TreeMap<>();
    Stream.ofNullable(job.refusal())
        .flatMap(NEXT_REFUSAL::splitAsStream)
        .forEach(refusal -> byField.put(refusal.split("=", 2)[0], refusal));
    return byField;
  }

  private static @Nullable String joined(Map<String, String> byField) {
    return byField.isEmpty() ? null : String.join(SEPARATOR, byField.values());
  }
}
