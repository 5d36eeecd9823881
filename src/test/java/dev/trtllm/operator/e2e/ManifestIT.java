package dev.trtllm.operator.e2e;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.Manual;
import dev.trtllm.operator.api.TrtllmBuildSpec;
import dev.trtllm.operator.api.schema.FieldFormat;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Manifests as people save and type them, through kubectl. No operator watches this namespace. */
class ManifestIT {
  private static final Tenant TENANT = Tenant.create("manifests", "");
  private static final String BUILD = "source: {path: /src}, ";
  private static final String JOB = "command: [id], ";
  private static final String CLUSTER =
      "workDir: /w, ssh: {host: 127.0.0.1, user: a, secretName: s}, ";

  /** Each line is a kind, a spec, and words of the refusal. */
  private static final String MISTAKES =
      """
      TrtllmBuild | source: {path: ~/TensorRT-LLM} | no ~
      TrtllmBuild | source: {path: ~} | set either path
      TrtllmBuild | source: {path: "/src "} | no spaces
      TrtllmBuild | source: {path: 'C:\\src'} | must be an absolute path
      TrtllmBuild | source: {path: /a/../b} | must not contain ..
      TrtllmBuild | source: {git: {url: "https://me:token@example.org/a"}} | goes in secretName
      TrtllmBuild | source: {git: {url: "file:///a", revision: -x}} | must be a branch
      TrtllmBuild | source: {git: {url: "file:///a", revision: 1.10}} | must be of type string
      TrtllmBuild | + Slurm: {} | unknown field "spec.Slurm"
      TrtllmBuild | + clusterName: Default | must be the name of a resource
      TrtllmBuild | + build: {cudaArchitectures: [sm_90]} | write sm_90 and 9.0 as 90
      TrtllmBuild | + build: {cudaArchitectures: [9.0]} | write sm_90 and 9.0 as 90
      TrtllmBuild | + build: {cudaArchitectures: ["90,100"]} | several such as "90;100-real"
      TrtllmBuild | + build: {cudaArchitectures: [SM_90]} | should match
      TrtllmBuild | + build: {cudaArchitectures: 90} | must be of type array
      TrtllmBuild | + build: {extraArgs: [-G Ninja]} | one word an item
      TrtllmBuild | + container: {runtime: enroot} | "Enroot"
      TrtllmBuild | + container: {image: ~/devel.sqsh} | ~ is not expanded
      TrtllmBuild | + container: {mounts: [data]} | SRC:DST:ro
      TrtllmBuild | + container: {imageMirror: /a} | must be a registry
      TrtllmBuild | + slurm: {account: 012345} | must be of type string
      TrtllmBuild | + slurm: {partition: ""} | leave the field out
      TrtllmBuild | + slurm: {timeLimit: 90} | must be of type string
      TrtllmBuild | + slurm: {timeLimit: 2 hours} | such as 02:00:00
      TrtllmBuild | + slurm: {timeLimit: 1:30} | 1:30 is 90 seconds
      TrtllmBuild | + slurm: {timeLimit: 00:00:00} | 0 means unlimited
      TrtllmBuild | + slurm: {memory: "64"} | with a unit
      TrtllmBuild | + slurm: {memory: 64G, memoryPerCpu: 4G} | not both
      TrtllmBuild | + slurm: {gpuType: h100, gpusPerNode: 0} | at least one GPU
      TrtllmBuild | + slurm: {gpuType: "h100:4"} | must be a GPU type
      TrtllmBuild | + slurm: {gres: shard 4} | shard:4
      TrtllmBuild | + slurm: {constraint: a & b} | node features
      TrtllmBuild | + slurm: {exclude: "a, b"} | must be nodes
      TrtllmBuild | + slurm: {signal: usr1} | USR1@120
      TrtllmBuild | + slurm: {mailUser: "<a@example.org>"} | must be an address
      TrtllmBuild | + slurm: {mailTypes: ["END,FAIL"]} | one event an item
      TrtllmBuild | + slurm: {jobName: "a\\x9bb"} | one line of text
      TrtllmBuild | + slurm: {extraArgs: [""]} | must be one line
      TrtllmBuild | + slurm: {extraArgs: [--wait]} | from being tracked
      TrtllmBuild | + env: [{name: A-B}] | must be a variable name
      TrtllmBuild | + env: [{name: trtllm_id}] | the operator's own
      TrtllmBuild | + env: [{name: TRTLLM_SCRATCH}] | the operator sets this variable
      TrtllmBuild | + env: [{name: OPTIND}] | as code
      TrtllmBuild | + env: [{name: A, value: 1}] | must be of type string
      TrtllmBuild | + env: [{name: A, valueFrom: {secretKeyRef: {name: s, key: a b}}}] | a key of the Secret
      TrtllmBuild | + env: [{name: A, value: a, valueFrom: {secretKeyRef: {name: s, key: k}}}] | value or valueFrom
      SlurmJob | args: [a] | exactly one of script, scriptPath and command
      SlurmJob | + stage: {} | stage needs command
      SlurmJob | + workingDir: ~/project | ~ is not expanded
      SlurmJob | + workingDir: /p, stage: {outputs: [/logs]} | inside the working directory
      SlurmJob | + array: {indices: 0-99%8} | goes in maxRunning
      SlurmCluster | + retention: {finishedRuns: 2w} | such as 30d
      SlurmCluster | + retention: {unusedImages: ""} | leave the field out
      SlurmCluster | + scratchDir: "$(mktemp)" | only $NAME is expanded
      SlurmCluster | workDir: /w, ssh: {host: a@login, user: a, secretName: s} | fields of their own
      SlurmCluster | workDir: /w, ssh: {host: login, user: "a ", secretName: s} | must be a user name
      """;

