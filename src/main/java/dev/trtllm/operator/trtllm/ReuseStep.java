package dev.trtllm.operator.trtllm;

import dev.trtllm.operator.api.FailureReason;
import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.schema.Fingerprint;
import dev.trtllm.operator.attempt.FileCheck;
import dev.trtllm.operator.attempt.JobRequest;
import dev.trtllm.operator.attempt.Outcome;
import dev.trtllm.operator.attempt.WatchSpec;
import dev.trtllm.operator.container.Mount;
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
import dev.trtllm.operator.step.Environment;
import dev.trtllm.operator.step.ImageResolver;
import dev.trtllm.operator.step.StepContext;
import dev.trtllm.operator.text.Script;
import dev.trtllm.operator.text.Sha256;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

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
    // Neither says what it stood for last time: the node's GPU, or a tag that each node pulls.
    boolean unpinned =
        build.flags().architectures().contains("native")
            || (build.images().pullsOnNode()
                && !inputs.find(Input.IMAGE).orElse("").contains("@sha256:"));
    if (unpinned
        || !build.flags().makesWheel()
        || !(SourceTree.of(inputs) instanceof SourceTree.Fetched)) {
      return new Plan.Planned(inputs, false);
    }
    String index = build.layout().wheelIndex() + "/" + Sha256.prefix(identity(inputs, facts), 32);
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

  /** Secrets count by name: a digest of their values, shown in status, would help to guess them. */
  private String identity(Inputs inputs, Facts facts) throws PlanStopped {
    Environment environment = build.context().environment();
    return Stream.of(
            Stream.of(
                inputs.get(Input.COMMIT),
                ImageResolver.startable(inputs),
                inputs.find(Input.IMAGE_STAMP).orElse(""),
                build.images().cpuArchitecture(build.compileOptions(), facts).orElse("")),
            inputs.find(Input.PATCH_SHA256).map(digest -> "patch " + digest).stream(),
            build.flags().asked().stream(),
            build.images().mounts().stream().map(Mount::toString),
            environment.variables().stream().map(variable -> Fingerprint.of(variable, 32)).sorted())
        .flatMap(words -> words)
        .collect(Collectors.joining("\n"));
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
