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
import dev.trtllm.operator.run.Step;
import dev.trtllm.operator.run.Verdict;
import dev.trtllm.operator.step.ClueFinder;
import dev.trtllm.operator.step.CommonRules;
import dev.trtllm.operator.step.Diagnosis;
import dev.trtllm.operator.step.StepContext;
import dev.trtllm.operator.text.Script;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * Takes the wheel of an identical build. It is a job because checking a digest of gigabytes is no
 * work for a login node.
 */
record ReuseStep(Build build) implements Step {

  private static final Script CHECK = Script.load(ReuseStep.class, "check-wheel.sh");
  private static final Script REUSE = Script.load(ReuseStep.class, "reuse.sh");
  private static final Pattern NEVER_LEFT_OUT =
      Pattern.compile("all|(80|86|89|90|100|120)(\\D.*)?");

  /** Only a fetched build can share its wheel. It needs this job if there is one to take. */
  Plan.Planned plan(Inputs inputs, Facts facts) throws PlanStopped {
    BuildIdentity identity = new BuildIdentity(build, inputs, facts);
    if (identity.unpinned().isPresent()
        || !build.flags().makesWheel()
        || !(SourceTree.of(inputs) instanceof SourceTree.Fetched)) {
      return new Plan.Planned(inputs, false);
    }
    String index = build.layout().wheelIndex() + "/" + identity.ofWheel();
    Inputs indexed = inputs.with(Input.WHEEL_INDEX, index);
    if (Boolean.TRUE.equals(build.options().reuse())) {
      FileCheck.Findings found = facts.look(new FileCheck(CHECK, List.of(index)));
      if (found.has("wheel")
          && found.has("sha256")
          && found.has("builtBy")
          && isWhatItClaims(found, facts)) {
        return new Plan.Planned(
            indexed
                .with(Input.EARLIER_WHEEL, found.get("wheel"))
                .with(Input.EARLIER_SHA256, found.get("sha256"))
                .with(Input.EARLIER_BUILD, found.get("builtBy")),
            true);
      }
    }
    return new Plan.Planned(indexed, false);
  }

  /**
   * The first release checked no architecture, so its wheels count only where none can be wrong.
   */
  private boolean isWhatItClaims(FileCheck.Findings entry, Facts facts) throws PlanStopped {
    if (entry.has("cudaTargets")) {
      return true;
    }
    Optional<String> cpu = new CpuCheck(build).expected(facts);
    return build.flags().architectures().stream().allMatch(NEVER_LEFT_OUT.asMatchPredicate())
        && build.flags().platform().isEmpty()
        && (cpu.isEmpty() || cpu.equals(CpuCheck.tagged(entry.get("wheel"))));
  }

  @Override
  public Inputs handOver(JobStatus job) {
    return Inputs.of(job)
        .with(Input.EARLIER_WHEEL, null)
        .with(Input.EARLIER_SHA256, null)
        .with(Input.EARLIER_BUILD, null);
  }

  @Override
  public JobRequest request(JobStatus job, Facts facts) throws PlanStopped {
    StepContext context = build.context();
    Script.Bound script =
        context
            .script(REUSE, job)
            .set("trtllm_index", Input.WHEEL_INDEX.get(job))
            .set("trtllm_commit", Input.COMMIT.get(job))
            .set("trtllm_dirty", SourcePatch.dirty(job))
            .set("trtllm_wheel", Input.EARLIER_WHEEL.get(job))
            .set("trtllm_sha256", Input.EARLIER_SHA256.get(job))
            .set("trtllm_builtBy", Input.EARLIER_BUILD.get(job));
    return context.request(
        job,
        context.transferOptions("reuse", build.compileOptions()),
        Map.of(JobRequest.ENTRY, script.text()),
        Map.of());
  }

  @Override
  public WatchSpec watch(JobStatus job) {
    return StepContext.watch(job, false, () -> new ClueFinder(CommonRules.KILLED));
  }

  @Override
  public Verdict judge(JobStatus job, Outcome outcome, Facts facts) {
    if (!outcome.completed()) {
      return new Diagnosis(CommonRules.KILLED, FailureReason.NON_ZERO_EXIT, Diagnosis.TRANSFER)
          .of(job, outcome, facts);
    }
    return outcome.outputs().containsKey("wheel")
        ? Wheel.verdict(job, outcome, build)
        : new Verdict.Proceed();
  }

  @Override
  public String stage() {
    return "Verifying";
  }
}