  @Test
  void everyMistakeIsRefusedWithWordsThatNameIt() {
    List<String[]> mistakes = MISTAKES.lines().map(line -> line.split(" \\| ", -1)).toList();

    List<String> refusals =
        refusals(
            mistakes.stream().map(m -> manifest(m[0], m[1].replace("+ ", base(m[0])))).toList());

    for (int i = 0; i < mistakes.size(); i++) {
      assertThat(refusals.get(i)).as(mistakes.get(i)[1]).contains(mistakes.get(i)[2]);
    }
    assertThat(String.join("\n", refusals))
        .contains(
            Stream.of(FieldFormat.values())
                .flatMap(format -> format.rules().stream().map(FieldFormat.Rule::message))
                .toList());
  }

  @Test
  void whatIsBeyondALimitIsRefused() {
    assertThat(
            refusals(
                    List.of(
                        manifest("SlurmJob", "script: " + "x".repeat((256 << 10) + 1)),
                        manifest("SlurmJob", JOB + "args: [" + "a, ".repeat(1025) + "]"),
                        manifest("SlurmJob", "scriptPath: /" + "x".repeat(1024))))
                .toString())
        .containsSubsequence("262144", "at most 1024 items", "1024 bytes");
  }

  @Test
  void aFileMeansTheSameHoweverItWasSaved() {
    String file =
        """
        apiVersion: trtllm-operator.dev/v1alpha1
        kind: TrtllmBuild
        metadata:
          name: NAME
        spec:
          source:
            path: /shared/josé/TensorRT-LLM/
          build:
            cudaArchitectures: [90, "90;100-real"]
          slurm:
            timeLimit: 02:00:00
            account: "012345"
            memory: 64gb
            partition:
          env:
        """;
    List<String> saved =
        List.of(file, "\ufeff" + file.replace("\n", "\r\n"), file.replace("\n", "  \n\n").strip());

    for (String text : saved) {
      String name = Sandbox.unique("saved");
      Program apply = TENANT.kubectlWith(text.replace("NAME", name), "apply", "-f", "-");

      assertThat(apply.status()).as(apply.output()).isZero();
      TrtllmBuildSpec spec =
          (TrtllmBuildSpec) TENANT.findBuild(name).resource().require().getSpec();
      assertThat(Yaml.parse(Yaml.json(spec)))
          .isEqualTo(
              Yaml.parse(
                  """
                  clusterName: default
                  source: {path: /shared/josé/TensorRT-LLM/}
                  build: {cudaArchitectures: [90, "90;100-real"]}
                  slurm: {timeLimit: "02:00:00", account: "012345", memory: 64gb}
                  """));
    }
  }

