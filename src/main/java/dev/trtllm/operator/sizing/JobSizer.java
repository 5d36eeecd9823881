package dev.trtllm.operator.sizing;

import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.run.Facts;
import dev.trtllm.operator.run.Input;
import dev.trtllm.operator.run.Inputs;
import dev.trtllm.operator.run.PlanStopped;
import dev.trtllm.operator.run.Sizer;
import dev.trtllm.operator.run.TimeLimit;
import dev.trtllm.operator.step.ImportStep;
import dev.trtllm.operator.step.SbatchOptions;
import dev.trtllm.operator.step.StepContext;
import dev.trtllm.operator.step.StoredSize;
import java.time.Duration;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Sizes one of the operator's own jobs.
 *
 * @param workers how many the user wants to run at once, if they have said
 */
public record JobSizer(Workload work, Options options, @Nullable Integer workers) implements Sizer {
  /** Refusals that have nothing to do with size, or that left a job on another cluster. */
  private static final Pattern OTHER =
      Pattern.compile(
          "(?i)invalid (partition|account|qos|feature|generic resource|node name|wckey)|no"
              + " partition specified|option|dependency|reservation|working directory|gres|site"
              + " sent job");

  private static final Pattern TIME =
      Pattern.compile("MaxWall|PartitionTimeLimit|Requested time limit");

  /** The options that the user has set for the job. */
  @FunctionalInterface
  public interface Options {
    /** {@code gpus} is the count for a GPU type that was given without one. */
    SbatchOptions with(int gpus) throws PlanStopped;
  }

  /** For a job on the transfer nodes, which shares some options with the run's main job. */
  public static JobSizer transfer(Workload work, StepContext context, ImportStep.MainOptions main) {
    return new JobSizer(work, gpus -> context.transferOptions("transfer", main.get()), null);
  }

  /** The size of a user's own job, in which the operator has no say. */
  public static Sized asGiven(SbatchOptions options, Inputs inputs, Facts facts) {
    SbatchOptions all = options.over(GivenSize.ofLogin(facts.cluster().offers()));
    return new Sized(inputs.with(Input.GPUS, all.gpus()), GivenSize.describe(all, null, null));
  }

  @Override
  public Sized size(Inputs inputs, Facts facts) throws PlanStopped {
    Sizing.Choice choice =
        new Sizing(work, workers, inputs).choose(options, facts.cluster().offers());
    return new Sized(
        StoredSize.store(choice.chosen(), inputs).with(Input.GPUS, choice.all().gpus()),
        choice.request());
  }

  /** The first change that gives another size. That may be none, as the partition can be edited. */
  @Override
  public Optional<Inputs> afterRefusal(JobStatus job, String words, Facts facts) {
    Inputs inputs = Inputs.of(job);
    if (!inputs.has(Input.SIZE) || OTHER.matcher(words).find()) {
      return Optional.empty();
    }
    if (TIME.matcher(words).find()) {
      return timeWeChose(job)
          .filter(time -> time.compareTo(work.safeTime()) > 0)
          .map(any -> inputs.with(Input.MAX_MINUTES, (int) work.safeTime().toMinutes()))
          .or(() -> timeWeChose(job).map(any -> inputs).filter(same -> differs(same, facts)));
    }
    return IntStream.rangeClosed(inputs.find(Input.SIZE_CUTS).orElse(0), Sizing.MOST_CUTS)
        .mapToObj(cuts -> inputs.with(Input.SIZE_CUTS, cuts == 0 ? null : cuts))
        .filter(smaller -> differs(smaller, facts))
        .findFirst();
  }

  /** The job's time limit, unless the user has set one, at first or by an edit. */
  public Optional<Duration> timeWeChose(JobStatus job) {
    try {
      return options.with(1).has("time")
          ? Optional.empty()
          : StoredSize.of(Inputs.of(job))
              .flatMap(chosen -> chosen.get("time"))
              .flatMap(TimeLimit::parse);
    } catch (PlanStopped invalid) {
      return Optional.empty();
    }
  }

  private boolean differs(Inputs inputs, Facts facts) {
    try {
      return !size(inputs, facts).inputs().get(Input.SIZE).equals(inputs.get(Input.SIZE));
    } catch (PlanStopped invalid) {
      return false;
    }
  }
}
