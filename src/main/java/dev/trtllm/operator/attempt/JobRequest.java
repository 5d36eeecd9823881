package dev.trtllm.operator.attempt;

import dev.trtllm.operator.text.Script;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * All that a submission needs.
 *
 * @param options sbatch's command-line options
 * @param files by name, written into the attempt's directory; the job runs {@link #ENTRY}
 * @param secrets environment variables, kept in a private file only while the job lives
 * @param workingDir where sbatch runs, or null for the attempt's directory
 */
public record JobRequest(
    List<String> options,
    Map<String, String> files,
    Map<String, String> secrets,
    @Nullable String workingDir) {
  public static final String ENTRY = "step.sh";

  /** Names and values, each ended by NUL. */
  public static final String SECRETS = "secrets";

  /** Defines {@code trtllm_supervise}, for scripts that must outlive the command that they run. */
  public static final Script SUPERVISE = Script.load(JobRequest.class, "supervise.sh");

  /** The working directory, unless it is in the attempt's, and so is made along with that. */
  public Optional<String> usersWorkingDir(String attemptDirectory) {
    return Optional.ofNullable(workingDir).filter(path -> !path.startsWith(attemptDirectory + "/"));
  }

  /** Jobs that agree on this are under the same submit limits. */
  public String limitGroup() {
    return options.stream()
        .filter(option -> option.matches("--(partition|account|qos|array)=.*"))
        .collect(Collectors.joining(" "));
  }

  /** The tasks that Slurm is asked for; empty for a single job. */
  public Optional<Indices> tasks() {
    return options.stream()
        .filter(option -> option.startsWith("--array="))
        .findFirst()
        .flatMap(option -> Indices.parse(option.substring("--array=".length())));
  }

  @Override
  public String toString() {
    return "JobRequest" + options;
  }
}
