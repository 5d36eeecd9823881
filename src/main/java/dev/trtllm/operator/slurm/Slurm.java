package dev.trtllm.operator.slurm;

import java.io.IOException;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * A Slurm cluster. Any method throws when it could not ask, which is never the same as "absent".
 */
public interface Slurm {
  /** All jobs of our account that the controller remembers, finished ones included. */
  List<JobRow> queue() throws IOException;

  /** Accounting's records of these ids, oldest first. Ids get reused, so some may be others'. */
  List<JobRow> history(Collection<String> ids) throws IOException;

  /** What these jobs used, by id, for those whose steps accounting has seen end. */
  Map<String, JobUsage> usage(Collection<String> ids) throws IOException;

  /** Submits each script held, and gives an answer for each. */
  List<Submission> submitHeld(List<Batch> batches) throws IOException;

  /** What Slurm would say to the script if it were not held. Nothing is submitted. */
  Submission test(Batch batch) throws IOException;

  /**
   * Releases the jobs and then creates the files, in one remote step, so that our own crash cannot
   * come between the two. Gives Slurm's refusal, if it refused for any of them.
   */
  Optional<String> release(Collection<String> ids, Collection<String> records) throws IOException;

  /** False if Slurm refused for any of them, as for one that just started. */
  boolean hold(Collection<String> ids) throws IOException;

  /**
   * Asks for the jobs to end, and gives any complaint. Only the queue can show whether they did.
   */
  Optional<String> cancel(Collection<String> ids) throws IOException;

  /**
   * Changes one field of a job as {@code scontrol update} names it; gives Slurm's refusal, if any.
   */
  Optional<String> amend(String id, String field, String value) throws IOException;

  /** A script on shared storage, the directory to submit it from, and sbatch's options. */
  record Batch(String script, String workingDir, List<String> options) {
    /** The same job, submitted from its script's directory. The user's may hang by now. */
    public Batch fromScriptDirectory() {
      return new Batch(
          script,
          script.substring(0, script.lastIndexOf('/')),
          Stream.concat(Stream.of("--chdir=" + workingDir), options.stream()).toList());
    }

    /** The same job with as little CPU, memory and time as is likely to be allowed. */
    public Batch smallest() {
      Stream<String> others =
          options.stream()
              .filter(word -> !word.matches("--(cpus-per-\\w+|mem(-per-\\w+)?|time)=.*"));
      return new Batch(
          script,
          workingDir,
          Stream.concat(others, Stream.of("--cpus-per-task=1", "--time=10")).toList());
    }
  }
}
