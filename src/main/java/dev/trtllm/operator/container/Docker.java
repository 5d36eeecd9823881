package dev.trtllm.operator.container;

import dev.trtllm.operator.text.Script;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Docker on the compute nodes. Each node keeps its own images, so nothing is imported. */
public final class Docker implements ContainerRuntime {
  private static final Script RUN = Script.load(Docker.class, "docker-run.sh");

  @Override
  public Start start(Container container) {
    List<String> prefix =
        new ArrayList<>(
            List.of(
                "bash", container.directory() + "/docker.sh", "--workdir", container.workDir()));
    container.mounts().forEach(mount -> prefix.addAll(List.of("--volume", mount.toString())));
    String image = ImageReference.dockerName(container.image());
    String registry = ImageReference.parse(image).map(ImageReference::dockerLoginKey).orElse("");
    SavedImage saved = container.saved();
    String script =
        RUN.bind()
            .set("image", image)
            .set("registry", registry)
            .set("pull", container.pull())
            .set("directory", container.directory())
            .set("offline", container.offline())
            .set("saved_id", saved == null ? null : saved.id())
            .set("saved_file", saved == null ? null : saved.file())
            .include(Registry.PRIVATE_FILE)
            .text();
    return new Start(List.of(), prefix, Map.of("docker.sh", script));
  }

  @Override
  public Optional<Importer> importer() {
    return Optional.empty();
  }
}
