package dev.trtllm.operator.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.text.Script;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * One script that runs twice from the same login environment: under plain sbatch, and as a
 * SlurmJob.
 */
record SbatchTwins(Path plainDirectory, Program plainAnswer, Path directory, RunHandle job) {
  private static final Path STAND_INS = Workspace.empty().root();

  /** What a profile might do. Both twins must inherit it. */
  private static final String SETUP =
      "export SBATCH_TIMELIMIT=7 MINIATURE_NO_CUDA=1 MINIATURE_LIGHT=1 PATH=%s:$PATH; umask 027; ulimit -Sn 999; greet() { echo hello; }; export -f greet"
          .formatted(STAND_INS);

  static final String CLUSTER = cluster();

  /** The fields of Slurm's record that no two jobs share, and those that are compared apart. */
  private static final Pattern OWN_FIELDS =
      Pattern.compile(
          " ?\\b(JobId|ArrayJobId|Priority|RunTime|(Submit|Eligible|Accrue|Start|End)Time|LastSchedEval|Scheduler|SchedNodeList|AllocNode:Sid)=\\S*|"
              + " Command=.*(?= WorkDir=)");

  /** What a twin left: Slurm's record of each task, and the text of each file by its name. */
  record Result(List<String> records, Map<String, String> files) {
    String text() {
      return String.join("\n", records) + "\n" + files;
    }
  }

  static SbatchTwins start(String script) {
    Path root = Workspace.empty().root();
    Path plain = Sandbox.write(root.resolve("plain/job.sbatch"), script).getParent();
    Path ours = Sandbox.write(root.resolve("ours/job.sbatch"), script).getParent();
    RunHandle job =
        Tenant.shared()
            .job(
                "{clusterName: %s, workingDir: %2$s, scriptPath: %2$s/job.sbatch, args: [a b, $HOME]}"
                    .formatted(CLUSTER, ours));
    return new SbatchTwins(
        plain,
        inLoginShell("cd " + plain + " && sbatch --parsable job.sbatch 'a b' '$HOME'"),
        ours,
        job);
  }

  String plainId() {
    assertThat(plainAnswer.status()).as(plainAnswer.output()).isZero();
    return plainAnswer.output().strip().replaceFirst("(?s).*\n", "").replaceFirst(";.*", "");
  }

  Result plain() {
    return result(plainId(), plainDirectory);
  }

  Result ours() {
    return result(job.until("finished", RunStatus::hasFinished).jobId(), directory);
  }

  private static Result result(String id, Path directory) {
    String records =
        Sandbox.eventually("the end of job " + id)
            .until(
                () -> Program.output("scontrol", "--oneliner", "show", "job", id),
                shown -> !shown.matches("(?s).*JobState=(PENDING|RUNNING|COMPLETING).*"));
    UnaryOperator<String> neutral =
        text ->
            text.replace(directory.toString(), "DIRECTORY")
                .replaceAll("(?i)(job[ _]?(id=)?)0*" + id + "\\b", "$1ID")
                .replaceAll("JOB \\w+ (ON \\S+ CANCELLED) AT \\S+", "JOB ID $1");
    Map<String, String> files = new TreeMap<>();
    try (Stream<Path> all = Files.walk(directory)) {
      all.filter(file -> Files.isRegularFile(file) && !file.endsWith("job.sbatch"))
          .forEach(
              file ->
                  files.put(
                      neutral.apply(directory.relativize(file).toString()),
                      neutral.apply(Sandbox.read(file))));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return new Result(
        records
            .lines()
            .map(line -> neutral.apply(OWN_FIELDS.matcher(line).replaceAll("")))
            .sorted()
            .toList(),
        files);
  }

  private static Program inLoginShell(String command) {
    return Program.run(
        "ssh",
        "-F",
        "none",
        "-i",
        Sandbox.variable("SANDBOX_SSH_KEY"),
        "-o",
        "UserKnownHostsFile=" + Sandbox.variable("SANDBOX_KNOWN_HOSTS"),
        "-p",
        Sandbox.variable("SANDBOX_SSH_PORT"),
        Sandbox.USER + "@127.0.0.1",
        "exec bash -lc " + Script.quote(SETUP + "; " + command));
  }

  private static String cluster() {
    Path sbatch =
        Sandbox.write(
            STAND_INS.resolve("sbatch"),
            Script.load(SbatchTwins.class, "sbatch").text().replaceFirst("\\A", "#!/bin/bash\n"));
    assertThat(sbatch.toFile().setExecutable(true)).isTrue();
    String name = Sandbox.unique("twins");
    Tenant.shared().cluster(name, "setup: " + Yaml.json(SETUP));
    return name;
  }
}
