package dev.trtllm.operator.kube;

import dev.trtllm.operator.api.InheritedSettings;
import dev.trtllm.operator.api.RunSpec;
import dev.trtllm.operator.api.SlurmJobSpec;
import dev.trtllm.operator.api.TrtllmBuildSpec;
import dev.trtllm.operator.run.Plan;
import dev.trtllm.operator.run.RunIdentity;
import dev.trtllm.operator.slurmjob.JobPlan;
import dev.trtllm.operator.trtllm.BuildPlan;

/** Gives each kind of run its plan. */
public final class Planner {
  private Planner() {}

  public static Plan plan(RunSpec spec, RunIdentity run, InheritedSettings inherited) {
    return spec instanceof TrtllmBuildSpec build
        ? new BuildPlan(build, run, inherited)
        : new JobPlan((SlurmJobSpec) spec, run, inherited);
  }
}
