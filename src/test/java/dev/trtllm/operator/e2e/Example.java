package dev.trtllm.operator.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;

/** A manifest of {@code examples/}, applied with the sandbox's paths and with names of its own. */
record Example(Tenant tenant, Workspace space, String suffix) {
  static Example prepare() {
    Workspace space = Workspace.create();
    Program.output("cp", "-r", "examples/jobs/project", space.root().toString());
    return new Example(Tenant.shared(), space, Sandbox.unique(""));
  }

  Path project() {
    return space.root().resolve("project");
  }

  void apply(String file, String... replacements) {
    String text =
        Sandbox.read(Path.of("examples", file))
            .replace("/shared/users/alice", space.root().toString())
            .replace("/shared/images/devel.sqsh", Sandbox.IMAGE)
            .replaceAll("(?<=[ {]name: )([a-z-]+)", "$1" + suffix);
    for (int i = 0; i < replacements.length; i += 2) {
      assertThat(text).contains(replacements[i]);
      text = text.replace(replacements[i], replacements[i + 1]);
    }
    Program apply = tenant.kubectlWith(text, "apply", "-f", "-");
    assertThat(apply.status()).as(apply.output()).isZero();
  }

  RunHandle job(String name) {
    return tenant.findJob(name + suffix);
  }
}
