package dev.trtllm.operator.slurmjob;

import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.attempt.LogName;
import dev.trtllm.operator.run.Input;
import dev.trtllm.operator.run.Inputs;
import dev.trtllm.operator.step.SbatchOptions;
import dev.trtllm.operator.step.StepContext;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/** Where a job's output goes: where its options say, or else into its attempt's directory. */
final class LogFiles {
  private static final String OUTPUT = "output";
  private static final String ERROR = "error";

  private LogFiles() {}

  /** Adds the user's own file names to the inputs, with all filled in that needs no job. */
  static Inputs choose(SbatchOptions options, String user, Inputs inputs) {
    Map<Character, String> known =
        Map.of(
            'x',
            options.get("job-name").orElse("").replace("%", "%%"),
            'u',
            user,
            'n',
            "0",
            't',
            "0",
            's',
            "batch");
    String base = inputs.get(Input.WORKING_DIR).replace("%", "%%");
    Function<String, Optional<String>> file =
        stream ->
            options
                .get(stream)
                .filter(name -> !name.isEmpty())
                .map(name -> WorkingDirectory.resolve(base, filled(name, known)));
    return inputs
        .with(Input.OUTPUT, file.apply(OUTPUT).orElse(null))
        .with(Input.ERROR, file.apply(ERROR).orElse(null));
  }

  /** To Slurm, one backslash makes the whole name literal. */
  private static String filled(String name, Map<Character, String> known) {
    return name.equals("none")
        ? "/dev/null"
        : name.contains("\\")
            ? name.replace("\\", "").replace("%", "%%")
            : LogName.fill(name, known);
  }

  /** Standard output, then standard error if it has a file of its own. */
  static List<String> of(JobStatus job) {
    String own = Tasks.of(job) == null ? StepContext.log(job) : job.directory() + "/slurm-%a.log";
    return Stream.concat(
            Stream.of(Input.OUTPUT.find(job).orElse(own)), Input.ERROR.find(job).stream())
        .map(name -> WorkingDirectory.resolve(job.directory(), name))
        .distinct()
        .toList();
  }

  static SbatchOptions applyTo(SbatchOptions options, JobStatus job) {
    List<String> logs = of(job);
    // A file with a fixed name is emptied by each new job, as with sbatch, unless it may restart.
    boolean append =
        options.has("requeue")
            || logs.stream()
                .allMatch(log -> log.startsWith(job.directory()) || log.matches(".*%\\d*[jJA].*"));
    return options
        .only(name -> !name.equals(ERROR))
        .with(OUTPUT, logs.get(0))
        .with(ERROR, logs.size() > 1 ? logs.get(1) : null)
        .over(SbatchOptions.NONE.with("open-mode", append ? "append" : null));
  }
}
