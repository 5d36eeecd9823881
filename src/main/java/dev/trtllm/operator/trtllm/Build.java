package dev.trtllm.operator.trtllm;

import static java.util.Objects.requireNonNullElse;

import dev.trtllm.operator.api.BuildOptions;
import dev.trtllm.operator.api.ContainerOptions;
import dev.trtllm.operator.api.Inherited;
import dev.trtllm.operator.api.SlurmOptions;
import dev.trtllm.operator.api.TrtllmBuildSpec;
import dev.trtllm.operator.attempt.WorkDirLayout;
import dev.trtllm.operator.run.PlanStopped;
import dev.trtllm.operator.run.RunIdentity;
import dev.trtllm.operator.step.ImageResolver;
import dev.trtllm.operator.step.SbatchOptions;
import dev.trtllm.operator.step.StepContext;

/** One build's spec, with what it inherits filled in. */
record Build(
    StepContext context,
    TrtllmBuildSpec.Source source,
    BuildOptions options,
    ImageResolver images) {

  private static final int DEFAULT_GPUS = 4;

  static Build of(TrtllmBuildSpec spec, RunIdentity run, Inherited inherited) {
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

  SbatchOptions compileOptions() throws PlanStopped {
    return context
        .options(
            SbatchOptions.of(
                requireNonNullElse(context.inherited().compile(), SlurmOptions.NONE),
                DEFAULT_GPUS,
                "The SlurmCluster's compile"),
            DEFAULT_GPUS)
        .over(
            SbatchOptions.NONE
                .with("job-name", "trtllm-compile." + context.inherited().user())
                .with("time", "02:00:00")
                .with("gres", "gpu:" + DEFAULT_GPUS));
  }

  BuildFlags flags() {
    return new BuildFlags(options);
  }

  WorkDirLayout layout() {
    return context.layout();
  }

  String workDir() {
    return context.inherited().workDir();
  }
}
