package dev.trtllm.operator.slurm;

import static java.util.Objects.requireNonNullElse;

import dev.trtllm.operator.ssh.Reply;
import dev.trtllm.operator.text.Printable;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * What came of one sbatch.
 *
 * @param text the job id if accepted, else Slurm's words
 */
public record Submission(Verdict verdict, String text) {
  /** Only {@link #UNKNOWN} leaves open whether a job exists. */
  public enum Verdict {
    ACCEPTED,
    /** Not now: a submit limit, a full queue, a controller that is away. */
    DEFERRED,
    /** For good, as Slurm's own words show. */
    REJECTED,
    /** In words that do not show whether it is for good, such as those of a site's plugin. */
    REFUSED,
    UNKNOWN
  }

  private static final Pattern ID =
      Pattern.compile(
          "(\\d{1,10})(?:;([\\w.-]+))?|Submitted batch job (\\d{1,10})(?: on cluster ([\\w.-]+))?");
  private static final Pattern LATER =
      anyOf(
          "(connect failure)",
          "Resource temporarily unavailable",
          "MaxJobCount limit reached",
          "Unable to create job record",
          "System submissions disabled",
          "standby mode",
          "Rate limit exceeded",
          "I/O error writing script",
          "Required partition not available",
          "MaxSubmitJob",
          "GrpSubmitJobsLimit");
  private static final Pattern NEVER =
      Pattern.compile(
          "Invalid (?!authentication)|No partition specified or|Job violates accounting|"
              + "Requested (node|partition) configuration|Requested (reservation|time limit) is"
              + " invalid|More processors requested|Node count specification|Memory required by"
              + " task|Time limit specification|Access/permission denied|Access denied|not"
              + " permitted to use|Job dependency problem|parameter too long");
  private static final String FAILED = "Batch job submission failed: ";
  private static final String TEST_FAILED = "allocation failure: ";

  /** The errors that a site's plugin returns after words of its own, whatever it objects to. */
  private static final Pattern OF_ANY_PLUGIN =
      Pattern.compile("Unspecified error|Access/permission denied|Job violates");

  private static final Pattern LASTING_LIMIT =
      Pattern.compile("(QOS|Assoc)(Max\\w*Per(Job|Node)|Min|Grp(?!Submit)|Max\\w*PerUser)\\w*");

  /** A site that keeps slurm.conf on the controller says this while that is away. */
  private static final String NO_CONFIGURATION = "Could not establish a configuration source";

  private static final Pattern BAD_OPTION =
      Pattern.compile(
          "sbatch: (unrecognized option|invalid option|option '|error: Invalid"
              + " (--|numeric|directive|generic resource))|cannot enter the working directory");
  private static final Pattern NETWORK =
      Pattern.compile("(?i)timed out|timeout|connection|socket|broken pipe|zero bytes");

  /**
   * The status of coreutils' timeout, and the first of those that mean "did not run to its end".
   */
  private static final int TIMED_OUT = 124;

  /** How sbatch exits on a stray word in a directive. */
  private static final int BAD_DIRECTIVE = 255;

  /** Reads sbatch's reply. An id on stdout is success, whatever stderr says. */
  static Submission of(Reply reply, String cluster) {
    List<Matcher> ids =
        reply
            .stdout()
            .lines()
            .map(line -> ID.matcher(Printable.of(line).strip()))
            .filter(Matcher::matches)
            .toList();
    Set<String> distinct = ids.stream().map(id -> either(id, 1, 3)).collect(Collectors.toSet());
    // A wrapper can lose the exit status, and can print a number of its own.
    boolean failed = said(reply).contains(FAILED);
    // Among several numbers, or after a failure, the queue has to say which job is ours.
    if (distinct.size() == 1 && reply.ok() && !failed) {
      String id = distinct.iterator().next();
      String target = either(ids.get(0), 2, 4);
      return target.isEmpty() || target.equalsIgnoreCase(cluster)
          ? new Submission(Verdict.ACCEPTED, id)
          : new Submission(
              Verdict.REJECTED,
              "the site sent job %s to the cluster %s, where it stays held and cannot be followed. Remove it with `scancel -M %s %s`, and use a login node of %s"
                  .formatted(id, target, target, id, target));
    }
    if (reply.status() == TIMED_OUT) {
      return new Submission(Verdict.UNKNOWN, "sbatch did not answer in time");
    }
    boolean refusedForGood = failed && !reply.ok() && failure(reply) == Verdict.REJECTED;
    if (ids.isEmpty() ? reply.ok() && !failed : !refusedForGood) {
      return new Submission(Verdict.UNKNOWN, "sbatch gave no clear job id: " + reply.complaint());
    }
    String words = reply.complaint().replace("sbatch: error: ", "").replace(FAILED, "");
    return new Submission(failure(reply), words);
  }

  /** Reads the reply of {@code sbatch --test-only}, which has no job id. */
  static Submission ofTest(Reply reply) {
    if (reply.ok() && !said(reply).contains(FAILED)) {
      return new Submission(Verdict.ACCEPTED, "");
    }
    return new Submission(
        failure(reply), reply.complaint().replace("sbatch: error: ", "").replace(TEST_FAILED, ""));
  }

  private static Verdict failure(Reply reply) {
    String said = said(reply);
    int failed = said.lastIndexOf(FAILED);
    if (failed < 0) {
      if (said.contains(NO_CONFIGURATION)) {
        return Verdict.DEFERRED;
      }
      if (BAD_OPTION.matcher(said).find()) {
        return Verdict.REJECTED;
      }
      // sbatch, or a site's wrapper, refused before anything was sent; unless it was cut short.
      boolean cutShort = reply.status() >= TIMED_OUT && reply.status() != BAD_DIRECTIVE;
      return cutShort || said.isBlank() || NETWORK.matcher(said).find()
          ? Verdict.UNKNOWN
          : Verdict.REFUSED;
    }
    String cause = said.substring(failed + FAILED.length()).lines().findFirst().orElse("");
    String before = said.substring(0, failed).replaceFirst("sbatch: error: \\z", "");
    // One text covers limits that lift and limits that never do. The line before it says which.
    if (LATER.matcher(cause.startsWith("Job violates") ? before : cause).find()) {
      return Verdict.DEFERRED;
    }
    boolean explained = before.contains("sbatch: error:");
    boolean ofSite =
        cause.startsWith("Job violates")
            ? !LASTING_LIMIT.matcher(before).find()
            : explained && OF_ANY_PLUGIN.matcher(cause).find();
    if (ofSite) {
      return Verdict.REFUSED;
    }
    return NEVER.matcher(cause).find() ? Verdict.REJECTED : Verdict.UNKNOWN;
  }

  private static String said(Reply reply) {
    return (reply.stdout() + "\n" + reply.stderr()).replace(TEST_FAILED, FAILED);
  }

  private static String either(Matcher matcher, int first, int second) {
    return requireNonNullElse(matcher.group(first), requireNonNullElse(matcher.group(second), ""));
  }

  private static Pattern anyOf(String... texts) {
    return Pattern.compile(Stream.of(texts).map(Pattern::quote).collect(Collectors.joining("|")));
  }
}
