package dev.trtllm.operator.api;

import io.fabric8.kubernetes.model.annotation.Categories;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.Plural;
import io.fabric8.kubernetes.model.annotation.Version;

/** Any other batch job. */
@Group(Api.GROUP)
@Version(Api.VERSION)
@Plural("slurmjobs")
@Categories(Api.CATEGORY)
public final class SlurmJob extends Run<SlurmJobSpec> {
  @Override
  public RunName runName() {
    return new RunName(RunKind.SLURM_JOB, getMetadata().getName());
  }
}
