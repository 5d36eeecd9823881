package dev.trtllm.operator.run;

import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.api.StepName;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What one run does, step by step. Each step hands all that later ones need to the next in its
 * inputs, so the last job alone says where a run stands.
 */
public interface Plan {
  /** Throws if the spec cannot work, whatever the cluster is like. */
  void validate() throws PlanStopped;

  /** The Secrets that its steps' requests read. */
  Set<String> secretNames();

  /** In order. One is the main step, which always needs a job. Steps may follow it. */
  List<Entry> steps();

  /** Single files to remove when the run is over. */
  default List<String> leftovers(JobStatus last) {
    return List.of();
  }

  /** Empty for a step of a later release. */
  default Optional<Entry> entry(JobStatus job) {
    return steps().stream().filter(entry -> entry.name().toString().equals(job.step())).findFirst();
  }

  /** The step that the run exists for. */
  default Entry main() {
    return steps().stream().filter(entry -> entry.name().isMain()).findFirst().orElseThrow();
  }

  default Sizer sizer(JobStatus job) {
    return entry(job)
        .map(Entry::sizer)
        .orElse(
            (inputs, facts) -> {
              throw new IllegalStateException("an unknown step is never sized");
            });
  }

  /** The step that a job is an attempt at. */
  default Step step(JobStatus job) {
    return entry(job).map(Entry::step).orElseGet(NewerVersionValues.UnknownStep::new);
  }

  /**
   * The steps that follow a job which succeeded. One that made the result stands for the main step.
   */
  default List<Entry> after(JobStatus job, boolean hasResult) {
    List<StepName> names = steps().stream().map(Entry::name).toList();
    int done =
        Math.max(
            names.indexOf(entry(job).orElseThrow().name()),
            hasResult ? names.indexOf(main().name()) : 0);
    return steps().subList(done + 1, names.size());
  }

  /**
   * The first step after {@code last} that needs a job, or the very first if that is null. Empty
   * once the run is done.
   *
   * @param result what the run has made so far, whose wheel later steps find in {@link Input#WHEEL}
   */
  default Optional<Launch> next(
      @Nullable JobStatus last, RunStatus.@Nullable Result result, Facts facts, Instant now)
      throws PlanStopped {
    Inputs inputs =
        last == null ? Inputs.NONE : step(last).handOver(last).without(Input.OF_ONE_STEP);
    inputs = result == null ? inputs : inputs.with(Input.WHEEL, result.wheel());
    for (Entry entry : last == null ? steps() : after(last, result != null)) {
      Planned planned = entry.planning().plan(inputs, facts, now);
      inputs = planned.inputs();
      if (planned.needsJob()) {
        return Optional.of(entry.launch(inputs, facts));
      }
    }
    return Optional.empty();
  }

  /** One step: how it is planned, how its job is run, and how large that job is. */
  record Entry(StepName name, Planning planning, Step step, Sizer sizer) {
    public Launch launch(Inputs inputs, Facts facts) throws PlanStopped {
      Sizer.Sized sized = sizer.size(inputs, facts);
      return new Launch(name, sized.inputs(), sized.request());
    }
  }

  /** Adds what a step needs to the inputs so far. */
  @FunctionalInterface
  interface Planning {
    Planned plan(Inputs inputs, Facts facts, Instant now) throws PlanStopped;
  }

  /** A step that needs no job passes its inputs straight on. */
  record Planned(Inputs inputs, boolean needsJob) {}

  /** A step to attempt, and what is settled for it. */
  record Launch(StepName step, Inputs inputs, JobStatus.Request request) {}
}
