package dev.trtllm.operator.trtllm;

import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.attempt.FileCheck;
import dev.trtllm.operator.e2e.Program;
import dev.trtllm.operator.e2e.Sandbox;
import dev.trtllm.operator.run.Scenario;
import dev.trtllm.operator.text.KeyValues;
import java.nio.file.Path;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Builds a repository with the real plan and scripts, but with no operator and no Slurm. The
 * stand-ins are an srun that runs its command where it is, and an scontrol to which every job is
 * over.
 */
final class LocalBuilds {
  private static final String ENV = "MINIATURE_LIGHT=1 MINIATURE_NO_CUDA=1";

  private static final String DIFF = "git add -A; git diff --cached -M --binary --full-index";

  private final Path root;
  private int builds;
  private int jobs;

  /**
   * Makes a clone of the miniature, which stands for both the server and the developer's checkout.
   */
  LocalBuilds(Path root) {
    this.root = root;
    Sandbox.write(
        root.resolve("bin/srun"),
        "#!/bin/bash\nwhile [[ $1 == --* ]]; do shift; done\nexec \"$@\"\n");
    Sandbox.write(root.resolve("bin/scontrol"), "#!/bin/sh\necho Invalid job id specified\n");
    // The sandbox's setuptools is Debian's, which works only with Debian's Python.
    Program.output("git", "clone", "-q", Sandbox.variable("SANDBOX_SOURCE"), source().toString());
    shell(
        "chmod +x ../bin/*; ln -s /usr/bin/python3 ../bin; git config user.name Test; git config"
            + " user.email test@localhost");
  }

  Path source() {
    return root.resolve("source");
  }

  /** Runs a script in the checkout. */
  String shell(String script) {
    return Program.output(
        "env", "-C", source().toString(), "GIT_CONFIG_GLOBAL=/dev/null", "bash", "-ec", script);
  }

  /** Builds the checkout as it is: its last commit, with the rest as a patch. */
  RunStatus build() {
    return buildPatch(DIFF);
  }

  /** The same, with the patch that this command prints. */
  RunStatus buildPatch(String command) {
    return runWhile(start(command), build -> true);
  }

  /** Stops before a compile would start. */
  RunStatus untilCompile() {
    return runWhile(start(DIFF), build -> !build.lastJob().doesMainStep());
  }

  private RunStatus runWhile(Scenario build, Predicate<Scenario> wanted) {
    while (!build.status().hasFinished() && wanted.test(build)) {
      run(build);
    }
    return build.status();
  }

  private Scenario start(String command) {
    String spec =
        """
        source: {git: {url: 'file://%s', revision: '%s', patch: {secretName: mine}}}
        container: {runtime: None}
        build: {reuseBinaries: true}
        env: [{name: MINIATURE_LIGHT, value: '1'}, {name: MINIATURE_NO_CUDA, value: '1'}]
        """
            .formatted(source(), shell("git rev-parse HEAD"));
    return Scenario.build(spec)
        .edit("metadata: {name: build-%1$d, uid: uid-%1$d}".formatted(++builds))
        .cluster("workDir: " + root + "/work")
        .secret(
            "mine",
            Map.of(BuildPlan.PATCH_IN_BASE64, shell("{ " + command + "; } | gzip | base64 -w 0")))
        .checking(LocalBuilds::check)
        .reconcile();
  }

  /**
   * The wheel that build_wheel.py makes of a new copy of the checkout, with none of our scripts.
   */
  Path fullBuild() {
    return Path.of(
        shell(
            """
            rm -rf ../full; mkdir ../full; git ls-files -z | xargs -0 cp -P --preserve=mode --parents -t ../full; cd ../full
            %s CCACHE_DIR=%s/full-ccache ../bin/python3 scripts/build_wheel.py -a 100-real --use_ccache >log 2>&1 || { tail log; exit 1; }
            echo "$PWD"/build/*.whl
            """
                .formatted(ENV, root)));
  }

  static String log(RunStatus status) {
    return status.jobs().stream()
        .map(job -> Sandbox.read(Path.of(job.directory(), "slurm.log")))
        .collect(Collectors.joining());
  }

  private void run(Scenario build) {
    Path directory = Path.of(build.lastJob().directory());
    build.request().files().forEach((name, text) -> Sandbox.write(directory.resolve(name), text));
    Sandbox.write(directory.resolve("outputs"), "");
    Program job =
        Program.run(
            "env",
            "-C",
            directory.toString(),
            "PATH=" + root + "/bin:" + System.getenv("PATH"),
            "GIT_CONFIG_GLOBAL=/dev/null",
            "SLURM_JOB_ID=" + ++jobs,
            "SLURM_CLUSTER_NAME=site",
            "SLURMD_NODENAME=node1",
            "bash",
            "step.sh");
    Sandbox.write(directory.resolve("slurm.log"), job.output());
    build.ends(
        job.status() == 0 ? "COMPLETED" : "FAILED",
        KeyValues.parse(Sandbox.read(directory.resolve("outputs"))),
        job.output());
  }

  private static String check(FileCheck check) {
    return Program.run(
            Stream.concat(
                    Stream.of("bash", "-c", check.script().text(), "check"),
                    check.arguments().stream())
                .toArray(String[]::new))
        .output();
  }
}
