package dev.trtllm.operator.kube;

import dev.trtllm.operator.api.InheritedSettings;
import dev.trtllm.operator.api.RunSpec;
import dev.trtllm.operator.api.SlurmJobSpec;
import dev.trtllm.operator.api.TrtllmBuildSpec;
import dev.trtllm.operator.run.Plan;
import dev.trtllm.operator.run.RunIdentity;
import dev.trtllm.operator.slurmjob.JobPlan;
import dev.trtllm.operator.trtllm.BuildPlan;
import dev.trtllm.operator.trtllm.InstallPlan;

/** Gives each kind of run its plan. */
public final class Planner {
  private Planner() {}

  public static Plan plan(RunSpec spec, RunIdentity run, InheritedSettings inherited) {
    if (spec instanceof TrtllmBuildSpec build) {
      return build.install() == null
          ? new BuildPlan(build, run, inherited)
          : new InstallPlan(build, run, inherited);
    }
    return new JobPlan((SlurmJobSpec) spec, run, inherited);
  }
}
