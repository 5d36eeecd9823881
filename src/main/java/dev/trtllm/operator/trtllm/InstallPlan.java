package dev.trtllm.operator.trtllm;

import static java.util.Objects.requireNonNull;

import dev.trtllm.operator.api.InheritedSettings;
import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.StepName;
import dev.trtllm.operator.api.TrtllmBuildSpec;
import dev.trtllm.operator.run.Input;
import dev.trtllm.operator.run.Plan;
import dev.trtllm.operator.run.PlanStopped;
import dev.trtllm.operator.run.RunIdentity;
import dev.trtllm.operator.sizing.Workload;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** The plan of a build with {@code install}: its usual plan, and what follows the wheel. */
public final class InstallPlan implements Plan {
  private final Plan build;
  private final Installation installation;
  private final List<Entry> steps;

  public InstallPlan(TrtllmBuildSpec spec, RunIdentity run, InheritedSettings inherited) {
    Build settings = Build.of(spec, run, inherited);
    this.build = new BuildPlan(spec, run, inherited);
    this.installation = new Installation(settings, requireNonNull(spec.install()));
    Entry requirements =
        new Entry(
            StepName.REQUIREMENTS,
            (inputs, facts, now) ->
                new Planned(inputs, settings.isOffline() && !inputs.has(Input.INSTALLATION)),
            new InstallStep(installation, Installation.Work.DOWNLOAD),
            settings.transferSizer(Workload.FETCH));
    Entry install =
        new Entry(
            StepName.INSTALL,
            (inputs, facts, now) -> new Planned(inputs, true),
            new InstallStep(installation, Installation.Work.INSTALL_AND_TEST),
            installation.sizer());
    this.steps =
        Stream.concat(
                build.steps().stream().map(this::installing), Stream.of(requirements, install))
            .toList();
  }

  /** Reuse runs on the transfer nodes, which need not be able to start the image. */
  private Entry installing(Entry entry) {
    return entry.name() == StepName.COMPILE || entry.name() == StepName.REPACK
        ? new Entry(
            entry.name(),
            entry.planning(),
            new InstallingStep(entry.step(), installation),
            entry.sizer())
        : entry;
  }

  @Override
  public List<Entry> steps() {
    return steps;
  }

  @Override
  public List<Entry> after(JobStatus job, boolean hasResult) {
    return installation.isFinished(job.outputs()) ? List.of() : Plan.super.after(job, hasResult);
  }

  @Override
  public void validate() throws PlanStopped {
    build.validate();
    installation.validate();
  }

  @Override
  public Set<String> secretNames() {
    return build.secretNames();
  }

  @Override
  public List<String> leftovers(JobStatus last) {
    return build.leftovers(last);
  }
}
