package dev.trtllm.operator.run;

import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.attempt.Indices;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/**
 * A typed key of {@code status.jobs[].inputs}. Every key is listed here. They are stored, so none
 * may be renamed.
 */
public record Input<T>(
    String key, Function<String, Optional<T>> parser, Function<T, String> printer) {
  // Attempts: how many came before this one, how many of those failed, and what they led to.
  static final Input<Integer> SEQUENCE = number("sequence");
  static final Input<Integer> RETRIES = number("retries");
  static final Input<Instant> NOT_BEFORE =
      new Input<>("notBefore", text -> Optional.of(Instant.parse(text)));
  public static final Input<String> AVOID_NODES = text("avoidNodes");

  // The size of the job: the sbatch options that the operator chose, and what bounds that choice.

  public static final Input<Integer> GPUS = number("gpus");
  public static final Input<String> SIZE = text("size");
  public static final Input<Integer> SIZE_CUTS = number("sizeCuts");
  public static final Input<Integer> MIN_MINUTES = number("minMinutes");
  public static final Input<Integer> MAX_MINUTES = number("maxMinutes");
  public static final Input<Integer> REACHED_PERCENT = number("reachedPercent");

  /** Set on a pending job that is being cancelled to make way for a smaller one: Slurm's reason. */
  static final Input<String> REFUSED_FOR = text("refusedFor");

  /** Set on a pending job that is being cancelled because it fits no node: Slurm's words. */
  static final Input<String> REJECTED_FOR = text("rejectedFor");

  /** Set on a job that is being cancelled to make way for one with newer settings: its reason. */
  static final Input<String> REPLACED_FOR = text("replacedFor");

  /** Those that say why the operator is cancelling a job, and hold for that job alone. */
  static final List<Input<?>> OF_ONE_JOB = List.of(REFUSED_FOR, REJECTED_FOR, REPLACED_FOR);

  /** Those that are about one step's attempts, and are not handed to the next step. */
  static final List<Input<?>> OF_ONE_STEP =
      List.of(
          NOT_BEFORE,
          AVOID_NODES,
          SIZE,
          SIZE_CUTS,
          MIN_MINUTES,
          MAX_MINUTES,
          REACHED_PERCENT,
          REFUSED_FOR,
          REJECTED_FOR,
          REPLACED_FOR);

  // The image: as named, and the file that it is imported to, whose stamp changes when it does.
  public static final Input<String> IMAGE = text("image");
  public static final Input<String> IMAGE_REASON = text("imageReason");
  public static final Input<String> IMAGE_FILE = text("imageFile");
  public static final Input<String> IMAGE_STAMP = text("imageStamp");
  public static final Input<String> IMAGE_TAG_RECORD = text("imageTagRecord");
  public static final Input<String> CPU_ARCHITECTURE = text("cpuArchitecture");

  // A build: its tree, the optional flags that the tree has, and what a retry changes.
  public static final Input<String> SOURCE = text("source");
  public static final Input<String> COMMIT = text("commit");
  public static final Input<String> PATCH_SHA256 = text("patchSha256");
  public static final Input<String> CHANGES = text("changes");
  public static final Input<String> FEATURES = text("features");
  public static final Input<Integer> COMPILE_JOBS = number("compileJobs");
  public static final Input<String> CLEAN = text("clean");

  // Prepare: the CPU that it is for, the directory that it archived, and the image that it saved.
  public static final Input<String> PREPARED_CPU = text("preparedCpu");
  public static final Input<String> PREPARED_SCRATCH = text("preparedScratch");
  public static final Input<String> DOCKER_IMAGE = text("dockerImage");

  // Reuse: the file in which identical builds record their wheel, and what it says.
  public static final Input<String> WHEEL_INDEX = text("wheelIndex");
  public static final Input<String> EARLIER_WHEEL = text("earlier.wheel");
  public static final Input<String> EARLIER_SHA256 = text("earlier.sha256");
  public static final Input<String> EARLIER_BUILD = text("earlier.builtBy");

  // Repack: the directory in which compiles with the same settings record their wheels, why none of
  // those will do, and whether the job is on the transfer nodes because the build's own could not
  // run it.
  public static final Input<String> DONORS = text("donors");
  public static final Input<String> COMPILE_REASON = text("compileReason");
  public static final Input<String> ON_TRANSFER_NODES = text("onTransferNodes");

  // A SlurmJob: what the build before it made, and its own names for its logs.
  public static final Input<String> WHEEL = text("wheel");
  public static final Input<String> BUILD_IMAGE = text("buildImage");
  public static final Input<String> OUTPUT = text("output");
  public static final Input<String> ERROR = text("error");

  // Install: what Prepare made of requirements.txt, and the directory with the installed wheel.
  public static final Input<String> PREPARED_REQUIREMENTS = text("preparedRequirements");
  public static final Input<String> INSTALLATION = text("installation");

  /** Where a SlurmJob starts, absolute or from its attempt's directory. Format 1 lacks it. */
  public static final Input<String> WORKING_DIR = text("workingDir");

  /** What the status says of a job beside its progress. */
  public static final Input<String> NOTE = text("note");

  // An array: this attempt's tasks, the attempts that they follow, and the tasks that do not run.
  public static final Input<Indices> INDICES = indices("indices");
  public static final Input<String> FOLLOWS = text("follows");
  public static final Input<Indices> LEFT_OUT = indices("leftOut");
  public static final Input<Indices> EARLIER_FAILED = indices("earlierFailed");
  public static final Input<Integer> EARLIER_SUCCEEDED = number("earlierSucceeded");

  /** This attempt's failed tasks, where they are too many for {@code failedIndices} to list. */
  public static final Input<Indices> FAILED = indices("failed");

  private Input(String key, Function<String, Optional<T>> parser) {
    this(key, parser, String::valueOf);
  }

  public Optional<T> find(JobStatus job) {
    return Inputs.of(job).find(this);
  }

  /** For an input that the step always has. */
  public T get(JobStatus job) {
    return Inputs.of(job).get(this);
  }

  private static Input<String> text(String key) {
    return new Input<>(key, Optional::of);
  }

  private static Input<Integer> number(String key) {
    return new Input<>(
        key,
        text ->
            Optional.of(text).filter(digits -> digits.matches("\\d{1,9}")).map(Integer::valueOf));
  }

  private static Input<Indices> indices(String key) {
    return new Input<>(key, StoredIndices::read, StoredIndices::write);
  }
}
