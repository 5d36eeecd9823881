package dev.trtllm.operator.step;

import dev.trtllm.operator.attempt.JobRequest;
import dev.trtllm.operator.e2e.Program;
import dev.trtllm.operator.remote.RemoteWorkDir;
import dev.trtllm.operator.run.Scenario;
import dev.trtllm.operator.text.KeyValues;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Runs a run's real scripts in a temporary directory, with real git and a repository there. Slurm,
 * the container runtimes, curl and Python are stand-ins, so nothing leaves the machine.
 */
record StandInNode(Path root) implements AutoCloseable {
  private static final String IMAGE = "printf %200s >\"${@: -2:1}\"";
  private static final Map<String, String> STAND_INS =
      Map.of(
          "srun", "while [[ $1 == --* ]]; do shift; done; exec \"$@\"",
          "scontrol", "exit 1",
          "squeue", "exit 1",
          "curl", "printf 200",
          "enroot", "[[ $1 != import ]] || " + IMAGE,
          "apptainer", "case $1 in pull) " + IMAGE + ";; exec) exec \"${@: -2}\";; esac",
          "docker", "[[ $1 != run ]] || exec bash \"${@: -1}\"",
          "python3",
              "case $1$2 in scripts/*) . ROOT/bin/program;; *verify_wheel.py) printf"
                  + " 'wheel=%s/a.whl\\nsha256=%064d' \"$3\";; esac",
          "program",
              "/bin/cat /proc/$$/environ >ROOT/environ; printf '%s\\0' \"$@\" >ROOT/arguments");

  static StandInNode create() throws IOException {
    Path root = Files.createTempDirectory("node").toRealPath();
    for (String directory : List.of("bin", "w", "work", "repository/scripts")) {
      Files.createDirectories(root.resolve(directory));
    }
    for (Map.Entry<String, String> standIn : STAND_INS.entrySet()) {
      Path file = root.resolve("bin/" + standIn.getKey());
      Files.writeString(
          file, "#!/bin/bash\n" + standIn.getValue().replace("ROOT", root.toString()));
      file.toFile().setExecutable(true);
    }
    Files.createFile(root.resolve("repository/scripts/build_wheel.py"));
    Program.output(
        "env",
        "-i",
        "-C",
        root + "/repository",
        "/bin/bash",
        "-c",
        "git init -q && git add . && git -c user.name=a -c user.email=a@example.org commit -qm a");
    return new StandInNode(root);
  }

  /** Runs one step after another, until the run ends. Gives what they printed. */
  String finish(Scenario run) throws IOException {
    StringBuilder log = new StringBuilder();
    while (run.decision().desired() != null) {
      Path directory = Path.of(run.lastJob().directory());
      Program job = start(directory, run.request());
      log.append(job.output());
      run.ends(
          job.status() == 0 ? "COMPLETED" : "FAILED",
          KeyValues.parse(Files.readString(directory.resolve("outputs"))),
          job.output());
    }
    return log.toString();
  }

  /** The variables or the arguments that the user's program was last started with. */
  List<String> given(String what) throws IOException {
    List<String> words = List.of(Files.readString(root.resolve(what)).split("\0", -1));
    return words.subList(0, words.size() - 1);
  }

  private Program start(Path directory, JobRequest request) throws IOException {
    Files.createDirectories(directory.resolve("starts"));
    Files.writeString(directory.resolve("outputs"), "");
    for (Map.Entry<String, String> file : request.files().entrySet()) {
      Files.writeString(directory.resolve(file.getKey()), file.getValue());
    }
    Files.writeString(
        directory.resolve(JobRequest.SECRETS),
        request.secrets().entrySet().stream()
            .map(secret -> secret.getKey() + "\0" + secret.getValue() + "\0")
            .collect(Collectors.joining()));
    Files.writeString(
        directory.resolve("job.sh"),
        new RemoteWorkDir(null, root + "/w", root + "/w").batchScript(directory.toString()));
    List<String> command = new ArrayList<>(List.of("env", "-i", "-C", root + "/work"));
    Stream.of("HOME", "TMPDIR").forEach(name -> command.add(name + "=" + root));
    command.addAll(
        List.of(
            "PATH=" + root + "/bin:/usr/bin:/bin",
            "SLURM_JOB_ID=7",
            "SLURM_CLUSTER_NAME=site",
            "SLURM_JOB_NUM_NODES=2",
            "SLURM_NODEID=0",
            "SLURMD_NODENAME=node1",
            "MASTER_ADDR=node1",
            "bash",
            directory + "/job.sh"));
    return Program.run(command.toArray(String[]::new));
  }

  @Override
  public void close() {
    Program.output("rm", "-rf", "--", root.toString());
  }
}
