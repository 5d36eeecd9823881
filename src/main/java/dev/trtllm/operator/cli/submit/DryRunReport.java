package dev.trtllm.operator.cli.submit;

import static java.util.Objects.requireNonNullElse;

import dev.trtllm.operator.api.After;
import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.Run;
import dev.trtllm.operator.api.SlurmClusterStatus;
import dev.trtllm.operator.attempt.JobRequest;
import dev.trtllm.operator.cli.core.RunRef;
import dev.trtllm.operator.cli.core.Terminal;
import dev.trtllm.operator.cli.core.TextFormat;
import dev.trtllm.operator.remote.RemoteWorkDir;
import dev.trtllm.operator.remote.WorkDir;
import dev.trtllm.operator.run.Facts;
import dev.trtllm.operator.slurm.Slurm;
import dev.trtllm.operator.slurm.SlurmCommands;
import dev.trtllm.operator.ssh.Reply;
import dev.trtllm.operator.text.Printable;
import java.io.IOException;
import java.util.List;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Prints what a {@link DryRun} has found. */
record DryRunReport(Terminal terminal, Run<?> run, Facts facts) {
  private static final Pattern ESTIMATE =
      Pattern.compile("Job \\d+ to start at (.+?)(?: a)? (using .*)");

  private static final String PARTITION = "--partition=";

  /** One job, and what {@code sbatch --test-only} said of it. */
  record Trial(JobStatus job, JobStatus.Request size, JobRequest request, Reply reply) {}

  void files(Trial first, RemoteWorkDir workDir) throws IOException {
    print(
        "\n# The files of step %s. A real run gets another id than %s."
            .formatted(first.job().step(), facts.run().id()));
    String directory = first.job().directory();
    file(directory + WorkDir.SCRIPT, workDir.batchScript(directory));
    new TreeMap<>(first.request().files())
        .forEach((name, text) -> file(directory + "/" + name, text));
    if (!first.request().secrets().isEmpty()) {
      print(
          "\n# From Secrets, values not shown: "
              + String.join(", ", first.request().secrets().keySet()));
    }
  }

  void withoutFiles() {
    print("\n# Its files depend on the build's image, so they are not shown.");
  }

  void summarize(List<Trial> trials) {
    comment("%s would run on SlurmCluster %s.".formatted(RunRef.of(run), run.getSpec().cluster()));
    if (facts.cluster().offers().partitions().isEmpty()) {
      comment(
          "The operator has not listed its partitions yet, so a real run may get another size.");
    }
    for (After after : run.getSpec().after()) {
      if (facts
          .runs()
          .apply(after.parent())
          .filter(parent -> parent.status().hasFinished())
          .isEmpty()) {
        comment("It would wait for " + after.parent() + ", whose results are missing below.");
      }
    }
    for (Trial trial : trials) {
      print("#");
      comment(
          "In %s, step %s would ask for %s"
              .formatted(partition(trial), trial.job().step(), TextFormat.request(trial.size())));
      comment(verdict(trial.reply()));
    }
  }

  private String partition(Trial trial) {
    return trial.request().options().stream()
        .filter(option -> option.startsWith(PARTITION))
        .map(option -> option.substring(PARTITION.length()))
        .findFirst()
        .or(() -> facts.cluster().offers().partition(null).map(SlurmClusterStatus.Partition::name))
        .map(name -> "partition " + name)
        .orElse("the default partition");
  }

  private static String verdict(Reply reply) {
    if (!reply.ok()) {
      return "Slurm refuses it: " + reply.complaint().replace("sbatch: error: ", "");
    }
    Matcher estimate = ESTIMATE.matcher(reply.stderr() + reply.stdout());
    return estimate.find()
        ? "Slurm accepts it. Estimated start, by the cluster's clock: %s, %s"
            .formatted(estimate.group(1), estimate.group(2))
        : "Slurm accepts it, and gives no estimate.";
  }

  void sbatch(Trial trial) {
    JobStatus job = trial.job();
    String directory = requireNonNullElse(trial.request().workingDir(), job.directory());
    print("\n# Step " + job.step() + " is submitted from " + directory + ":");
    print(
        TextFormat.commandLine(
            SlurmCommands.sbatch(
                new Slurm.Batch(
                    job.directory() + WorkDir.SCRIPT, directory, trial.request().options()))));
  }

  private void comment(String text) {
    TextFormat.wrap(text, terminal.size(Terminal.Channel.OUT).columns() - 2)
        .forEach(line -> print("# " + line));
  }

  private void file(String path, String text) {
    print("\n# ==> " + path + " <==");
    print(text.endsWith("\n") ? text.substring(0, text.length() - 1) : text);
  }

  private void print(String text) {
    terminal.print(terminal.isTerminal(Terminal.Channel.OUT) ? Printable.of(text) : text);
  }
}
