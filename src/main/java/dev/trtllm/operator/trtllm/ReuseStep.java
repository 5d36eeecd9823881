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
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Takes the wheel of an identical build. It is a job because checking a digest of gigabytes is no
 * work for a login node.
 */
record ReuseStep(Build build) implements Step {
  static final String NAME = "Reuse";

  /** An input: the file in which builds like this one leave word of their wheel. */
  static final String INDEX = "wheelIndex";

  /** Begins the inputs that describe the earlier wheel. */
  static final String EARLIER = "earlier.";

  private static final Script CHECK = Script.load(ReuseStep.class, "check-wheel.sh");
  private static final Script REUSE = Script.load(ReuseStep.class, "reuse.sh");
  private static final List<String> DESCRIPTION = List.of("wheel", "sha256", "builtBy");

  /** Adds to the inputs of a fetched build, and says whether there is a wheel to try. */
  boolean prepare(Map<String, String> inputs, Facts facts) throws PlanStopped {
    // Neither says what it stood for last time: the node's GPU, or a tag that each node pulls.
    boolean unpinned =
        build.flags().architectures().contains("native")
            || (build.images().pullsOnNode()
                && !inputs.getOrDefault(Step.IMAGE, "").contains("@sha256:"));
    if (unpinned || !build.flags().makesWheel()) {
      return false;
    }
    String index = build.workDir() + "/wheels/" + Sha256.prefix(identity(inputs, facts), 32);
    inputs.put(INDEX, index);
    if (!Boolean.TRUE.equals(build.options().reuse())) {
      return false;
    }
    FileCheck.Findings found = facts.look(new FileCheck(CHECK, List.of(index)));
    DESCRIPTION.forEach(key -> inputs.put(EARLIER + key, found.get(key)));
    return DESCRIPTION.stream().allMatch(found::has);
  }

  /** Secrets count by name: a digest of their values, shown in status, would help to guess them. */
  private String identity(Map<String, String> inputs, Facts facts) throws PlanStopped {
    Environment environment = build.context().environment();
    return Stream.of(
            Stream.of(
                inputs.getOrDefault(Build.COMMIT, ""),
                ImageResolver.startable(inputs),
                inputs.getOrDefault(ImageResolver.STAMP, ""),
                build.images().cpuArchitecture(build.compileOptions(), facts).orElse("")),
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
            .set("trtllm_index", job.input(INDEX))
            .set("trtllm_commit", job.input(Build.COMMIT));
    DESCRIPTION.forEach(key -> script.set("trtllm_" + key, job.input(EARLIER + key)));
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
