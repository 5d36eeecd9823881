package dev.trtllm.operator.trtllm;

import dev.trtllm.operator.api.FailureReason;
import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.attempt.FileCheck;
import dev.trtllm.operator.attempt.JobRequest;
import dev.trtllm.operator.attempt.Outcome;
import dev.trtllm.operator.attempt.WatchSpec;
import dev.trtllm.operator.run.Facts;
import dev.trtllm.operator.run.Input;
import dev.trtllm.operator.run.Inputs;
import dev.trtllm.operator.run.Plan;
import dev.trtllm.operator.run.PlanStopped;
import dev.trtllm.operator.run.Sizer;
import dev.trtllm.operator.run.Step;
import dev.trtllm.operator.run.Verdict;
import dev.trtllm.operator.sizing.JobSizer;
import dev.trtllm.operator.sizing.Workload;
import dev.trtllm.operator.step.ClueFinder;
import dev.trtllm.operator.step.CommonRules;
import dev.trtllm.operator.step.Diagnosis;
import dev.trtllm.operator.step.SbatchOptions;
import dev.trtllm.operator.step.StepContext;
import dev.trtllm.operator.text.Script;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Packs a build's Python around the binaries of an earlier wheel, the donor. Its job may find that
 * the build must compile after all, and then says why.
 */
record RepackStep(Build build) implements Step {
  private static final Script CHECK = Script.load(RepackStep.class, "check-donors.sh");
  private static final Script REPACK = Script.load(RepackStep.class, "repack.sh");
  private static final Map<String, String> PROGRAMS =
      Stream.of("repack.py", "wheel_changes.py", "package_rules.py", "source_tree.py")
          .collect(
              Collectors.toUnmodifiableMap(
                  name -> name, name -> Script.load(RepackStep.class, name).text()));

  private static final Set<String> PLACE =
      Set.of("account", "partition", "qos", "reservation", "constraint", "nodelist", "exclude");

  /** What a job without a GPU may meet on the compile's nodes, but not where Fetch runs. */
  private static final Set<FailureReason> OF_PLACE =
      Set.of(FailureReason.SUBMIT_REJECTED, FailureReason.COMMAND_NOT_FOUND);

  /** Any fetched build can become a donor, whether or not it looks for one. */
  Plan.Planned plan(Inputs soFar, Facts facts) throws PlanStopped {
    if (!(SourceTree.of(soFar) instanceof SourceTree.Fetched)) {
      return new Plan.Planned(soFar, false);
    }
    BuildIdentity identity = new BuildIdentity(build, soFar, facts);
    Inputs inputs =
        identity.unpinned().isPresent()
            ? soFar
            : soFar.with(Input.DONORS, build.layout().donors() + "/" + identity.ofSettings());
    if (!build.reusesBinaries()) {
      return new Plan.Planned(inputs, false);
    }
    // Without a Fetch, some job has yet to apply the patch.
    boolean applied = inputs.has(Input.CHANGES);
    Optional<String> reason = identity.unpinned().or(this::askedToCompile);
    if (reason.isPresent()) {
      return new Plan.Planned(inputs.with(Input.COMPILE_REASON, reason.get()), !applied);
    }
    Map<String, String> compiled =
        applied
            ? Map.of()
            : SourcePatch.read(build, facts).map(SourcePatch::cppBlobs).orElse(Map.of());
    FileCheck.Findings donors =
        facts.look(
            new FileCheck(
                CHECK,
                Stream.concat(Stream.of(inputs.get(Input.DONORS)), compiled.keySet().stream())
                    .toList()));
    if (!donors.has("any")) {
      return new Plan.Planned(
          inputs.with(Input.COMPILE_REASON, "no earlier build has the same image, flags and env"),
          !applied);
    }
    // C++ that no donor had is sure to compile, so that job may as well apply the patch.
    return compiled.entrySet().stream()
        .filter(
            file ->
                donors.has("git") && !build.isOffline() && !donors.text().contains(file.getKey()))
        .findFirst()
        .map(
            file ->
                new Plan.Planned(
                    inputs.with(
                        Input.COMPILE_REASON,
                        file.getValue() + " differs from every earlier build"),
                    false))
        .orElse(new Plan.Planned(inputs, true));
  }

