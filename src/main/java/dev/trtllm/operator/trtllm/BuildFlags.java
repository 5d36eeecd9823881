package dev.trtllm.operator.trtllm;

import dev.trtllm.operator.api.BuildOptions;
import dev.trtllm.operator.api.FailureReason;
import dev.trtllm.operator.run.PlanStopped;
import dev.trtllm.operator.text.Printable;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The arguments of build_wheel.py. Which flags exist is a property of each checkout. */
record BuildFlags(BuildOptions options) {
  static final String CONFIGURE = "--configure_cmake";
  static final String BUILD_ROOT = "--build_root";
  static final String BUILD_DIR = "--build_dir";

  private static final String NO_PROMPT = "--yes";
  private static final String SHARE_CLONES = "--use-3rdparty-cache";

  /**
   * Without it, the kernels of an earlier generator stay. Files that come out the same keep their
   * time.
   */
  private static final String GENERATE_FMHA = "--generate_fmha";

  private static final int OLDEST_ARCHITECTURE = 80;

  /** Flags that a field stands for, with the letter of each. argparse lets the last one win. */
  private static final List<Reserved> RESERVED =
      List.of(
          new Reserved("--cuda_architectures", "a", "Use build.cudaArchitectures."),
          new Reserved("--job_count", "j", "Use build.compileJobs."),
          new Reserved("--skip_building_wheel", "s", "Use build.skipWheel."),
          new Reserved(
              "--dist_dir",
              "",
              "The wheel goes to the attempt's own directory, and status.result.wheel names it."),
          new Reserved("--help", "h", "It would build nothing."));

  private static final String PREPARED_DIRECTORY =
      "Where the SlurmCluster is offline, each build has a directory of its own.";

  /** These would lose what Prepare brought. */
  private static final List<Reserved> RESERVED_OFFLINE =
      List.of(
          new Reserved("--clean", "c", "Use build.clean, as the SlurmCluster is offline."),
          new Reserved(BUILD_DIR, "", PREPARED_DIRECTORY),
          new Reserved(BUILD_ROOT, "", PREPARED_DIRECTORY));

  private record Reserved(String name, String letter, String instead) {}

  List<String> architectures() {
    List<String> all =
        options.cudaArchitectures().stream()
            .flatMap(item -> Stream.of(String.valueOf(item.getValue()).split(";", -1)))
            .distinct()
            .toList();
    return all.isEmpty() ? List.of("100-real") : all;
  }

  boolean makesWheel() {
    return !isOn(options.skipWheel());
  }

  boolean usesCcache() {
    return !Boolean.FALSE.equals(options.ccache());
  }

  void validate(int gpus) throws PlanStopped {
    for (String architecture : architectures()) {
      if (!architecture.matches(BuildOptions.ARCHITECTURES)) {
        throw PlanStopped.invalid(
            "build.cudaArchitectures: "
                + Printable.lastWords(architecture, 40)
                + " "
                + BuildOptions.ARCHITECTURES_HELP
                + ".");
      }
      if (!Character.isDigit(architecture.charAt(0)) && architectures().size() > 1) {
        throw PlanStopped.invalid(
            "build.cudaArchitectures: " + architecture + " must stand alone.");
      }
      if (architecture.equals("native") && gpus == 0) {
        throw PlanStopped.invalid(
            "build.cudaArchitectures: without a GPU, native silently builds for every architecture."
                + " Name one, such as 90, or set slurm.gpusPerNode.");
      }
      String number = architecture.replaceFirst("\\D.*", "");
      if (!number.isEmpty() && Integer.parseInt(number) < OLDEST_ARCHITECTURE) {
        throw PlanStopped.failing(
            FailureReason.UNSUPPORTED_ARCHITECTURE,
            "TensorRT-LLM does not compile for architecture " + architecture + ".",
            "Set build.cudaArchitectures to 80 (A100) or later.");
      }
    }
    refuse(RESERVED);
  }

  void validateOffline() throws PlanStopped {
    if (architectures().contains("native")) {
      throw PlanStopped.invalid(
          "build.cudaArchitectures: the SlurmCluster is offline, so a transfer node configures the"
              + " build, and native would not mean the compute nodes' GPU. Name one, such as 90.");
    }
    refuse(RESERVED_OFFLINE);
  }

