package dev.trtllm.operator.trtllm;

import dev.trtllm.operator.api.schema.Fingerprint;
import dev.trtllm.operator.container.Mount;
import dev.trtllm.operator.run.Facts;
import dev.trtllm.operator.run.Input;
import dev.trtllm.operator.run.Inputs;
import dev.trtllm.operator.run.PlanStopped;
import dev.trtllm.operator.step.ImageResolver;
import dev.trtllm.operator.step.SbatchOptions;
import dev.trtllm.operator.text.Script;
import dev.trtllm.operator.text.Sha256;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * What two builds must agree on to share a wheel or its binaries. Secrets count by name: a digest
 * of their values, shown in status, would help to guess them.
 */
record BuildIdentity(Build build, Inputs inputs, Facts facts) {
  /** Defines {@code trtllm_toolchain}, for the part that only a node can tell. */
  static final Script TOOLCHAIN = Script.load(BuildIdentity.class, "toolchain.sh");

  /** Why the same settings may not mean what they did last time, if so. */
  Optional<String> unpinned() {
    if (build.flags().architectures().contains("native")) {
      return Optional.of("the architecture native depends on the node");
    }
    return build.images().pullsOnNode() && !inputs.find(Input.IMAGE).orElse("").contains("@sha256:")
        ? Optional.of("under Docker, only an image with a digest is sure to be the same each time")
        : Optional.empty();
  }

  /** The reuse key, which is stored. */
  String ofWheel() throws PlanStopped {
    return digest(
        Stream.of(
            Stream.of(inputs.get(Input.COMMIT)),
            inputs.find(Input.PATCH_SHA256).map(digest -> "patch " + digest).stream(),
            settings()));
  }

  /**
   * The same for any source. Nodes whose CPU is not known are told apart by how they are asked for.
   */
  String ofSettings() throws PlanStopped {
    SbatchOptions nodes =
        build
            .compileOptions()
            .only(name -> Set.of("partition", "constraint", "nodelist").contains(name));
    boolean known = new CpuCheck(build).expected(facts).isPresent();
    return digest(Stream.of(settings(), known ? Stream.empty() : nodes.words().stream()));
  }

  private Stream<String> settings() throws PlanStopped {
    return Stream.of(
            Stream.of(
                ImageResolver.startable(inputs),
                inputs.find(Input.IMAGE_STAMP).orElse(""),
                build.images().cpuArchitecture(build.compileOptions(), facts).orElse("")),
            build.flags().asked().stream(),
            build.images().mounts().stream().map(Mount::toString),
            build.context().environment().variables().stream()
                .map(variable -> Fingerprint.of(variable, 32))
                .sorted())
        .flatMap(words -> words);
  }

  private static String digest(Stream<Stream<String>> parts) {
    return Sha256.prefix(parts.flatMap(words -> words).collect(Collectors.joining("\n")), 32);
  }
}