  private Optional<String> askedToCompile() {
    return Boolean.TRUE.equals(build.options().clean())
        ? Optional.of("build.clean is set")
        : build.flags().makesWheel() ? Optional.empty() : Optional.of("build.skipWheel is set");
  }

  /** Whether the job runs where the compile would, so that it can go on to install the wheel. */
  private boolean runsOnBuildNodes(Inputs inputs) {
    return build.installs() && !inputs.has(Input.ON_TRANSFER_NODES);
  }

  private SbatchOptions options(Inputs inputs) throws PlanStopped {
    SbatchOptions compile = build.compileOptions();
    return runsOnBuildNodes(inputs)
        ? compile
            .only(PLACE::contains)
            .with("job-name", "trtllm-repack." + build.context().inherited().user())
        : build.context().transferOptions("repack", compile);
  }

  Sizer sizer() {
    return new Sizer() {
      @Override
      public Sized size(Inputs inputs, Facts facts) throws PlanStopped {
        return of(inputs).size(inputs, facts);
      }

      @Override
      public Optional<Inputs> afterRefusal(JobStatus job, String words, Facts facts) {
        return of(Inputs.of(job)).afterRefusal(job, words, facts);
      }

      private JobSizer of(Inputs inputs) {
        return new JobSizer(
            runsOnBuildNodes(inputs) ? Workload.REPACK_AND_INSTALL : Workload.REPACK,
            gpus -> options(inputs),
            null);
      }
    };
  }

  @Override
  public JobRequest request(JobStatus job, Facts facts) throws PlanStopped {
    Map<String, String> files = new TreeMap<>(PROGRAMS);
    files.putAll(SourcePatch.files(build, job, facts));
    files.put(
        JobRequest.ENTRY,
        build
            .context()
            .script(REPACK, job)
            .set("trtllm_source", Input.SOURCE.get(job))
            .set("trtllm_commit", Input.COMMIT.get(job))
            .set("trtllm_changes", Input.CHANGES.find(job).orElse(null))
            .set("trtllm_patch_sha256", Input.PATCH_SHA256.find(job).orElse(null))
            .set("trtllm_dirty", SourcePatch.dirty(job))
            .set("trtllm_donors", Input.DONORS.find(job).orElse(null))
            .set("trtllm_compile_reason", Input.COMPILE_REASON.find(job).orElse(null))
            .set("trtllm_has_image", build.images().usesContainer())
            .include(BuildIdentity.TOOLCHAIN)
            .include(SourceTree.FUNCTIONS)
            .text());
    return build.context().request(job, options(Inputs.of(job)), files, Map.of());
  }

  @Override
  public WatchSpec watch(JobStatus job) {
    return StepContext.watch(job, false, () -> new ClueFinder(CommonRules.KILLED));
  }

  @Override
  public Verdict judge(JobStatus job, Outcome outcome, Facts facts) {
    if (outcome.completed()) {
      boolean patched =
          Input.CHANGES.find(job).isPresent() || outcome.outputs().containsKey("changes");
      return patched && outcome.outputs().containsKey("compileReason")
          ? new Verdict.Proceed()
          : Wheel.verdict(job, outcome, build);
    }
    Verdict verdict =
        BuildWheelScripts.withReportedHint(
            new Diagnosis(CommonRules.KILLED, FailureReason.NON_ZERO_EXIT, Diagnosis.TRANSFER)
                .of(job, outcome, facts),
            outcome);
    Inputs inputs = Inputs.of(job);
    return runsOnBuildNodes(inputs)
            && verdict instanceof Verdict.Fail failed
            && OF_PLACE.contains(failed.failure().reason())
        ? new Verdict.Fail(
            failed.failure(),
            new Verdict.Remedy(
                inputs.with(Input.ON_TRANSFER_NODES, "yes").with(Input.SIZE_CUTS, null),
                "on the transfer nodes",
                Duration.ZERO))
        : verdict;
  }

  @Override
  public Inputs handOver(JobStatus job) {
    return SourcePatch.handOver(job)
        .with(Input.COMPILE_REASON, job.outputs().get("compileReason"))
        .with(Input.ON_TRANSFER_NODES, null);
  }

  @Override
  public String stage() {
    return "Repacking";
  }
}
