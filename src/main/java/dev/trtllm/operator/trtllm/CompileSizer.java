package dev.trtllm.operator.trtllm;

import static java.util.Objects.requireNonNullElse;

import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.attempt.Observation;
import dev.trtllm.operator.run.Facts;
import dev.trtllm.operator.run.Input;
import dev.trtllm.operator.run.Inputs;
import dev.trtllm.operator.run.PlanStopped;
import dev.trtllm.operator.run.Sizer;
import dev.trtllm.operator.run.Verdict;
import dev.trtllm.operator.sizing.JobSizer;
import dev.trtllm.operator.sizing.Workload;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;

/** Sizes a compile, and lets one that ran out of our time go on from the cache. */
record CompileSizer(Build build) implements Sizer {
  /** One link, or packing the wheel, can be silent for many minutes. */
  private static final Duration STUCK = Duration.ofMinutes(30);

  @Override
  public Sized size(Inputs inputs, Facts facts) throws PlanStopped {
    Sized sized = sizer().size(inputs, facts);
    build.flags().validate(sized.request().gpus());
    return sized;
  }

  @Override
  public Optional<Inputs> afterRefusal(JobStatus job, String words, Facts facts) {
    return sizer().afterRefusal(job, words, facts);
  }

  @Override
  public Optional<Verdict.Remedy> afterTimeLimit(JobStatus job, Facts facts, Instant now) {
    Observation seen = facts.observed(job);
    BuildLog.Stage stage = BuildLog.Stage.named(seen.progress().stage());
    int percent =
        stage == BuildLog.Stage.PACKAGING ? 100 : requireNonNullElse(seen.progress().percent(), 0);
    boolean inPlace =
        SourceTree.of(Inputs.of(job)) instanceof SourceTree.InPlace && !build.isOffline();
    // In a build directory that was kept, Ninja counts only what is left, so percents do not
    // compare.
    boolean gotFurther =
        stage.compareTo(BuildLog.Stage.COMPILING) >= 0
            && (inPlace || percent > Input.REACHED_PERCENT.find(job).orElse(-1));
    boolean stuck = seen.silentSince() != null && seen.silentSince().plus(STUCK).isBefore(now);
    return sizer()
        .timeWeChose(job)
        .filter(any -> gotFurther && !stuck)
        .map(
            time ->
                new Verdict.Remedy(
                    // A retry with --clean has done that, and must not throw this attempt's work
                    // away.
                    Inputs.of(job)
                        .with(Input.MIN_MINUTES, (int) (2 * time.toMinutes()))
                        .with(Input.REACHED_PERCENT, percent)
                        .with(Input.CLEAN, null),
                    build.flags().usesCcache() || inPlace
                        ? "going on from the cache"
                        : "with more time if that is allowed",
                    Duration.ZERO));
  }

  private JobSizer sizer() {
    return new JobSizer(Workload.COMPILE, build::compileOptions, build.options().compileJobs());
  }
}
