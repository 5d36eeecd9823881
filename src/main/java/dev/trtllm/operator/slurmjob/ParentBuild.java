package dev.trtllm.operator.slurmjob;

import dev.trtllm.operator.api.After;
import dev.trtllm.operator.api.ContainerOptions;
import dev.trtllm.operator.api.FailureReason;
import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.api.SlurmJobSpec;
import dev.trtllm.operator.attempt.FileCheck;
import dev.trtllm.operator.container.Mount;
import dev.trtllm.operator.run.Facts;
import dev.trtllm.operator.run.Input;
import dev.trtllm.operator.run.Inputs;
import dev.trtllm.operator.run.PlanStopped;
import dev.trtllm.operator.step.StepContext;
import dev.trtllm.operator.text.Script;
import java.util.List;
import java.util.stream.Stream;

/** What a job gets from the build that it comes after. */
final class ParentBuild {
  private static final String WHEEL = "TRTLLM_WHEEL";
  private static final String IMAGE = "TRTLLM_IMAGE";
  private static final Script CHECK = Script.load(ParentBuild.class, "check-readable.sh");

  private ParentBuild() {}

  /**
   * Of several builds, takes the first in {@code after} that has a result. Its files may have been
   * removed, or be on another cluster's storage. A job that shows no need of them runs without.
   */
  static Inputs addTo(Inputs inputs, SlurmJobSpec spec, StepContext context, Facts facts)
      throws PlanStopped {
    for (After after : spec.after()) {
      RunStatus build =
          facts.runs().apply(after.parent()).map(Facts.Peer::status).orElse(RunStatus.NEW);
      RunStatus.Result result = build.result();
      if (result == null) {
        continue;
      }
      // An image of the user's own may be on the nodes alone.
      String ours = build.inherited() == null ? "/" : build.inherited().workDir() + "/";
      List<String> files =
          Stream.of(result.wheel(), result.image())
              .filter(file -> file != null && file.startsWith(ours))
              .toList();
      List<String> missing =
          files.isEmpty()
              ? List.of()
              : facts
                  .look(
                      new FileCheck(
                          CHECK,
                          Stream.concat(Stream.of(context.layout().root()), files.stream())
                              .toList()))
                  .text()
                  .lines()
                  .toList();
      boolean noWheel = missing.stream().anyMatch(file -> file.equals(result.wheel()));
      boolean noImage = missing.stream().anyMatch(file -> file.equals(result.image()));
      String problem =
          "SlurmCluster %s cannot read %s, which %s made."
              .formatted(spec.cluster(), String.join(" or ", missing), after.parent());
      boolean takesImage =
          spec.container() != null
              && spec.container().image() == null
              && spec.container().over(context.inherited().container()).runtime()
                  != ContainerOptions.RuntimeName.NONE;
      if ((noWheel && (spec.container() != null || mentions(WHEEL, spec, facts)))
          || (noImage && (takesImage || mentions(IMAGE, spec, facts)))) {
        throw PlanStopped.failing(
            noWheel ? FailureReason.WHEEL_MISSING : FailureReason.IMAGE_NOT_FOUND,
            problem,
            "Run the job on the build's own SlurmCluster, or build again on this one.");
      }
      return inputs
          .with(Input.WHEEL, noWheel ? null : result.wheel())
          .with(Input.BUILD_IMAGE, noImage ? null : result.image())
          .with(
              Input.NOTE,
              missing.isEmpty()
                  ? null
                  : problem + " The job runs without " + (noWheel ? WHEEL : IMAGE) + ".");
    }
    return inputs;
  }

  static Stream<String> variables(JobStatus job) {
    return Stream.concat(
        Input.WHEEL.find(job).stream().map(wheel -> WHEEL + "=" + wheel),
        Input.BUILD_IMAGE.find(job).stream().map(image -> IMAGE + "=" + image));
  }

  static Stream<Mount> mounts(JobStatus job) {
    return Input.WHEEL.find(job).stream()
        .map(wheel -> wheel.substring(0, wheel.lastIndexOf('/')))
        .map(dist -> new Mount(dist, dist, true));
  }

  /**
   * Whether the job reads this variable, as far as its own text shows, and does not set it itself.
   */
  private static boolean mentions(String variable, SlurmJobSpec spec, Facts facts)
      throws PlanStopped {
    return spec.env().stream().noneMatch(own -> own.name().equals(variable))
        && Stream.of(
                BatchScript.of(spec, facts).map(BatchScript::text).stream(),
                spec.command().stream(),
                spec.args().stream())
            .flatMap(texts -> texts)
            .anyMatch(text -> text.contains(variable));
  }
}
