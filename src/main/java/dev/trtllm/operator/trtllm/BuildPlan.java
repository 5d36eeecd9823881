package dev.trtllm.operator.trtllm;

import dev.trtllm.operator.api.Inherited;
import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.api.TrtllmBuildSpec;
import dev.trtllm.operator.run.Facts;
import dev.trtllm.operator.run.Plan;
import dev.trtllm.operator.run.PlanStopped;
import dev.trtllm.operator.run.RunIdentity;
import dev.trtllm.operator.run.Step;
import dev.trtllm.operator.step.ImportStep;
import dev.trtllm.operator.step.SbatchOptions;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Fetch if the source is a revision, Import if the image is not a file yet, then Reuse or Compile.
 */
public final class BuildPlan implements Plan {
  private final TrtllmBuildSpec spec;
  private final Build build;

  public BuildPlan(TrtllmBuildSpec spec, RunIdentity run, Inherited inherited) {
    this.spec = spec;
    this.build = Build.of(spec, run, inherited);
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
    SbatchOptions options = build.compileOptions();
    if (options.has("array")) {
      throw PlanStopped.invalid(
          "slurm.extraArgs: a build is one task, so --array does not apply. Use a SlurmJob.");
    }
    build.flags().validate(options.gpus());
    build.images().validate(spec.container());
  }

  @Override
  public Set<String> secretNames() {
    return Stream.of(
            build.context().environment().secretNames(),
            build.images().secretNames(),
            Optional.ofNullable(spec.source().git()).map(TrtllmBuildSpec.Git::secretName).stream())
        .flatMap(names -> names)
        .collect(Collectors.toSet());
  }

  @Override
  public Launch next(@Nullable JobStatus last, Facts facts, Instant now) throws PlanStopped {
    if (last == null) {
      String path = spec.source().path();
      if (path != null) {
        return withSource(Inherited.normal(path), new TreeMap<>(), facts, now);
      }
      String image = build.images().options().image();
      if (image != null && build.images().usesContainer()) {
        // A fault in the image need not wait for the fetch.
        build.images().prepare(image, "", build.compileOptions(), new TreeMap<>(), facts, now);
      }
      return new Launch(FetchStep.NAME, Map.of());
    }
    return switch (last.step()) {
      case FetchStep.NAME ->
          withSource(
              last.outputs().getOrDefault(Build.SOURCE, ""),
              new TreeMap<>(Map.of(Build.COMMIT, last.outputs().getOrDefault(Build.COMMIT, ""))),
              facts,
              now);
      case ImportStep.NAME -> withImage(ImportStep.imported(last), facts);
      default -> compile(new TreeMap<>(last.inputs()));
    };
  }

  @Override
  public Step step(JobStatus job) {
    return switch (job.step()) {
      case FetchStep.NAME -> new FetchStep(build);
      case ImportStep.NAME -> new ImportStep(build.images(), build::compileOptions);
      case ReuseStep.NAME -> new ReuseStep(build);
      default -> new CompileStep(build);
    };
  }

  @Override
  public List<String> leftovers(JobStatus last) {
    return spec.source().git() == null ? List.of() : List.of(new FetchStep(build).pin());
  }

  private Launch withSource(String path, Map<String, String> inputs, Facts facts, Instant now)
      throws PlanStopped {
    Checkout checkout = Checkout.inspect(path, build, facts);
    build.flags().checkAgainst(checkout);
    inputs.put(Build.SOURCE, checkout.path());
    inputs.put(CompileStep.FEATURES, String.join(" ", BuildFlags.features(checkout)));
    if (build.images().usesContainer()) {
      SbatchOptions options = build.compileOptions();
      RunStatus.Image image =
          ImageChoice.of(
              build.images().options(), checkout, build.images().cpuArchitecture(options, facts));
      if (build.images().prepare(image.reference(), image.reason(), options, inputs, facts, now)) {
        return new Launch(ImportStep.NAME, inputs);
      }
    }
    return withImage(inputs, facts);
  }

  private Launch withImage(Map<String, String> inputs, Facts facts) throws PlanStopped {
    ReuseStep reuse = new ReuseStep(build);
    return inputs.containsKey(Build.COMMIT) && reuse.prepare(inputs, facts)
        ? new Launch(ReuseStep.NAME, inputs)
        : compile(inputs);
  }

  private Launch compile(Map<String, String> inputs) throws PlanStopped {
    inputs.keySet().removeIf(name -> name.startsWith(ReuseStep.EARLIER));
    inputs.put(Step.GPUS, Integer.toString(build.compileOptions().gpus()));
    return new Launch(CompileStep.NAME, inputs);
  }
}
