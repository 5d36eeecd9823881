package dev.trtllm.operator.trtllm;

import dev.trtllm.operator.api.FailureReason;
import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.attempt.JobRequest;
import dev.trtllm.operator.attempt.Outcome;
import dev.trtllm.operator.attempt.WatchSpec;
import dev.trtllm.operator.container.ContainerRuntime;
import dev.trtllm.operator.container.Mount;
import dev.trtllm.operator.run.Facts;
import dev.trtllm.operator.run.Failure;
import dev.trtllm.operator.run.Input;
import dev.trtllm.operator.run.Inputs;
import dev.trtllm.operator.run.PlanStopped;
import dev.trtllm.operator.run.Step;
import dev.trtllm.operator.run.Verdict;
import dev.trtllm.operator.step.Diagnosis;
import dev.trtllm.operator.step.Launcher;
import dev.trtllm.operator.step.Rule;
import dev.trtllm.operator.step.StepContext;
import dev.trtllm.operator.text.KeyValues;
import dev.trtllm.operator.text.Script;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Runs build_wheel.py, and checks the wheel. */
record CompileStep(Build build) implements Step {

  private static final Script ON_NODE = Script.load(CompileStep.class, "compile.sh");
  private static final Script IN_CONTAINER = Script.load(CompileStep.class, "compile-task.sh");
  private static final Script VERIFY = Script.load(CompileStep.class, "verify_wheel.py");

  @Override
  public JobRequest request(JobStatus job, Facts facts) throws PlanStopped {
    StepContext context = build.context();
    BuildFlags flags = build.flags();
    String source = Input.SOURCE.get(job);
    String ccache = flags.usesCcache() ? build.layout().ccache() : "";
    List<String> features =
        Stream.of(Input.FEATURES.find(job).orElse("").split(" ", -1))
            .filter(flag -> !flag.isEmpty())
            .toList();

    List<Mount> mounts = new ArrayList<>(List.of(Mount.of(ContainerRuntime.SCRATCH)));
    Stream.of(isFetched(job) ? "" : source, ccache)
        .filter(path -> !path.isEmpty())
        .map(Mount::of)
        .forEach(mounts::add);
    Map<String, String> files = new LinkedHashMap<>();
    files.put("verify_wheel.py", VERIFY.text());
    files.put(
        Launcher.TASK,
        context
            .script(IN_CONTAINER, job)
            .set("trtllm_arguments", flags.words(features, isClean(job)))
            .set("trtllm_env", context.environment().plain())
            .set("trtllm_ccache", ccache)
            .set("trtllm_build_directory", flags.buildDirectory())
            .set(
                "trtllm_build_on_scratch",
                !isFetched(job)
                    && context.inherited().scratchDir() != null
                    && features.contains(BuildFlags.BUILD_ROOT)
                    && !flags.choosesOwnBuildDirectory())
            .set("trtllm_own_home", build.images().usesContainer())
            .set("trtllm_wheel_wanted", flags.makesWheel())
            .text());
    Script.Bound onNode =
        new Launcher(context, build.images())
            .launching(
                ON_NODE,
                job,
                mounts,
                isFetched(job) ? ContainerRuntime.SCRATCH + "/source" : source,
                files);
    files.put(
        JobRequest.ENTRY,
        onNode
            .set("trtllm_source", source)
            .set(
                "trtllm_commit",
                tree(job) instanceof SourceTree.Fetched fetched ? fetched.commit() : null)
            .set("trtllm_ccache", ccache)
            .set(
                "trtllm_jobs",
                Objects.toString(
                    Input.COMPILE_JOBS.find(job).orElse(build.options().compileJobs()), ""))
            .set("trtllm_index", Input.WHEEL_INDEX.find(job).orElse(null))
            .set("trtllm_name", context.run().namespace() + "/" + context.run().name().name())
            .text());
    Map<String, String> secrets = context.environment().secrets(facts);
    secrets.putAll(build.images().secretsForStart(job, facts));
    return context.request(job, build.compileOptions(), files, secrets);
  }

  @Override
  public WatchSpec watch(JobStatus job) {
    return StepContext.watch(job, true, () -> new BuildLog(rules(job)));
  }

  @Override
  public Verdict judge(JobStatus job, Outcome outcome, Facts facts) {
    if (outcome.completed()) {
      return Wheel.verdict(job, outcome, build);
    }
    FailureReason otherwise =
        BuildLog.Stage.named(facts.observed(job).progress().stage()).failure();
    Verdict verdict = new Diagnosis(rules(job), otherwise, Diagnosis.OWN).of(job, outcome, facts);
    return verdict instanceof Verdict.Fail failed
        ? withRemedy(failed, Inputs.of(job), KeyValues.number(outcome.outputs(), "compileJobs"))
        : verdict;
  }

  /** Adds what only a build can do about a failure. */
  private static Verdict withRemedy(Verdict.Fail failed, Inputs inputs, @Nullable Long jobs) {
    Failure failure = failed.failure();
    if (failure.reason() == FailureReason.STALE_BUILD_DIRECTORY) {
      return new Verdict.Fail(
          failure,
          new Verdict.Remedy(inputs.with(Input.CLEAN, "yes"), "with --clean", Duration.ZERO));
    }
    if (failure.reason() == FailureReason.OUT_OF_MEMORY && jobs != null && jobs > 1) {
      return new Verdict.Fail(
          failure.hinting(
              "Raise slurm.memory, or set build.compileJobs below "
                  + jobs
                  + ": each compiler can need 6 to 12 GiB."),
          new Verdict.Remedy(
              inputs.with(Input.COMPILE_JOBS, jobs.intValue() / 2),
              "with -j " + jobs / 2 + " instead of " + jobs,
              Duration.ZERO));
    }
    if (failure.reason() == FailureReason.TIME_LIMIT && jobs != null) {
      return new Verdict.Fail(
          failure.hinting(
              "Raise slurm.timeLimit, or slurm.cpusPerTask and slurm.memory: it compiled with -j "
                  + jobs
                  + ". With ccache, the next build goes on from where this one stopped."),
          null);
    }
    return failed;
  }

  @Override
  public String stage() {
    return BuildLog.Stage.STARTING.toString();
  }

  /** build_wheel.py writes into the checkout without a lock. A fetched one is built as a copy. */
  @Override
  public Optional<Lock> lock(JobStatus job) {
    return tree(job) instanceof SourceTree.InPlace own
        ? Optional.of(new Lock(own.path(), "SourceBusy", "building in " + own.path()))
        : Optional.empty();
  }

  private List<Rule> rules(JobStatus job) {
    return BuildRules.of(build.images().pullsOnNode(), isClean(job) || isFetched(job));
  }

  private boolean isClean(JobStatus job) {
    return Boolean.TRUE.equals(build.options().clean()) || Inputs.of(job).has(Input.CLEAN);
  }

  private static boolean isFetched(JobStatus job) {
    return tree(job) instanceof SourceTree.Fetched;
  }

  private static SourceTree tree(JobStatus job) {
    return SourceTree.of(Inputs.of(job));
  }
}
