package dev.trtllm.operator.remote;

import dev.trtllm.operator.attempt.DesiredAttempt;
import dev.trtllm.operator.attempt.FileCheck;
import dev.trtllm.operator.text.Sha256;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The attempts' directories on shared storage. A method costs a few round trips at most, however
 * long its list. An {@link Answer} is about one run's files, and an exception about the whole
 * cluster.
 */
public interface WorkDir {
  /** The batch script in an attempt's directory. Its path is the job's identity in Slurm. */
  String SCRIPT = "/job.sh";

  /** Exists while the job is not held by us. */
  String RELEASED = "/released";

  /** Whether a directory could be one of our attempts. */
  boolean contains(String directory);

  /** Never late, and never older than the call. */
  List<Answer<SubmitRecord>> read(List<String> directories) throws IOException;

  /** The values in each attempt's secrets file. */
  List<Answer<List<String>>> secrets(List<String> directories) throws IOException;

  /** Whether each directory can be entered. */
  List<Answer<Boolean>> enter(List<String> directories) throws IOException;

  /** Writes each attempt's files unless they are there. Gives the error, if any, for each. */
  List<Optional<String>> prepare(List<DesiredAttempt> requested) throws IOException;

  /** Offers each receipt, and gives the one that stands. */
  List<Claim> claim(List<Offer> offers) throws IOException;

  /** Creates or removes the record of a release. */
  void recordRelease(List<String> directories, boolean released) throws IOException;

  List<Answer<ExitRecords>> exitRecords(List<String> directories) throws IOException;

  /** A log that does not exist is empty. */
  List<Answer<Optional<Chunk>>> readLogs(List<Span> spans) throws IOException;

  /**
   * Takes the markers that jobs have dropped since the last call, as {@link #marker} names them.
   */
  Set<String> takeMarkers() throws IOException;

  /** Says of each file whether it is gone. */
  List<Answer<Boolean>> remove(List<String> files) throws IOException;

  /** Says of each group, which must not be empty, whether all of it was made. */
  List<Answer<Boolean>> makeDirectories(List<List<String>> groups) throws IOException;

  List<Answer<FileCheck.Findings>> fileCheck(List<FileCheck> fileChecks) throws IOException;

  /** The name of the marker that a job drops at {@code start} or {@code end}. */
  static String marker(String directory, String event) {
    return Sha256.prefix(directory, 16) + "." + event;
  }

  /**
   * How far the submission of an attempt got.
   *
   * @param prepared whether the script exists, so that sbatch may have been run on it
   * @param secretsRemoved whether the job had secrets, and their file is gone
   */
  record SubmitRecord(
      @Nullable Receipt receipt,
      boolean prepared,
      boolean released,
      boolean hasSecrets,
      boolean secretsRemoved) {}

  /** A receipt for the attempt in this directory. */
  record Offer(String directory, Receipt receipt) {}

  /**
   * The receipt that stands and whether its job has been released, or else the error that kept any
   * from being written.
   */
  record Claim(@Nullable Receipt winner, boolean released, String error) {}

  /** What a job wrote of itself: the latest start of each task, by index, and its outputs. */
  record ExitRecords(Map<Integer, Start> starts, Map<String, String> outputs) {}

  /**
   * One start of one task.
   *
   * @param exitCode null unless it reached its end
   * @param terminated whether Slurm told it to stop, in which case its exit code proves nothing
   */
  record Start(int restart, @Nullable Integer exitCode, boolean terminated) {}

  /** Part of a file. */
  record Span(String file, long offset, int length) {}

  /** Bytes of a file, one to a char, and the size of the whole. */
  record Chunk(String bytes, long fileSize) {}
}
