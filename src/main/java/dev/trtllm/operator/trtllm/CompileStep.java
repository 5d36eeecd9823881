package dev.trtllm.operator.trtllm;

import dev.trtllm.operator.api.FailureReason;
import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.attempt.JobRequest;
import dev.trtllm.operator.attempt.Outcome;
import dev.trtllm.operator.attempt.WatchSpec;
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
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Runs build_wheel.py, and checks the wheel. */
record CompileStep(Build build) implements Step {

  private static final Script ON_NODE = Script.load(CompileStep.class, "compile.sh");
  private static final Script IN_CONTAINER = Script.load(CompileStep.class, "compile-task.sh");
  private static final Script VERIFY = Script.load(CompileStep.class, "verify_wheel.py");

  private static final Script READ_SETUP = Script.load(CompileStep.class, "read_setup.py");
  private static final Script WARM_TREE = Script.load(CompileStep.class, "warm-tree.sh");
  private static final Script UPDATE_TREE = Script.load(CompileStep.class, "update_tree.py");
  private static final Script SOURCE_TREE = Script.load(CompileStep.class, "source_tree.py");

  @Override
  public JobRequest request(JobStatus job, Facts facts) throws PlanStopped {
    StepContext context = build.context();
    BuildFlags flags = build.flags();
    BuildWheelScripts shared = new BuildWheelScripts(build, job);
    List<String> features = shared.features();
    Map<String, String> files = shared.files(false);
    files.put("verify_wheel.py", VERIFY.text());
    files.putAll(SourcePatch.files(build, job, facts));
    Optional<String> donors = Input.DONORS.find(job);
    donors.ifPresent(any -> files.put("read_setup.py", READ_SETUP.text()));
    if (shared.warmTreeKind().isPresent()) {
      files.put("update_tree.py", UPDATE_TREE.text());
      files.put("source_tree.py", SOURCE_TREE.text());
    }
    files.put(
        Launcher.TASK,
        shared
            .task(
                IN_CONTAINER,
                isPrepared(job)
                    ? flags.wordsOnceConfigured(features)
                    : flags.words(features, isClean(job)))
            .set("trtllm_prepared", isPrepared(job))
            .set("trtllm_donates", donors.isPresent())
            .set("trtllm_refresh_flags", BuildFlags.refreshing(features))
            .text());
    Script.Bound onNode = shared.onNode(ON_NODE, files);
    files.put(
        JobRequest.ENTRY,
        onNode
            .set("trtllm_cpu", new CpuCheck(build).asked().orElse(null))
            .set("trtllm_tagged_cpu", flags.platform().flatMap(CpuCheck::tagged).orElse(null))
            .set("trtllm_prepared_cpu", Input.PREPARED_CPU.find(job).orElse(null))
            .set("trtllm_prepared_scratch", Input.PREPARED_SCRATCH.find(job).orElse(null))
            .set(
                "trtllm_jobs",
                Objects.toString(
                    Input.COMPILE_JOBS.find(job).orElse(build.options().compileJobs()), ""))
            .set("trtllm_dirty", SourcePatch.dirty(job))
            .set("trtllm_applies_patch", build.reusesBinaries() && !shared.isInPlace())
            .set("trtllm_patch_sha256", Input.PATCH_SHA256.find(job).orElse(null))
            .set("trtllm_donors", donors.orElse(null))
            .set("trtllm_trees", build.layout().warmTrees())
            .set("trtllm_tree_kind", shared.warmTreeKind().orElse(null))
            .set("trtllm_clean", isClean(job))
            .set("trtllm_has_image", build.images().usesContainer())
            .include(BuildIdentity.TOOLCHAIN)
            .include(WARM_TREE)
            .set("trtllm_index", Input.WHEEL_INDEX.find(job).orElse(null))
            .set("trtllm_name", context.run().namespace() + "/" + context.run().name().name())
            .text());
    Map<String, String> secrets = shared.secrets(facts);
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
    BuildLog.Stage stage = BuildLog.Stage.named(facts.observed(job).progress().stage());
    Verdict verdict =
        BuildWheelScripts.withReportedHint(
            new Diagnosis(rules(job), stage.failure(), Diagnosis.OWN).of(job, outcome, facts),
            outcome);
    return verdict instanceof Verdict.Fail failed
        ? withRemedy(
            failed, stage, Inputs.of(job), KeyValues.number(outcome.outputs(), "compileJobs"))
        : verdict;
  }

  /** Adds what only a build can do about a failure. */
  private static Verdict withRemedy(
      Verdict.Fail failed, BuildLog.Stage stage, Inputs inputs, @Nullable Long jobs) {
    Failure failure = failed.failure();
    boolean network = failure.reason() == FailureReason.NETWORK_UNAVAILABLE;
    if (inputs.has(Input.PREPARED_SCRATCH)
        && (network || failure.reason() == FailureReason.DEPENDENCY_INSTALL_ERROR)) {
      return new Verdict.Fail(
          failure.hinting(
              "The compile needs a download that Prepare did not bring. If the checkout has changed"
                  + " since, build it again. Otherwise put that file into container.image, or for a"
                  + " Python package, into a mounted directory that PIP_FIND_LINKS in env names."),
          null);
    }
    if (network) {
      return new Verdict.Fail(
          failure.hinting(
              "If the compute nodes have no internet but the transfer nodes do, set the"
                  + " SlurmCluster's offline to true. "
                  + failure.hint()),
          failed.remedy());
    }
    if (failure.reason() == FailureReason.STALE_BUILD_DIRECTORY) {
      return new Verdict.Fail(
          failure,
          new Verdict.Remedy(inputs.with(Input.CLEAN, "yes"), "with --clean", Duration.ZERO));
    }
    if (failure.reason() == FailureReason.OUT_OF_MEMORY && stage == BuildLog.Stage.INSTALLING) {
      return new Verdict.Fail(
          failure.hinting(
              "Memory ran out while pip installed the requirements. Raise slurm.memory, or set"
                  + " PIP_NO_CACHE_DIR=1 in env."),
          null);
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
  public Inputs handOver(JobStatus job) {
    return SourcePatch.handOver(job).with(Input.NOTE, null);
  }

  @Override
  public String stage() {
    return BuildLog.Stage.STARTING.toString();
  }

  @Override
  public Optional<Lock> lock(JobStatus job) {
    return new BuildWheelScripts(build, job).lock();
  }

  private List<Rule> rules(JobStatus job) {
    BuildWheelScripts shared = new BuildWheelScripts(build, job);
    boolean fresh =
        isClean(job)
            || isPrepared(job)
            || !(shared.isInPlace() || shared.warmTreeKind().isPresent());
    return BuildRules.of(build.images().pullsOnNode(), fresh);
  }

  private boolean isClean(JobStatus job) {
    return Boolean.TRUE.equals(build.options().clean()) || Inputs.of(job).has(Input.CLEAN);
  }

  private static boolean isPrepared(JobStatus job) {
    return Inputs.of(job).has(Input.PREPARED_SCRATCH);
  }
}
