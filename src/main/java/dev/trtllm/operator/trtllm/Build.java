package dev.trtllm.operator.trtllm;

import static java.util.Objects.requireNonNullElse;

import dev.trtllm.operator.api.BuildOptions;
import dev.trtllm.operator.api.ContainerOptions;
import dev.trtllm.operator.api.Inherited;
import dev.trtllm.operator.api.TrtllmBuildSpec;
import dev.trtllm.operator.run.Halt;
import dev.trtllm.operator.run.RunIdentity;
import dev.trtllm.operator.step.ImageSupply;
import dev.trtllm.operator.step.SbatchOptions;
import dev.trtllm.operator.step.Setting;

/** One build's spec, with what it inherits filled in. */
record Build(
    Setting setting, TrtllmBuildSpec.Source source, BuildOptions options, ImageSupply images) {
  /** Inputs: the directory to compile, and the commit if we fetched it. */
  static final String SOURCE = "source";

  static final String COMMIT = "commit";

  private static final int DEFAULT_GPUS = 4;

  static Build of(TrtllmBuildSpec spec, RunIdentity run, Inherited inherited) {
    Setting setting = new Setting(run, spec, inherited);
    return new Build(
        setting,
        spec.source(),
        requireNonNullElse(spec.build(), BuildOptions.NONE).over(inherited.build()),
        new ImageSupply(
            setting,
            requireNonNullElse(spec.container(), ContainerOptions.NONE)
                .over(inherited.container())));
  }

  SbatchOptions compileOptions() throws Halt {
    return setting
        .options(SbatchOptions.NONE, DEFAULT_GPUS)
        .over(
            SbatchOptions.NONE
                .with("job-name", "trtllm-compile." + setting.inherited().user())
                .with("time", "02:00:00")
                .with("gres", "gpu:" + DEFAULT_GPUS));
  }

  BuildFlags flags() {
    return new BuildFlags(options);
  }

  String workDir() {
    return setting.inherited().workDir();
  }
}
