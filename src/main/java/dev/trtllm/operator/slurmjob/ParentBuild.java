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

  /** Of several builds, takes the first in {@code after} that has a result. */
  static Inputs addTo(Inputs inputs, SlurmJobSpec spec, StepContext context, Facts facts)
      throws PlanStopped {
    for (After after : spec.after()) {
      RunStatus build =
          facts.runs().apply(after.parent()).map(Facts.Peer::status).orElse(RunStatus.NEW);
      RunStatus.Result result = build.result();
      if (result == null) {
        continue;
      }
      Missing missing = Missing.find(build, result, context, facts);
      boolean takesImage = takesImage(spec, context);
      String problem =
          "SlurmCluster %s cannot read %s, which %s made."
              .formatted(spec.cluster(), String.join(" or ", missing.files()), after.parent());
      if (build.filesRemovedTime() != null && missing.stops(spec, takesImage, facts)) {
        throw PlanStopped.failing(
            missing.reason(),
            build.whyMissing("What " + after.parent() + " made"),
            "Build it again with `kubectl trtllm rerun`, and run the job after that copy.");
      }
      if (missing.stops(spec, takesImage, facts)) {
        throw PlanStopped.failing(
            missing.reason(),
            problem,
            "Run the job on the build's own SlurmCluster, or build again on this one.");
      }
      boolean whole = missing.files().isEmpty();
      return inputs
          .with(Input.WHEEL, missing.wheel() ? null : result.wheel())
          .with(Input.BUILD_IMAGE, missing.image() ? null : result.image())
          .with(
              Input.INSTALLATION,
              missing.installation() || missing.image() ? null : result.installation())
          .with(Input.DOCKER_IMAGE, takesImage && whole ? savedImage(build, context) : null)
          .with(
              Input.NOTE,
              whole ? null : problem + " The job runs without " + missing.variable() + ".");
    }
    return inputs;
  }

  /** The files of a build that have been removed, or are on another cluster's storage. */
  private record Missing(RunStatus.Result result, List<String> files) {
    static Missing find(RunStatus build, RunStatus.Result result, StepContext context, Facts facts)
        throws PlanStopped {
      // An image of the user's own may be on the nodes alone.
      String ours = build.inherited() == null ? "/" : build.inherited().workDir() + "/";
      List<String> made =
          Stream.of(result.wheel(), result.image(), installed(result))
              .filter(file -> file != null && file.startsWith(ours))
              .toList();
      if (made.isEmpty()) {
        return new Missing(result, List.of());
      }
      List<String> arguments =
          Stream.concat(Stream.of(context.layout().root()), made.stream()).toList();
      return new Missing(
          result, facts.look(new FileCheck(CHECK, arguments)).text().lines().toList());
    }

    /** This is reached through both the package's directory and that of its requirements. */
    private static @Nullable String installed(RunStatus.Result result) {
      return result.installation() == null
          ? null
          : result.installation() + "/requirements/site-packages";
    }

    boolean wheel() {
      return includes(result.wheel());
    }

    boolean image() {
      return includes(result.image());
    }

    boolean installation() {
      return includes(installed(result));
    }

    /** A job that shows no need of them runs without. */
    boolean stops(SlurmJobSpec spec, boolean takesImage, Facts facts) throws PlanStopped {
      return (wheel() && (spec.container() != null || mentions(WHEEL, spec, facts)))
          || (installation()
              && (takesImage || result.image() == null || mentions(INSTALLATION, spec, facts)))
          || (image() && (takesImage || mentions(IMAGE, spec, facts)));
    }

    FailureReason reason() {
      return image() && !wheel() ? FailureReason.IMAGE_NOT_FOUND : FailureReason.WHEEL_MISSING;
    }

    String variable() {
      return wheel() ? WHEEL : image() ? IMAGE : INSTALLATION;
    }

    private boolean includes(@Nullable String file) {
      return file != null && files.contains(file);
    }
  }

  private static boolean takesImage(SlurmJobSpec spec, StepContext context) {
    return spec.container() != null
        && spec.container().image() == null
        && spec.container().over(context.inherited().container()).runtime()
            != ContainerOptions.RuntimeName.NONE;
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
