package dev.trtllm.operator.trtllm;

import dev.trtllm.operator.api.FailureReason;
import dev.trtllm.operator.api.SlurmClusterStatus;
import dev.trtllm.operator.run.Facts;
import dev.trtllm.operator.run.PlanStopped;
import dev.trtllm.operator.step.SbatchOptions;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * A build does not cross-compile. This refuses what the cluster's status shows to be the wrong CPU;
 * each job checks its own node as well.
 */
record CpuCheck(Build build) {
  private static final Pattern TAG = Pattern.compile("_(x86_64|aarch64|ppc64le)(\\.whl)?\\z");

  /** The CPU that a platform tag or a wheel's name is for. */
  static Optional<String> tagged(String name) {
    return TAG.matcher(name).results().map(tag -> tag.group(1)).findFirst();
  }

  /** What container.cpuArchitecture says. */
  Optional<String> asked() {
    return Optional.ofNullable(build.images().options().cpuArchitecture())
        .map(cpu -> cpu.name().toLowerCase(Locale.ROOT));
  }

  /** That, or else what the compile's nodes are known to have. */
  Optional<String> expected(Facts facts) throws PlanStopped {
    Optional<String> nodes = cpuOf(build.compileOptions(), facts);
    return asked().or(() -> nodes);
  }

  void check(Facts facts) throws PlanStopped {
    Optional<String> wanted = expected(facts);
    Optional<String> compiling = cpuOf(build.compileOptions(), facts);
    if (differ(wanted, compiling)) {
      throw PlanStopped.failing(
          FailureReason.UNSUPPORTED_ARCHITECTURE,
          "container.cpuArchitecture is %s, but the partition's nodes are %s."
              .formatted(wanted.orElseThrow(), compiling.orElseThrow()),
          "A build does not cross-compile. Set slurm.partition to one with such nodes, or unset"
              + " container.cpuArchitecture.");
    }
    if (!build.isOffline()) {
      return;
    }
    Optional<String> preparing = cpuOf(new PrepareStep(build).options(), facts);
    if (differ(wanted, preparing)) {
      throw PlanStopped.failing(
          FailureReason.UNSUPPORTED_ARCHITECTURE,
          "The build is for %s, but the transfer nodes, which must configure it, are %s."
              .formatted(wanted.orElseThrow(), preparing.orElseThrow()),
          "Set the SlurmCluster's transfer.partition to nodes that have internet and the CPU"
              + " architecture of the compute nodes.");
    }
  }

  private static boolean differ(Optional<String> one, Optional<String> other) {
    return one.isPresent() && other.isPresent() && !one.equals(other);
  }

  /** A job that names several partitions may run in any of them. */
  private static Optional<String> cpuOf(SbatchOptions options, Facts facts) {
    Optional<String> partition = options.get("partition");
    return partition.filter(names -> names.contains(",")).isPresent()
        ? Optional.empty()
        : facts
            .cluster()
            .offers()
            .partition(partition.orElse(null))
            .map(SlurmClusterStatus.Partition::cpuArchitecture);
  }
}
