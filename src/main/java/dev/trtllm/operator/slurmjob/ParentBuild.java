package dev.trtllm.operator.slurmjob;

import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.RunSpec;
import dev.trtllm.operator.container.Mount;
import dev.trtllm.operator.run.Facts;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;

/** What a job gets from the build that it comes after. */
final class ParentBuild {
  static final String WHEEL = "wheel";
  static final String IMAGE = "buildImage";

  private ParentBuild() {}

  /** Of several builds, the first in {@code after} that has a result. */
  static Map<String, String> inputs(RunSpec spec, Facts facts) {
    Map<String, String> inputs = new TreeMap<>();
    spec.after().stream()
        .flatMap(
            after ->
                facts.runs().apply(after.parent()).map(parent -> parent.status().result()).stream())
        .findFirst()
        .ifPresent(
            result -> {
              Optional.ofNullable(result.wheel()).ifPresent(wheel -> inputs.put(WHEEL, wheel));
              Optional.ofNullable(result.image()).ifPresent(image -> inputs.put(IMAGE, image));
            });
    return inputs;
  }

  static Stream<String> variables(JobStatus job) {
    return Stream.concat(
        Stream.ofNullable(job.inputs().get(WHEEL)).map(wheel -> "TRTLLM_WHEEL=" + wheel),
        Stream.ofNullable(job.inputs().get(IMAGE)).map(image -> "TRTLLM_IMAGE=" + image));
  }

  static Stream<Mount> mounts(JobStatus job) {
    return Stream.ofNullable(job.inputs().get(WHEEL))
        .map(wheel -> wheel.substring(0, wheel.lastIndexOf('/')))
        .map(dist -> new Mount(dist, dist, true));
  }
}
