package dev.trtllm.operator.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.api.Api;
import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.cli.core.Exit;
import dev.trtllm.operator.e2e.Program;
import dev.trtllm.operator.e2e.Sandbox;
import dev.trtllm.operator.e2e.Tenant;
import io.fabric8.kubernetes.api.model.Secret;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** From a checkout on the caller's machine to a test of its wheel. */
class PluginLocalIT {
  private final String name = Sandbox.unique("local");

  @Test
  void anEditIsBuiltInstalledAndTestedAndTheNextOneCompilesNothing() {
    Tenant tenant = Tenant.shared();
    Caller caller = developer(tenant);
    Path checkout = checkoutOf(caller);
    Sandbox.write(checkout.resolve("tensorrt_llm/answer.py"), "ANSWER = 41\n");
    Sandbox.write(
        checkout.resolve("tests/check.py"),
        "from tensorrt_llm.answer import *\nprint('It is', ANSWER)\nassert ANSWER == 42\n");
    String script =
        Sandbox.write(checkout.resolve("tests/t.sbatch"), "#!/bin/sh\npython3 tests/check.py\n")
            .toString();

    Caller.Result first =
        caller
            .run(
                "run",
                "--name",
                name,
                "--image",
                Sandbox.IMAGE,
                "--follow",
                "--local",
                checkout + "/tests",
                script)
            .exited(Exit.FAILED);

    assertThat(first.err())
        .contains(
            "to 3 files:", "new       tensorrt_llm/answer.py", "rerun job/" + name + " --local");
    assertThat(first.out()).contains("It is 41");

    Sandbox.write(checkout.resolve("tensorrt_llm/answer.py"), "ANSWER = 42\n");
    Sandbox.write(Path.of(script), Sandbox.read(Path.of(script)) + "echo edited script\n");
    Caller.Result second =
        caller
            .run("rerun", name, "--name", name + "-2", "--local", checkout.toString(), "--follow")
            .succeeded();

    assertThat(second.out()).contains("It is 42\nedited script\n");
    RunStatus build = tenant.findBuild(name + "-2-build").status();
    assertThat(build.result().dirty()).isTrue();
    assertThat(build.jobs()).extracting(JobStatus::step).containsExactly("Repack");
  }

  /** No operator serves this namespace, so the runs only wait. */
  @Test
  void aPatchsSecretLivesAsLongAsItsBuild() {
    Tenant tenant = Tenant.create("patches", "");
    Sandbox.write(tenant.workDir("default").resolve("made"), "");
    Caller caller = developer(tenant);
    Path checkout = checkoutOf(caller);
    String local = "--local=" + checkout;
    caller.run("run", local, "--name", "clean", "--install").succeeded();
    assertThat(patches(tenant)).isEmpty();
    assertThat(field(tenant, "trtllmbuild/clean", "{.spec.install} {.spec.build}"))
        .isEqualTo("{} {\"reuseBinaries\":true}");

    Sandbox.write(checkout.resolve("tensorrt_llm/answer.py"), "ANSWER = 42\n");
    assertThat(
            caller
                .run("run", local, "--image", Sandbox.IMAGE, "--dry-run", "--", "pytest")
                .succeeded()
                .out())
        .contains("step Compile would ask for", "step Run would ask for")
        .doesNotContain("ANSWER");
    caller.run("run", local, "--time", "soon", "--", "pytest").refusal(Exit.USAGE);
    // Both pass the trial, so the second is refused only after its Secret has been made.
    String twice =
        "{apiVersion: %s/%s, kind: TrtllmBuild, metadata: {name: first}, spec: {}}"
            .formatted(Api.GROUP, Api.VERSION);
    assertThat(
            caller
                .piping(twice + "\n---\n" + twice)
                .run("run", local, "-f", "-")
                .refusal(Exit.FAILED))
        .contains("already exists");
    assertThat(owners(tenant)).containsExactly("first");

    caller.run("rerun", "first", "--name", "second").succeeded();
    assertThat(owners(tenant)).containsExactlyInAnyOrder("first", "second");
    assertThat(patches(tenant).stream().map(Secret::getData).distinct()).hasSize(1);
    tenant.findBuild("first").resource().delete();
    Sandbox.eventually("the first Secret goes")
        .untilAsserted(() -> assertThat(owners(tenant)).containsExactly("second"));

    List<String> names =
        caller.run("run", local, "--", "pytest", "-k", "a b").succeeded().out().lines().toList();
    assertThat(names).hasSize(2);
    assertThat(field(tenant, "slurm" + names.get(1), "build/{.spec.after[0].name} {.spec.args}"))
        .isEqualTo(names.get(0) + " [\"-k\",\"a b\"]");
    assertThat(caller.run("run", local, "pytest").refusal(Exit.USAGE)).contains("put -- before it");
    assertThat(caller.run("run", "--local", "t.sbatch").refusal(Exit.USAGE))
        .contains("`--local .`");
    assertThat(caller.run("__complete", "run", "--local", "").out()).isEqualTo(":16\n");
    assertThat(caller.run("__complete", "rerun", "first", "--local", "--ins").out())
        .startsWith("--install\t");
  }

  private static Caller developer(Tenant tenant) {
    Path home = Caller.in(tenant).home();
    Map<String, String> variables = Map.of("HOME", home.toString(), "PATH", System.getenv("PATH"));
    return new Caller(tenant.namespace(), home, Set.of(), variables, "", List.of());
  }

  /** Without the submodule and the LFS file, which only the cluster needs. */
  private static Path checkoutOf(Caller caller) {
    Path checkout = caller.home().resolve("laptop");
    Program.output(
        "env",
        "-i",
        "PATH=" + System.getenv("PATH"),
        "GIT_CONFIG_NOSYSTEM=1",
        "git",
        "clone",
        "file://" + Sandbox.variable("SANDBOX_GIT_DIR"),
        checkout.toString());
    return checkout;
  }

  private static String field(Tenant tenant, String run, String template) {
    return tenant.kubectl("get", run, "-o", "jsonpath=" + template).output();
  }

  private static List<Secret> patches(Tenant tenant) {
    return Sandbox.API.secrets().inNamespace(tenant.namespace()).list().getItems().stream()
        .filter(secret -> secret.getData().containsKey("patch.gz"))
        .toList();
  }

  private static List<String> owners(Tenant tenant) {
    return patches(tenant).stream()
        .map(secret -> secret.getMetadata().getOwnerReferences())
        .map(owners -> owners.isEmpty() ? "nobody" : owners.get(0).getName())
        .toList();
  }
}