  private void refuse(List<Reserved> reserved) throws PlanStopped {
    for (String word : options.extraArgs()) {
      for (Reserved flag : reserved) {
        // Letters cluster, up to the first that takes a value.
        boolean inCluster =
            !flag.letter().isEmpty()
                && word.matches("-[^-bGD" + flag.letter() + "]*" + flag.letter() + ".*");
        if (inCluster || abbreviates(word, flag.name())) {
          throw PlanStopped.invalid(
              "build.extraArgs: %s would set %s, which the operator passes itself. %s"
                  .formatted(word, flag.name(), flag.instead()));
        }
      }
    }
  }

  /** Refuses now what argparse would refuse after the queue. */
  void checkAgainst(Checkout checkout) throws PlanStopped {
    for (String word : asked()) {
      if (word.startsWith("--")
          && !checkout.flags().isEmpty()
          && checkout.flags().stream().noneMatch(flag -> abbreviates(word, flag))) {
        throw PlanStopped.invalid(
            "This checkout's scripts/build_wheel.py has no "
                + word.split("=", 2)[0]
                + ". Remove it from build.extraArgs, or unset the field of the build block that"
                + " stands for it.");
      }
    }
  }

  /** The flags that we pass unasked where they exist. If we cannot tell, those that most have. */
  static List<String> features(Checkout checkout) {
    return checkout.flags().isEmpty()
        ? List.of(CONFIGURE)
        : Stream.of(CONFIGURE, NO_PROMPT, BUILD_ROOT, SHARE_CLONES, GENERATE_FMHA)
            .filter(checkout.flags()::contains)
            .toList();
  }

  /** The flags that decide what the wheel holds. */
  List<String> asked() {
    List<String> words = new ArrayList<>(options.extraArgs());
    words.addAll(List.of("-a", String.join(";", architectures())));
    Stream.of(
            isOn(options.fast()) ? "--fast_build" : "",
            isOn(options.nvtx()) ? "--nvtx" : "",
            isOn(options.noVenv()) ? "--no-venv" : "",
            makesWheel() ? "" : "--skip_building_wheel")
        .filter(flag -> !flag.isEmpty())
        .forEach(words::add);
    return words;
  }

  /** All arguments but those that only the node can know. */
  List<String> words(List<String> features, boolean clean) {
    List<String> words = asked();
    features.stream().filter(flag -> !flag.equals(BUILD_ROOT)).forEach(words::add);
    // Without one or the other, an existing build directory keeps its old architectures and flags.
    if (clean || !features.contains(CONFIGURE)) {
      words.add("--clean");
    }
    return words;
  }

  /** The same for a build directory that Prepare has configured. */
  List<String> wordsOnceConfigured(List<String> features) {
    List<String> words = asked();
    Stream.of(NO_PROMPT, SHARE_CLONES).filter(features::contains).forEach(words::add);
    return words;
  }

  /** The flags that bring a configured build directory up to date with its checkout. */
  static List<String> refreshing(List<String> features) {
    return Stream.of(CONFIGURE, GENERATE_FMHA).filter(features::contains).toList();
  }

  boolean choosesOwnBuildDirectory() {
    return buildDirectory().isPresent() || buildRoot().isPresent();
  }

  Optional<String> buildDirectory() {
    return value(BUILD_DIR, "");
  }

  Optional<String> buildRoot() {
    return value(BUILD_ROOT, "");
  }

  /** What the build type adds to the name of a build directory that is not given. */
  String buildDirectorySuffix() {
    return value("--build_type", "-b")
        .filter(type -> !type.equals("Release"))
        .map(type -> "_" + type)
        .orElse("");
  }

  Optional<String> platform() {
    return value("--plat-name", "");
  }

  boolean isOutOfTree() {
    return has("--out-of-tree");
  }

  boolean skipsStubs() {
    return has("--skip-stubs");
  }

  private boolean has(String flag) {
    return options.extraArgs().stream().anyMatch(word -> abbreviates(word, flag));
  }

  private Optional<String> value(String name, String letter) {
    List<String> words = options.extraArgs();
    for (int i = words.size() - 1; i >= 0; i--) {
      String word = words.get(i);
      if (abbreviates(word, name) || (!letter.isEmpty() && word.equals(letter))) {
        return word.contains("=")
            ? Optional.of(word.split("=", 2)[1])
            : words.stream().skip(i + 1L).findFirst();
      }
      if (!letter.isEmpty() && word.startsWith(letter)) {
        return Optional.of(word.substring(letter.length()));
      }
    }
    return Optional.empty();
  }

  /** argparse takes any unambiguous prefix. */
  private static boolean abbreviates(String word, String flag) {
    return word.length() > 2 && word.startsWith("--") && flag.startsWith(word.split("=", 2)[0]);
  }

  private static boolean isOn(@Nullable Boolean flag) {
    return Boolean.TRUE.equals(flag);
  }
}
