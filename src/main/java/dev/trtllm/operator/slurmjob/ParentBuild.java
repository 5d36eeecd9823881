package dev.trtllm.operator.slurmjob;

import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.RunSpec;
import dev.trtllm.operator.container.Mount;
import dev.trtllm.operator.run.Facts;
import dev.trtllm.operator.run.Input;
import dev.trtllm.operator.run.Inputs;
import java.util.stream.Stream;

/** What a job gets from the build that it comes after. */
final class ParentBuild {

  private ParentBuild() {}

  /** Of several builds, the first in {@code after} that has a result. */
  static Inputs addTo(Inputs inputs, RunSpec spec, Facts facts) {
    return spec.after().stream()
        .flatMap(
            after ->
                facts.runs().apply(after.parent()).map(parent -> parent.status().result()).stream())
        .findFirst()
        .map(
            result ->
                inputs.with(Input.WHEEL, result.wheel()).with(Input.BUILD_IMAGE, result.image()))
        .orElse(inputs);
  }

  static Stream<String> variables(JobStatus job) {
    return Stream.concat(
        Input.WHEEL.find(job).stream().map(wheel -> "TRTLLM_WHEEL=" + wheel),
        Input.BUILD_IMAGE.find(job).stream().map(image -> "TRTLLM_IMAGE=" + image));
  }

  static Stream<Mount> mounts(JobStatus job) {
    return Input.WHEEL.find(job).stream()
        .map(wheel -> wheel.substring(0, wheel.lastIndexOf('/')))
        .map(dist -> new Mount(dist, dist, true));
  }
}
