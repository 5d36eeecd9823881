package dev.trtllm.operator.slurmjob;

import dev.trtllm.operator.api.After;
import dev.trtllm.operator.api.ContainerOptions;
import dev.trtllm.operator.api.FailureReason;
import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.api.SlurmJobSpec;
import dev.trtllm.operator.attempt.FileCheck;
import dev.trtllm.operator.attempt.WorkDirLayout;
import dev.trtllm.operator.container.Mount;
import dev.trtllm.operator.run.Facts;
import dev.trtllm.operator.run.Input;
import dev.trtllm.operator.run.Inputs;
import dev.trtllm.operator.run.PlanStopped;
import dev.trtllm.operator.step.ImageResolver;
import dev.trtllm.operator.step.SbatchOptions;
import dev.trtllm.operator.step.StepContext;
import dev.trtllm.operator.text.Script;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What a job gets from the build that it comes after. */
final class ParentBuild {
  private static final String WHEEL = "TRTLLM_WHEEL";
  private static final String IMAGE = "TRTLLM_IMAGE";
  private static final String INSTALLATION = "TRTLLM_INSTALLATION";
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
      // This is reached through both the package's directory and that of its requirements.
      String installed =
          result.installation() == null
              ? null
              : result.installation() + "/requirements/site-packages";
      List<String> files =
          Stream.of(result.wheel(), result.image(), installed)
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
      boolean noInstallation = missing.stream().anyMatch(file -> file.equals(installed));
      String problem =
          "SlurmCluster %s cannot read %s, which %s made."
              .formatted(spec.cluster(), String.join(" or ", missing), after.parent());
      boolean takesImage =
          spec.container() != null
              && spec.container().image() == null
              && spec.container().over(context.inherited().container()).runtime()
                  != ContainerOptions.RuntimeName.NONE;
      if ((noWheel && (spec.container() != null || mentions(WHEEL, spec, facts)))
          || (noInstallation
              && (takesImage || result.image() == null || mentions(INSTALLATION, spec, facts)))
          || (noImage && (takesImage || mentions(IMAGE, spec, facts)))) {
        throw PlanStopped.failing(
            noWheel || !noImage ? FailureReason.WHEEL_MISSING : FailureReason.IMAGE_NOT_FOUND,
            problem,
            "Run the job on the build's own SlurmCluster, or build again on this one.");
      }
      return inputs
          .with(Input.WHEEL, noWheel ? null : result.wheel())
          .with(Input.BUILD_IMAGE, noImage ? null : result.image())
          .with(Input.INSTALLATION, noInstallation || noImage ? null : result.installation())
          .with(
              Input.DOCKER_IMAGE,
              takesImage && missing.isEmpty() ? savedImage(build, context) : null)
          .with(
              Input.NOTE,
              missing.isEmpty()
                  ? null
                  : problem
                      + " The job runs without "
                      + (noWheel ? WHEEL : noImage ? IMAGE : INSTALLATION)
                      + ".");
    }
    return inputs;
  }

  /** The image that a build without internet had saved for Docker, in this job's workDir. */
  private static @Nullable String savedImage(RunStatus build, StepContext context) {
    return build.inherited() != null && build.inherited().workDir().equals(context.layout().root())
        ? build
            .lastJob()
            .flatMap(
                job ->
                    Input.DOCKER_IMAGE
                        .find(job)
                        .or(() -> Optional.ofNullable(job.outputs().get("dockerImage"))))
            .orElse(null)
        : null;
  }

  static Stream<String> variables(JobStatus job) {
    return Stream.of(
            Input.WHEEL.find(job).map(wheel -> WHEEL + "=" + wheel),
            Input.BUILD_IMAGE.find(job).map(image -> IMAGE + "=" + image),
            Input.INSTALLATION.find(job).map(directory -> INSTALLATION + "=" + directory))
        .flatMap(Optional::stream);
  }

  /**
   * The script that gives the job the installed package, or else nothing. An installation is only
   * good for the Python that made it: that of the build's image, or without one, that of the node.
   */
  static String activation(JobStatus job, SbatchOptions options, ImageResolver images) {
    Optional<String> image =
        images.usesContainer()
            ? Optional.of(ImageResolver.startable(Inputs.of(job)))
            : options.get("container-image");
    return Input.INSTALLATION
        .find(job)
        .filter(any -> image.equals(Input.BUILD_IMAGE.find(job)))
        .map(directory -> directory + "/activate")
        .orElse("");
  }

  static Stream<Mount> mounts(JobStatus job) {
    return Stream.concat(
        Input.WHEEL.find(job).stream().map(Mount::directoryOf),
        Input.INSTALLATION.find(job).stream()
            .flatMap(
                own -> {
                  String all = WorkDirLayout.installsOf(own);
                  return Stream.of(new Mount(all, all, true), Mount.of(own + "/source"));
                }));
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
