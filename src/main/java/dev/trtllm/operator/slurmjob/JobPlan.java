package dev.trtllm.operator.slurmjob;

import static java.util.Objects.requireNonNull;

import dev.trtllm.operator.api.ContainerOptions;
import dev.trtllm.operator.api.InheritedSettings;
import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.api.SlurmJobSpec;
import dev.trtllm.operator.api.StepName;
import dev.trtllm.operator.api.schema.FieldFormat;
import dev.trtllm.operator.run.Facts;
import dev.trtllm.operator.run.Input;
import dev.trtllm.operator.run.Inputs;
import dev.trtllm.operator.run.Plan;
import dev.trtllm.operator.run.PlanStopped;
import dev.trtllm.operator.run.RunIdentity;
import dev.trtllm.operator.sizing.JobSizer;
import dev.trtllm.operator.sizing.Workload;
import dev.trtllm.operator.step.ExecLimits;
import dev.trtllm.operator.step.ImageResolver;
import dev.trtllm.operator.step.ImportStep;
import dev.trtllm.operator.step.SbatchOptions;
import dev.trtllm.operator.step.StepContext;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One step that runs the user's program, after an Import if its image is not a file yet. */
public final class JobPlan implements Plan {
  private final SlurmJobSpec spec;
  private final StepContext context;
  private final ImageResolver images;
  private final RunStep run;
  private final List<Entry> steps;

  public JobPlan(SlurmJobSpec spec, RunIdentity identity, InheritedSettings inherited) {
    this.spec = spec;
    this.context = new StepContext(identity, spec, inherited);
    ContainerOptions none =
        new ContainerOptions(
            null, ContainerOptions.RuntimeName.NONE, List.of(), null, null, null, null);
    this.images =
        new ImageResolver(
            context,
            spec.container() == null ? none : spec.container().over(inherited.container()));
    this.run = new RunStep(spec, context, images);
    ImportStep.MainOptions main = () -> run.options(Optional.empty());
    this.steps =
        List.of(
            new Entry(
                StepName.IMPORT,
                this::planImport,
                new ImportStep(images, main),
                JobSizer.transfer(Workload.IMPORT, context, main)),
            new Entry(
                StepName.RUN,
                (inputs, facts, now) -> planRun(inputs, facts),
                run,
                (inputs, facts) ->
                    JobSizer.asGiven(run.options(BatchScript.of(spec, facts)), inputs, facts)));
  }

  @Override
  public List<Entry> steps() {
    return steps;
  }

  @Override
  public void validate() throws PlanStopped {
    if (Stream.of(spec.script() != null, spec.scriptPath() != null, !spec.command().isEmpty())
            .filter(given -> given)
            .count()
        != 1) {
      throw PlanStopped.invalid("Set exactly one of script, scriptPath and command.");
    }
    images.validate(spec.container());
    context.environment().validate();
    ExecLimits.checkArguments("command", spec.command());
    ExecLimits.checkArguments("args", spec.args());
    ExecLimits.checkSum(
        Stream.of(spec.command(), spec.args(), context.environment().plain()).flatMap(List::stream),
        Map.of());
    Optional<String> unsafe =
        Optional.ofNullable(spec.workingDir())
            .filter(dir -> images.usesContainer())
            .flatMap(FieldFormat.PATH::objection);
    if (unsafe.isPresent()) {
      throw PlanStopped.invalid(
          "workingDir is mounted into the container, so it " + unsafe.get() + ".");
    }
    if (spec.scriptPath() == null) {
      Tasks.declared(spec, run.options(BatchScript.inline(spec)));
    }
  }

  @Override
  public Set<String> secretNames() {
    return Stream.concat(context.environment().secretNames(), images.secretNames())
        .collect(Collectors.toSet());
  }

  @Override
  public List<String> leftovers(JobStatus last) {
    return ImportStep.leftovers(last);
  }

  private Planned planImport(Inputs soFar, Facts facts, Instant now) throws PlanStopped {
    Inputs inputs = ParentBuild.addTo(soFar, spec, context, facts);
    return images.usesContainer()
        ? images.plan(
            image(inputs.find(Input.BUILD_IMAGE).orElse(null)),
            run.options(BatchScript.of(spec, facts)),
            inputs,
            facts,
            now)
        : new Planned(inputs, false);
  }

  private Planned planRun(Inputs soFar, Facts facts) throws PlanStopped {
    Optional<BatchScript> script = BatchScript.of(spec, facts);
    if (script.isPresent()) {
      script.get().requireCluster(facts.cluster().slurmName());
    }
    SbatchOptions options = run.options(script);
    Inputs inputs =
        Tasks.choose(spec, options, facts, soFar)
            .with(Input.WORKING_DIR, WorkingDirectory.choose(spec, options));
    return new Planned(LogFiles.choose(options, context.inherited().user(), inputs), true);
  }

  private RunStatus.Image image(@Nullable String ofBuild) throws PlanStopped {
    String named = images.options().image();
    if (ofBuild != null && requireNonNull(spec.container()).image() == null) {
      return new RunStatus.Image(ofBuild, "The build that this job comes after used it.");
    }
    if (named == null) {
      throw PlanStopped.invalid(
          "container.image is not set, here or in the SlurmCluster's defaults, and this job does"
              + " not come after a build that has one.");
    }
    return new RunStatus.Image(named, "It is set as container.image.");
  }
}
