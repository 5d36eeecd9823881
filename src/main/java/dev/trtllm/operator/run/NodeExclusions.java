package dev.trtllm.operator.run;

import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.attempt.JobRequest;
import dev.trtllm.operator.attempt.Observation;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Lets a retry back onto the nodes that it avoids, if no others will do. Slurm takes such a job,
 * and would then keep it pending for ever.
 */
final class NodeExclusions {
  private static final String OPTION = "--exclude=";
  private static final String FIELD = "ExcNodeList";

  private NodeExclusions() {}

  /** Notes all that a retry excludes, since part of it may be the user's own. */
  static JobStatus noted(JobStatus job, JobRequest request) {
    return request.options().stream()
        .filter(option -> option.startsWith(OPTION) && Inputs.of(job).has(Input.AVOID_NODES))
        .findFirst()
        .map(option -> JobRecords.requesting(job, Map.of(FIELD, option.substring(OPTION.length()))))
        .orElse(job);
  }

  /** The amendment that leaves only the user's own exclusions, if it is called for. */
  static Map<String, String> owed(JobStatus job, Observation seen) {
    String excluded = job.requested().get(FIELD);
    Observation.Job shown = seen.job();
    if (excluded == null || shown == null || !shown.reason().equals(Observation.Job.FITS_NO_NODE)) {
      return Map.of();
    }
    List<String> avoided = List.of(Input.AVOID_NODES.get(job).split(",", -1));
    String own =
        Stream.of(excluded.split(",", -1))
            .filter(node -> !avoided.contains(node))
            .collect(Collectors.joining(","));
    return own.equals(excluded) ? Map.of() : Map.of(FIELD, own);
  }
}
