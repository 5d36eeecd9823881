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
  public Optional<Importer> importer() {
    return Optional.of(new Importer("sqsh", Enroot::importScript));
  }

  /** Enroot 3 sends any reference without a # to Docker Hub. */
  private static String importScript(ImageReference image, String cpuArchitecture) {
    boolean hub = image.registry().equals(ImageReference.DOCKER_HUB);
    List<String> hosts =
        hub
            ? List.of("auth.docker.io", "registry-1.docker.io")
            : image.host().equals("nvcr.io")
                ? List.of("nvcr.io", "authn.nvidia.com")
                : List.of(image.host());
    return IMPORT
        .bind()
        .set(
            "trtllm_uri",
            "docker://"
                + (hub ? "" : image.registry() + "#")
                + image.repository()
                + image.version())
        .set("trtllm_architecture", cpuArchitecture)
        .set("trtllm_hosts", hosts)
        .text();
  }
}
