package dev.trtllm.operator.cli.connect;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.trtllm.operator.api.InheritedSettings;
import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.SlurmClusterSpec;
import dev.trtllm.operator.api.SlurmClusterStatus;
import dev.trtllm.operator.api.SlurmClusterStatus.Partition;
import dev.trtllm.operator.api.TrtllmBuildSpec;
import dev.trtllm.operator.cli.core.BuildPreview;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** What a build with only a source asks for on a cluster, and where it could do without GPUs. */
record CompileAdvice(SlurmClusterSpec spec, SlurmClusterStatus status) {
  private static final KubernetesSerialization JSON = new KubernetesSerialization();
  private static final TrtllmBuildSpec BUILD =
      JSON.convertValue(Map.of("source", Map.of("path", "/source")), TrtllmBuildSpec.class);

  /** Sites keep such nodes for copying data, and do not want compiles on them. */
  private static final Pattern FOR_TRANSFERS = Pattern.compile("(?i)datamover|transfer|xfer|dtn");

  /** A partition without GPUs, and the {@code compile} block that sends builds there. */
  record Suggestion(String partition, ObjectNode compile, int cpus) {}

  Optional<JobStatus.Request> request() {
    return BuildPreview.of(BUILD, spec, status);
  }

  /** Nothing is suggested to someone who has already chosen. */
  Optional<Suggestion> suggestion() {
    if ((spec.compile() != null && spec.compile().partition() != null)
        || request().filter(request -> request.gpus() > 0).isEmpty()) {
      return Optional.empty();
    }
    // The wheel is for the CPUs of the nodes that would have compiled it.
    Optional<String> architecture =
        status
            .partition(InheritedSettings.from(spec).slurm().partition())
            .map(Partition::cpuArchitecture);
    return status.partitions().stream()
        .filter(
            partition ->
                architecture.isPresent() && architecture.get().equals(partition.cpuArchitecture()))
        .filter(
            partition ->
                partition.gpuTypes().isEmpty()
                    && (partition.gpusPerNode() == null || partition.gpusPerNode() == 0))
        .filter(partition -> !isForTransfers(partition.name()) && !mayDemandGpus(partition))
        .flatMap(partition -> compilingIn(partition.name()).stream())
        .max(Comparator.comparing(this::usesAllItsCpus).thenComparingInt(Suggestion::cpus));
  }

  /** Where memory comes with CPUs, a build asks for more of them than it has compilers. */
  private boolean usesAllItsCpus(Suggestion suggestion) {
    return status.partition(suggestion.partition()).map(Partition::maxMemoryPerCpu).isEmpty();
  }

  private boolean isForTransfers(String partition) {
    return FOR_TRANSFERS.matcher(partition).find()
        || (spec.transfer() != null && partition.equals(spec.transfer().partition()));
  }

  /** Under such a QoS, a job without a GPU would wait for ever. */
  private boolean mayDemandGpus(Partition partition) {
    String chosen = InheritedSettings.from(spec).slurm().qos();
    List<String> applying =
        new ArrayList<>(Stream.of(partition.qos(), chosen).filter(Objects::nonNull).toList());
    status.limits().stream()
        .filter(limit -> chosen == null && limit.account() != null)
        .flatMap(limit -> Stream.ofNullable(limit.qos()))
        .forEach(applying::add);
    return status.limits().stream()
        .anyMatch(
            limit ->
                limit.minGpus() != null && limit.minGpus() > 0 && applying.contains(limit.qos()));
  }

  /** Empty if a build would still hold GPUs there, or would be too small. */
  private Optional<Suggestion> compilingIn(String partition) {
    ObjectNode compile = JsonNodeFactory.instance.objectNode().put("partition", partition);
    if (InheritedSettings.from(spec).slurm().gpusPerNode() != null) {
      compile.put("gpusPerNode", 0);
    }
    ObjectNode changed = JSON.convertValue(spec, ObjectNode.class);
    changed.withObjectProperty("compile").setAll(compile);
    return new CompileAdvice(JSON.convertValue(changed, SlurmClusterSpec.class), status)
        .request()
        .filter(request -> request.gpus() == 0 && request.warning() == null)
        .map(JobStatus.Request::cpus)
        .map(cpus -> new Suggestion(partition, compile, cpus));
  }
}
