package dev.trtllm.operator.trtllm;

import static java.util.Objects.requireNonNullElse;

import dev.trtllm.operator.api.BuildOptions;
import dev.trtllm.operator.api.ContainerOptions;
import dev.trtllm.operator.api.InheritedSettings;
import dev.trtllm.operator.api.SlurmOptions;
import dev.trtllm.operator.api.TrtllmBuildSpec;
import dev.trtllm.operator.attempt.WorkDirLayout;
import dev.trtllm.operator.run.PlanStopped;
import dev.trtllm.operator.run.RunIdentity;
import dev.trtllm.operator.sizing.JobSizer;
import dev.trtllm.operator.sizing.Workload;
import dev.trtllm.operator.step.ImageResolver;
import dev.trtllm.operator.step.SbatchOptions;
import dev.trtllm.operator.step.StepContext;
import java.util.Optional;

/** One build's spec, with what it inherits filled in. */
record Build(
    StepContext context,
    TrtllmBuildSpec.Source source,
    BuildOptions options,
    ImageResolver images) {

  static Build of(TrtllmBuildSpec spec, RunIdentity run, InheritedSettings inherited) {
    StepContext context = new StepContext(run, spec, inherited);
    return new Build(
        context,
        spec.source(),
        requireNonNullElse(spec.build(), BuildOptions.NONE).over(inherited.build()),
        new ImageResolver(
            context,
            requireNonNullElse(spec.container(), ContainerOptions.NONE)
                .over(inherited.container())));
  }

  /** What the user has set for the compile. Its size is filled in when it is planned. */
  SbatchOptions compileOptions() throws PlanStopped {
    return compileOptions(Workload.COMPILE.gpus());
  }

  /** {@code gpus} is the count for a GPU type that was given without one. */
  SbatchOptions compileOptions(int gpus) throws PlanStopped {
    SlurmOptions ofCluster = requireNonNullElse(context.inherited().compile(), SlurmOptions.NONE);
    return context
        .options(SbatchOptions.of(ofCluster, gpus, "The SlurmCluster's compile"), gpus)
        .over(SbatchOptions.NONE.with("job-name", "trtllm-compile." + context.inherited().user()));
  }

  JobSizer transferSizer(Workload work) {
    return JobSizer.transfer(work, context, this::compileOptions);
  }

  BuildFlags flags() {
    return new BuildFlags(options);
  }

  Optional<String> patchSecret() {
    return Optional.ofNullable(source.git())
        .map(TrtllmBuildSpec.Git::patch)
        .map(TrtllmBuildSpec.Patch::secretName);
  }

  boolean reusesBinaries() {
    return Boolean.TRUE.equals(options.reuseBinaries());
  }

  boolean installs() {
    return context.spec() instanceof TrtllmBuildSpec spec && spec.install() != null;
  }

  boolean isOffline() {
    return Boolean.TRUE.equals(context.inherited().offline());
  }

  /** What Prepare leaves for Compile. */
  String preparedArchive() {
    return layout().prepared() + "/" + context.run().id() + ".tar";
  }

  WorkDirLayout layout() {
    return context.layout();
  }

  String workDir() {
    return context.inherited().workDir();
  }
}
