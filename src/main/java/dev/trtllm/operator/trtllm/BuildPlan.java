package dev.trtllm.operator.trtllm;

import dev.trtllm.operator.api.InheritedSettings;
import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.api.StepName;
import dev.trtllm.operator.api.TrtllmBuildSpec;
import dev.trtllm.operator.run.Facts;
import dev.trtllm.operator.run.Input;
import dev.trtllm.operator.run.Inputs;
import dev.trtllm.operator.run.Plan;
import dev.trtllm.operator.run.PlanStopped;
import dev.trtllm.operator.run.RunIdentity;
import dev.trtllm.operator.run.Step;
import dev.trtllm.operator.sizing.Workload;
import dev.trtllm.operator.step.ImageResolver;
import dev.trtllm.operator.step.ImportStep;
import dev.trtllm.operator.step.ResolveStep;
import dev.trtllm.operator.step.SbatchOptions;
import dev.trtllm.operator.step.TagFallback;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The steps of a build. To add one, give it a {@link StepName}, a {@link Step} and a line in the
 * list.
 */
public final class BuildPlan implements Plan {
  /** Where a Secret's data has the patch, whose bytes are not text. No real key has a colon. */
  public static final String PATCH_IN_BASE64 = TrtllmBuildSpec.Patch.KEY + ":base64";

  private final TrtllmBuildSpec spec;
  private final Build build;
  private final List<Entry> steps;

  public BuildPlan(TrtllmBuildSpec spec, RunIdentity run, InheritedSettings inherited) {
    this.spec = spec;
    this.build = Build.of(spec, run, inherited);
    ReuseStep reuse = new ReuseStep(build);
    RepackStep repack = new RepackStep(build);
    this.steps =
        List.of(
            new Entry(
                StepName.FETCH,
                this::planFetch,
                new FetchStep(build),
                build.transferSizer(Workload.FETCH)),
            new Entry(
                StepName.RESOLVE,
                this::planResolve,
                new ResolveStep(build.images(), build::compileOptions),
                build.transferSizer(Workload.CHECKSUM)),
            new Entry(
                StepName.IMPORT,
                this::planImport,
                new ImportStep(build.images(), build::compileOptions),
                build.transferSizer(Workload.IMPORT)),
            new Entry(
                StepName.REUSE,
                (inputs, facts, now) -> reuse.plan(inputs, facts),
                reuse,
                build.transferSizer(Workload.CHECKSUM)),
            new Entry(
                StepName.REPACK,
                (inputs, facts, now) -> repack.plan(inputs, facts),
                repack,
                repack.sizer()),
            new Entry(
                StepName.PREPARE,
                (inputs, facts, now) -> planPrepare(inputs, facts),
                new PrepareStep(build),
                build.transferSizer(Workload.IMPORT)),
            new Entry(
                StepName.COMPILE,
                (inputs, facts, now) ->
                    new Planned(
                        inputs.with(
                            Input.NOTE,
                            inputs
                                .find(Input.COMPILE_REASON)
                                .map("It compiles because %s."::formatted)
                                .orElse(null)),
                        true),
                new CompileStep(build),
                new CompileSizer(build)));
  }

  @Override
  public List<Entry> steps() {
    return steps;
  }

  @Override
  public void validate() throws PlanStopped {
    if ((spec.source().path() == null) == (spec.source().git() == null)) {
      throw PlanStopped.invalid("Set either source.path or source.git.");
    }
    if (spec.source().path() != null
        && spec.build() != null
        && Boolean.TRUE.equals(spec.build().reuse())) {
      throw PlanStopped.invalid(
          "build.reuse needs source.git, since only a fetched revision is known to be unchanged.");
    }
    if (spec.source().path() != null
        && spec.build() != null
        && Boolean.TRUE.equals(spec.build().reuseBinaries())) {
      throw PlanStopped.invalid(
          "build.reuseBinaries needs source.git, since only a fetched revision's files are known. A"
              + " source.path keeps its own build directory.");
    }
    build.context().environment().validate();
    SbatchOptions options = build.compileOptions();
    if (options.has("array")) {
      throw PlanStopped.invalid(
          "slurm.extraArgs: a build is one task, so --array does not apply. Use a SlurmJob.");
    }
    build.flags().validate(options.mentionsGpus() ? options.gpus() : Workload.COMPILE.gpus());
    if (build.isOffline()) {
      build.flags().validateOffline();
    }
    build.images().validate(spec.container());
  }

  @Override
  public Set<String> secretNames() {
    return Stream.of(
            build.context().environment().secretNames(),
            build.images().secretNames(),
            build.patchSecret().stream(),
            Optional.ofNullable(spec.source().git()).map(TrtllmBuildSpec.Git::secretName).stream())
        .flatMap(names -> names)
        .collect(Collectors.toSet());
  }

  @Override
  public List<String> leftovers(JobStatus last) {
    Stream<String> pin =
        spec.source().git() == null ? Stream.empty() : Stream.of(new FetchStep(build).pin());
    Stream<String> archive = Stream.ofNullable(build.isOffline() ? build.preparedArchive() : null);
    return Stream.of(pin, archive, ImportStep.leftovers(last).stream())
        .flatMap(files -> files)
        .toList();
  }

  private Planned planFetch(Inputs inputs, Facts facts, Instant now) throws PlanStopped {
    new CpuCheck(build).check(facts);
    String path = spec.source().path();
    if (path != null) {
      return new Planned(inputs.with(Input.SOURCE, InheritedSettings.normal(path)), false);
    }
    String image = build.images().options().image();
    if (image != null && build.images().usesContainer()) {
      // A fault in the image need not wait for the fetch.
      build
          .images()
          .plan(new RunStatus.Image(image, ""), build.compileOptions(), inputs, facts, now);
    }
    return new FetchStep(build).plan(inputs, facts);
  }

  /** The source is there by now, and may say which image it needs. */
  private Planned planResolve(Inputs soFar, Facts facts, Instant now) throws PlanStopped {
    Checkout checkout = Checkout.inspect(soFar, build, facts);
    build.flags().checkAgainst(checkout);
    Inputs inputs =
        soFar
            .with(Input.SOURCE, checkout.path())
            .with(Input.FEATURES, String.join(" ", BuildFlags.features(checkout)));
    if (!build.images().usesContainer()) {
      return new Planned(inputs, false);
    }
    SbatchOptions options = build.compileOptions();
    ImageChoice image =
        ImageChoice.of(
            build.images().options(), checkout, build.images().cpuArchitecture(options, facts));
    inputs = inputs.with(Input.IMAGE, image.reference()).with(Input.IMAGE_REASON, image.reason());
    return image.byVersion()
        ? new TagFallback(build.images()).plan(inputs, options, facts, now)
        : new Planned(inputs, false);
  }

  private Planned planImport(Inputs inputs, Facts facts, Instant now) throws PlanStopped {
    return build.images().usesContainer()
        ? build
            .images()
            .plan(ImageResolver.chosen(inputs), build.compileOptions(), inputs, facts, now)
        : new Planned(inputs, false);
  }

  private Planned planPrepare(Inputs inputs, Facts facts) throws PlanStopped {
    return build.isOffline()
        ? new Planned(
            inputs.with(Input.PREPARED_CPU, new CpuCheck(build).expected(facts).orElse(null)), true)
        : new Planned(inputs, false);
  }
}