  @Test
  void aRunTakesOnlyTheEditsThatCanBeCarriedOut() {
    String job = JOB + "cancel: true, env: [{name: A}], ";

    assertThat(
            edit(
                "SlurmJob",
                job,
                job
                    + "hold: true, ttlSecondsAfterFinished: 1, array: {maxRunning: 2}, slurm:"
                    + " {timeLimit: 1h, partition: short}"))
        .endsWith("configured");
    assertThat(edit("SlurmJob", job, "command: [ls], slurm: {nodes: 2}, array: {indices: \"1\"}"))
        .contains(
            "command cannot be changed",
            "env cannot be changed",
            "slurm.nodes cannot be changed",
            "array.indices cannot be changed",
            "cancel cannot be taken back",
            "kubectl replace --force");
    assertThat(
            edit("TrtllmBuild", BUILD + "cancel: true", "source: {path: /b}, build: {fast: true}"))
        .contains("source cannot be changed", "build cannot be changed", "cancel cannot be taken");
  }

  @Test
  void aClusterKeepsItsUserAndWorkDir() {
    assertThat(edit("SlurmCluster", CLUSTER, CLUSTER.replace("127.0.0.1", "127.0.0.2")))
        .endsWith("configured");
    assertThat(
            edit(
                "SlurmCluster", CLUSTER, CLUSTER.replace("/w", "/x").replace("user: a", "user: b")))
        .contains("workDir cannot be changed", "ssh.user cannot be changed");
  }

  @Test
  void theManualsManifestsAreAccepted() {
    List<String> manifests =
        Manual.blocks("yaml").stream()
            // Flux's, whose schema is not here, and the chart's.
            .filter(block -> !block.matches("(?s)(healthCheckExprs|extraContainers):.*"))
            .map(ManifestIT::completed)
            .toList();

    Program applied =
        TENANT.kubectlWith(String.join("---\n", manifests), "apply", "--dry-run=server", "-f", "-");

    assertThat(applied.status()).as(applied.output()).isZero();
    assertThat(applied.output().lines().filter(line -> line.endsWith("(server dry run)")))
        .hasSizeGreaterThanOrEqualTo(manifests.size());
  }

  /** A block that shows only part of a spec gets the least that it needs around it. */
  private static String completed(String block) {
    if (block.startsWith("apiVersion:")) {
      return block.replaceFirst("name: \\w+", "name: " + Sandbox.unique("manual"));
    }
    String kind =
        block.matches("(?s)(ssh|retention):.*")
            ? "SlurmCluster"
            : block.startsWith("install:") ? "TrtllmBuild" : "SlurmJob";
    return manifest(kind, "")
        .replace("NAME", Sandbox.unique("manual"))
        .replace("{}", Yaml.json(Yaml.merge("{" + base(kind) + "}", block)));
  }

  private static String base(String kind) {
    return kind.equals("TrtllmBuild") ? BUILD : kind.equals("SlurmJob") ? JOB : CLUSTER;
  }

  private static String manifest(String kind, String spec) {
    return "apiVersion: trtllm-operator.dev/v1alpha1\nkind: %s\nmetadata: {name: NAME}\nspec: {%s}\n"
        .formatted(kind, spec);
  }

  private static String edit(String kind, String before, String after) {
    String name = Sandbox.unique("edited");
    assertThat(apply(manifest(kind, before).replace("NAME", name))).endsWith("created");
    return apply(manifest(kind, after).replace("NAME", name));
  }

  private static String apply(String manifests) {
    return TENANT.kubectlWith(manifests, "apply", "-f", "-").output().strip();
  }

  /** What one kubectl says of each manifest. Each is a file, since every refusal names its file. */
  private static List<String> refusals(List<String> manifests) {
    Path directory = Workspace.empty().root();
    List<String> names = manifests.stream().map(text -> Sandbox.unique("bad") + "-x").toList();
    IntStream.range(0, names.size())
        .forEach(
            i ->
                Sandbox.write(
                    directory.resolve(names.get(i) + ".yaml"),
                    manifests.get(i).replace("NAME", names.get(i))));
    String output = TENANT.kubectl("apply", "-f", directory.toString()).output();
    assertThat(output).doesNotContain("-x created");
    return names.stream()
        .map(
            name ->
                Stream.of(output.split("(?m)^(?=Error from server)", -1))
                    .filter(error -> error.contains(name))
                    .collect(joining()))
        .toList();
  }
}
