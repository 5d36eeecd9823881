package dev.trtllm.operator.cli.submit;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.trtllm.operator.api.Api;
import dev.trtllm.operator.api.InheritedSettings;
import dev.trtllm.operator.api.RunKind;
import dev.trtllm.operator.api.SlurmCluster;
import dev.trtllm.operator.api.SlurmClusterStatus;
import dev.trtllm.operator.api.SlurmOptions;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The manifests of a new build, and of the job that runs with its wheel. */
record JobAfterBuild(ObjectNode build, ObjectNode job) {
  /** Such a script has to stay on the node, where Slurm's commands are. Comments do not count. */
  private static final Pattern STARTS_OWN_TASKS =
      Pattern.compile("(?m)^(#SBATCH.*--container-image|(?![ \\t]*#).*\\bsrun\\b)");

  /** The job is the test, so the build spends no job of its own on one. */
  static JobAfterBuild installing(ObjectNode build, ObjectNode job) {
    if (!build.path("spec").has("install")) {
      build.withObject("/spec/install").putArray("test");
    }
    if (!STARTS_OWN_TASKS.matcher(job.at("/spec/script").asText()).find()) {
      job.withObject("/spec/container");
    }
    return new JobAfterBuild(build, job);
  }

  /** The edge of a job's manifest from the build whose wheel it gets. */
  static Optional<ObjectNode> edge(ObjectNode job) {
    return job.at("/spec/after")
        .valueStream()
        .filter(edge -> edge.path("kind").asText().equals(RunKind.TRTLLM_BUILD.toString()))
        .map(ObjectNode.class::cast)
        .findFirst();
  }

  /** The job runs where the build does, since that is where the wheel is installed. */
  void alignJob() {
    share("/metadata", "namespace");
    share("/spec", "clusterName");
    if (job.path("spec").has("container")) {
      share("/spec/container", "runtime");
    }
  }

  /**
   * The package does not import without a GPU's driver. A script and a rerun say what they need.
   */
  void defaultToOneGpu(SlurmCluster cluster) {
    JsonNode own = job.at("/spec/slurm");
    SlurmOptions defaults = InheritedSettings.from(cluster.getSpec()).slurm();
    boolean open =
        job.path("spec").has("command")
            && !job.at("/metadata/annotations").has(Api.RERUN_OF)
            && Stream.of("gpusPerNode", "gres", "extraArgs").noneMatch(own::has)
            && defaults.gpusPerNode() == null
            && defaults.gres() == null
            && defaults.extraArgs().stream()
                .noneMatch(option -> option.matches("(-G|--gpus|--gres).*"));
    if (open
        && Optional.ofNullable(cluster.getStatus())
                .flatMap(
                    status -> status.partition(own.path("partition").asText(defaults.partition())))
                .map(SlurmClusterStatus.Partition::gpusPerNode)
                .orElse(0)
            > 0) {
      job.withObject("/spec/slurm").put("gpusPerNode", 1);
    }
  }

  /** Such a job would test whichever package its own image has, and might well pass. */
  Optional<String> warning() {
    JsonNode spec = job.path("spec");
    return !spec.has("container")
            && Stream.of("TRTLLM_INSTALLATION", "TRTLLM_WHEEL").noneMatch(spec.toString()::contains)
            && !build.at("/spec/container/runtime").asText().equals("None")
        ? Optional.of(
            "Warning: the job starts outside the build's container, so it may test another"
                + " tensorrt_llm than this build's. To be sure, have its tasks run in $TRTLLM_IMAGE"
                + " and source $TRTLLM_INSTALLATION/activate.")
        : Optional.empty();
  }

  /** So that the job's status can suggest {@code rerun --local}. */
  void shareCheckout() {
    share("/metadata/annotations", Api.CHECKOUT);
  }

  /** A generated name is known only once the build exists. */
  void link(String buildName) {
    edge(job)
        .orElseGet(() -> job.withArray("/spec/after").addObject())
        .put("kind", RunKind.TRTLLM_BUILD.toString())
        .put("name", buildName);
  }

  private void share(String parent, String field) {
    JsonNode value = build.at(parent).get(field);
    if (value != null) {
      job.withObject(parent).set(field, value);
    }
  }
}
