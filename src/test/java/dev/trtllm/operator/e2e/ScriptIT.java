package dev.trtllm.operator.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.api.SlurmClusterStatus;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A script that works with sbatch works here unchanged. */
class ScriptIT {
  private final Tenant tenant = Tenant.shared();
  private final Workspace space = Workspace.empty();

  @Test
  void aScriptGetsFromTheOperatorWhatItGetsFromSbatch() {
    Path directory = space.root().resolve("my project");
    Path script =
        Sandbox.write(
            directory.resolve("job.sbatch"),
            """
            #!/usr/bin/env python3
            # A comment, then a blank line.

            #SBATCH -t 60   # an hour
            #SBATCH -c2 --mem-per-cpu 1G --part=urgent
            #SBATCH --comment="two words # no comment" -J 'my job'
            #SBATCH --gres=gpu:a100_3g.20gb:1
            #SBATCH --output=%x.%u.%6j.out
            #SBATCH -e err-%N-%j.txt
             #SBATCH --qos=indented-lines-do-not-count
            import os, subprocess, sys
            #SBATCH --partition=after-the-first-command
            print(sys.argv[1:], os.getcwd(), os.environ["SLURM_SUBMIT_DIR"])
            print(subprocess.getoutput("squeue -h -j $SLURM_JOB_ID -o '%j|%P|%l|%c|%m|%k|%b|%q'"))
            print("to stderr", file=sys.stderr)
            """);
    String id =
        Program.output(
            "env",
            "--chdir=" + directory,
            "sbatch",
            "--parsable",
            "--wait",
            script.toString(),
            "a b",
            "$HOME");
    String expected =
        Sandbox.read(
            directory.resolve("my job.%s.%06d.out".formatted(Sandbox.USER, Integer.parseInt(id))));
    assertThat(expected).contains("my job|urgent|1:00:00|2|1G|two words # no comment");

    RunHandle job =
        tenant.job(
            "{scriptPath: '%s', workingDir: '%s', args: [a b, $HOME]}"
                .formatted(script, directory));

    JobStatus ran = job.awaitSuccess().jobs().get(0);
    assertThat(job.log()).isEqualTo(expected);
    assertThat(Path.of(ran.errorLogPath()))
        .hasFileName("err-node2-" + ran.id() + ".txt")
        .hasContent("to stderr");
  }

  @Test
  void theResourceWinsOverTheScriptWhichWinsOverTheCluster() {
    String cluster = Sandbox.unique("layers");
    tenant.cluster(
        cluster,
        "defaults: {slurm: {partition: urgent, timeLimit: 3h, memory: 9G, gpusPerNode: 2, jobName:"
            + " cluster}}");
    String script =
"""
#!/bin/sh
#SBATCH --time=20 --mem-per-cpu=2G --gpus-per-node=3 -J script
squeue -h -j $SLURM_JOB_ID -o '%j %P %l %m %b'
""";

    RunHandle job =
        tenant.job(
            "clusterName: " + cluster,
            "script: " + Yaml.json(script),
            "slurm: {jobName: resource, gres: 'shard:4'}");

    job.awaitSuccess();
    assertThat(job.log()).matches("resource urgent 20:00 2G gres.shard:4\n");
  }

  @Test
  void windowsLineEndsAreMendedAndLogDirectoriesAreMade() {
    String script = "\ufeff#!/bin/bash\r\n#SBATCH --output=logs/%x/%j/out.txt\r\necho hello\r\n";

    RunHandle job =
        tenant.job(
            "script: " + Yaml.json(script).replace("\ufeff", "\\uFEFF"),
            "workingDir: " + space.root());

    RunStatus status = job.awaitSuccess();
    assertThat(status.logPath())
        .isEqualTo(space.root() + "/logs/" + job.name() + "/" + status.jobId() + "/out.txt");
    assertThat(job.log()).isEqualTo("hello\n");
  }

  @Test
  void aScriptReadsItsInputFile() {
    Sandbox.write(space.root().resolve("lines"), "one\ntwo\n");

    RunHandle job =
        tenant.job(
            "script: " + Yaml.json("#SBATCH --input=lines\nwc -l"), "workingDir: " + space.root());

    job.awaitSuccess();
    assertThat(job.log()).isEqualTo("2\n");
  }

  @Test
  void eachTaskOfACommandGetsItsCpus() {
    RunHandle job =
        tenant.job(
            "{command: [bash, -c, 'scontrol show step $SLURM_JOB_ID.$SLURM_STEP_ID'], slurm:"
                + " {cpusPerTask: 4}}");

    job.awaitSuccess();
    assertThat(job.log()).contains(" CPUs=4 ");
  }

  @Test
  void theUsersOwnMeetingPlaceReachesTorchrun() {
    RunHandle job =
        tenant.job(
            "{command: [printenv, PET_MASTER_PORT], slurm: {nodes: 2}, env: [{name: MASTER_PORT,"
                + " value: '1234'}]}");

    job.awaitSuccess();
    assertThat(job.log()).isEqualTo("1234\n1234\n");
  }

