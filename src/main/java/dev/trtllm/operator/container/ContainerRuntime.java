package dev.trtllm.operator.container;

import dev.trtllm.operator.text.Script;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/** One way of running in a container. */
public interface ContainerRuntime {
  /**
   * In a mount or a directory, stands for the job's scratch directory, which only the node knows.
   */
  String SCRATCH = "{scratch}";

  /** Secret variables that {@link #importer} and {@link #start} read, if they are set. */
  String REGISTRY_USER = "TRTLLM_REGISTRY_USER";

  String REGISTRY_PASSWORD = "TRTLLM_REGISTRY_PASSWORD";

  /** Defines {@code trtllm_container_variables}: what a container may inherit from the login. */
  Script LOGIN_VARIABLES = Script.load(ContainerRuntime.class, "login-variables.sh");

  Start start(Container container);

  /** Whether srun starts the container itself, and so must withhold the login's variables. */
  default boolean startsInSrun() {
    return false;
  }

  /** How a registry image becomes a file; empty if this runtime takes no files. */
  Optional<Importer> importer();

  /**
   * What to run in, and with what.
   *
   * @param pull the pull policy's word, for a runtime that pulls on the node
   * @param directory where {@link Start#files} are put
   * @param offline whether the nodes have no internet
   */
  record Container(
      String image,
      List<Mount> mounts,
      String workDir,
      String pull,
      String directory,
      boolean offline,
      @Nullable SavedImage saved) {}

  /** An image that a transfer node saved for nodes that cannot pull it. */
  record SavedImage(String id, String directory) {
    String file() {
      return directory + "/docker-" + id.replace("sha256:", "") + ".tar";
    }
  }

  /**
   * How a task starts: {@code srun srunFlags prefix script}, where the script is for bash.
   *
   * @param files by name, which the prefix needs
   */
  record Start(List<String> srunFlags, List<String> prefix, Map<String, String> files) {}

  /**
   * A script for an image and a CPU architecture, which may use {@link Registry#functions}. It
   * defines {@code trtllm_configure}, which sets {@code trtllm_unpack_root} to the site's choice if
   * there is one, and {@code trtllm_import FILE}, which unpacks in {@code TMPDIR}.
   */
  record Importer(String extension, BiFunction<ImageReference, String, String> script) {}
}
