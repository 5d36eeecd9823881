package dev.trtllm.operator.container;

import dev.trtllm.operator.text.Script;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Apptainer. */
public final class Apptainer implements ContainerRuntime {
  private static final Script PULL = Script.load(Apptainer.class, "apptainer-pull.sh");
  private static final Script EXEC = Script.load(Apptainer.class, "apptainer-exec.sh");

  @Override
  public Start start(Container container) {
    List<String> prefix =
        new ArrayList<>(
            List.of("bash", container.directory() + "/apptainer.sh", "--pwd", container.workDir()));
    container.mounts().forEach(mount -> prefix.addAll(List.of("--bind", mount.toString())));
    prefix.addAll(List.of(container.image(), "bash"));
    return new Start(
        List.of(), prefix, Map.of("apptainer.sh", EXEC.bind().include(LOGIN_VARIABLES).text()));
  }

  @Override
  public Optional<Importer> importer() {
    return Optional.of(
        new Importer(
            "sif",
            (image, cpuArchitecture) ->
                PULL.bind()
                    .set("trtllm_uri", "docker://" + name(image))
                    .set(
                        "trtllm_login_key",
                        image.isOnDockerHub()
                            ? ImageReference.DOCKER_HUB_LOGIN
                            : image.forDocker().registry())
                    .include(Registry.PRIVATE_FILE)
                    .set(
                        "trtllm_architecture",
                        cpuArchitecture.equals("aarch64") ? "arm64" : "amd64")
                    .text()));
  }

  private static String name(ImageReference image) {
    return image.isOnDockerHub()
        ? "docker.io/" + image.apiRepository() + image.version()
        : image.forDocker().toString();
  }
}