  @Test
  void aSignalForTheScriptReachesItAndItRunsOn() {
    RunHandle job =
        tenant.job(
            "script: "
                + Yaml.json(
"""
#!/bin/bash
trap 'echo warned; done=1' USR1
echo ready
until [[ $done ]]; do sleep 0.1; done
echo saved
"""));
    String id = job.until("ready", status -> job.log().contains("ready")).jobId();

    Program.output("scancel", "--batch", "--signal=USR1", id);

    job.awaitSuccess();
    assertThat(job.log()).isEqualTo("ready\nwarned\nsaved\n");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
          script: exit 3                                                        | NonZeroExit     | 3   | exited with code 3
          script: kill -SEGV $$                                                 | NonZeroExit     | 139 | ended by signal 11
          script: trian.py                                                      | CommandNotFound | 127 | trian.py: command not found
          command: [python3, -c, import torch_like]                             | ModuleNotFound  | 1   | No module named 'torch_like'
          script: 'echo x > /dev/full'                                          | DiskFull        | 1   | No space left on device
          script: 'echo "torch.OutOfMemoryError: CUDA out of memory." >&2; false' | GpuOutOfMemory  | 1   | slurm.gpuType
          script: 'echo "Watchdog caught collective operation timeout"; false'  | NcclTimeout     | 1   | NCCL_DEBUG
          """)
  void aFailureHasItsExitCodeAndAHintAndIsNeverRetried(
      String spec, String reason, int exitCode, String words) {
    RunStatus status = tenant.job(spec, "retryLimit: 3").awaitFailure(reason);

    assertThat(status.message()).contains(words);
    assertThat(status.jobs()).singleElement().extracting(JobStatus::exitCode).isEqualTo(exitCode);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
          scriptPath: /nowhere/job.sh                        | ScriptNotFound | /nowhere/job.sh
          {script: "true", workingDir: /nowhere}             | SubmitRejected | Set workingDir
          script: "#SBATCH --wait\\ntrue"                    | InvalidSpec    | --wait would keep
          script: "#SBATCH --time = 5\\ntrue"                | InvalidSpec    | no spaces around the =
          script: "#SBATCH -o /proc/nowhere/log\\ntrue"      | LaunchFailed   | /proc/nowhere/log
          {script: "true", array: {indices: "0-3999999:999999"}} | SubmitRejected | must be below
          """)
  void aJobThatCannotStartSaysWhy(String spec, String reason, String words) {
    assertThat(tenant.job(spec).awaitFailure(reason).message()).contains(words);
  }

  @Test
  void usageFollowsTheEnd() {
    String hold = "data = bytearray(b'x') * (100 << 20); import time; time.sleep(3)";
    RunHandle job =
        tenant.job(
            "command: " + Yaml.json(List.of("python3", "-c", hold)),
            "slurm: {memory: 400M, gpusPerNode: 2}");
    job.awaitSuccess();

    Sandbox.eventually("usage").until(() -> job.status().jobs().get(0).usage() != null);

    JobStatus ended = job.status().jobs().get(0);
    assertThat(ended.usage().peakMemoryBytes()).isBetween(100L << 20, 200L << 20);
    assertThat(ended.usage().memoryEfficiencyPercent()).isBetween(25, 50);
    assertThat(ended.usage().cpuEfficiencyPercent()).isBetween(0, 70);
    assertThat(ended.usage().gpuSeconds()).isEqualTo(2 * ended.runTime().orElseThrow().toSeconds());
  }

  @Test
  void stagedOutputsComeBackAfterAFailureAndNothingElseDoes() {
    RunHandle job =
        tenant.job(
            "workingDir: " + space.root(),
            "stage: {outputs: [logs, missing]}",
            "command: [bash, -c, 'mkdir logs; pwd > logs/where; touch litter; exit 4']");

    assertThat(job.awaitFailure("NonZeroExit").jobs().get(0).exitCode()).isEqualTo(4);
    String copy = Sandbox.read(space.root().resolve("logs/where")).strip();
    assertThat(copy).contains("/scratch/trtllm-");
    assertThat(Path.of(copy)).doesNotExist();
    assertThat(space.root().resolve("litter")).doesNotExist();
  }

  @Test
  void theClusterSaysWhatItOffers() {
    ClusterHandle cluster = tenant.cluster("default");
    cluster.awaitReady();

    SlurmClusterStatus status = cluster.status();
    assertThat(status.partition(null).orElseThrow().name()).isEqualTo("batch");
    assertThat(status.accounts()).contains("research");
    assertThat(status.qos()).contains("normal", "one-node");
    assertThat(status.maxArraySize()).isGreaterThan(10_000);
  }
}
