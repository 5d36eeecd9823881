package dev.trtllm.operator.container;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;

/** One way of running in a container. */
public interface ContainerRuntime {
  /**
   * In a mount or a directory, stands for the job's scratch directory, which only the node knows.
   */
  String SCRATCH = "{scratch}";

  /** Secret variables that {@link #importer} and {@link #start} read, if they are set. */
  String REGISTRY_USER = "TRTLLM_REGISTRY_USER";

  String REGISTRY_PASSWORD = "TRTLLM_REGISTRY_PASSWORD";

  Start start(Container container);

  /** How a registry image becomes a file; empty if this runtime takes no files. */
  Optional<Importer> importer();

  /**
   * What to run in, and with what.
   *
   * @param pull the pull policy's word, for a runtime that pulls on the node
   * @param directory where {@link Start#files} are put
   */
  record Container(
      String image, List<Mount> mounts, String workDir, String pull, String directory) {}

  /**
   * How a task starts: {@code srun srunFlags prefix script}, where the script is for bash.
   *
   * @param files by name, which the prefix needs
   */
  record Start(List<String> srunFlags, List<String> prefix, Map<String, String> files) {}

  /** A script that defines {@code trtllm_import FILE} for an image and a CPU architecture. */
  record Importer(String extension, BiFunction<ImageReference, String, String> script) {}
}
