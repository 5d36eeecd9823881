package dev.trtllm.operator.container;

import dev.trtllm.operator.text.Script;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/** Enroot, through Slurm's pyxis plugin. */
public final class Enroot implements ContainerRuntime {
  private static final Script IMPORT = Script.load(Enroot.class, "enroot-import.sh");

  @Override
  public Start start(Container container) {
    // Each of these is otherwise up to the site's configuration. A build installs into the root.
    return new Start(
        List.of(
            "--container-image=" + container.image(),
            "--container-mounts="
                + container.mounts().stream().map(Mount::toString).collect(Collectors.joining(",")),
            "--container-workdir=" + container.workDir(),
            "--container-writable",
            "--no-container-mount-home"),
        List.of("bash"),
        Map.of());
  }

  @Override
  public boolean startsInSrun() {
    return true;
  }

  @Override
  public Optional<Importer> importer() {
    return Optional.of(new Importer("sqsh", Enroot::importScript));
  }

  private static String importScript(ImageReference image, String cpuArchitecture) {
    return IMPORT
        .bind()
        .set("trtllm_architecture", cpuArchitecture)
        .include(Registry.PRIVATE_FILE)
        .text();
  }
}
