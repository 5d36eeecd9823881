package dev.trtllm.operator.api;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import dev.trtllm.operator.api.schema.Editable;
import dev.trtllm.operator.api.schema.FieldFormat;
import dev.trtllm.operator.api.schema.Formatted;
import dev.trtllm.operator.api.schema.ResourcePart;
import io.fabric8.generator.annotation.Max;
import io.fabric8.generator.annotation.Min;
import io.fabric8.generator.annotation.Size;
import io.fabric8.generator.annotation.ValidationRule;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The {@code slurm} block. No field has a schema default, because each can be inherited. */
@ResourcePart
@ValidationRule(
    value = "!(has(self.memory) && has(self.memoryPerCpu))",
    message = "set memory (for each node, such as 64G) or memoryPerCpu (such as 4G), not both")
@ValidationRule(
    value = "!(has(self.gpuType) && has(self.gpusPerNode) && self.gpusPerNode == 0)",
    message = "gpuType needs at least one GPU: set gpusPerNode: 1, or remove gpuType")
public record SlurmOptions(
    @JsonPropertyDescription(
            "The job's name in Slurm. Builds default to trtllm-compile.<ssh user>, jobs to the"
                + " resource's name.")
        @Formatted(FieldFormat.JOB_NAME)
        @Nullable String jobName,
    @JsonPropertyDescription(
            "Partition, or several with commas. Can be changed while the job is pending.")
        @Editable
        @Formatted(FieldFormat.SLURM_NAME)
        @Nullable String partition,
    @JsonPropertyDescription("Account to charge. Put a numeric one in quotes.")
        @Formatted(FieldFormat.SLURM_NAME)
        @Nullable String account,
    @JsonPropertyDescription("Quality of service.") @Formatted(FieldFormat.SLURM_NAME)
        @Nullable String qos,
    @JsonPropertyDescription(
            "Time limit, such as 02:00:00, 1-12:00:00, 2h or 90m. A build gets 2 hours, or more if"
                + " its CPUs need that. Can be changed later, as far as Slurm allows.")
        @Editable
        @Formatted(FieldFormat.TIME_LIMIT)
        @Nullable String timeLimit,
    @JsonPropertyDescription("Number of nodes.") @Min(1) @Max(100000) @Nullable Integer nodes,
    @JsonPropertyDescription("Tasks on each node.") @Min(1) @Max(4096)
        @Nullable Integer tasksPerNode,
    @JsonPropertyDescription(
            "GPUs on each node. A build gets 4, or as many as the nodes have, though a compile"
                + " needs none.")
        @Min(0)
        @Max(1024)
        @Nullable Integer gpusPerNode,
    @JsonPropertyDescription("GPU type, tag or MIG profile, such as h100, 48gb or a100_3g.20gb.")
        @Formatted(FieldFormat.GPU_TYPE)
        @Nullable String gpuType,
    @JsonPropertyDescription("Other generic resources, such as shard:4.")
        @Formatted(FieldFormat.GRES)
        @Nullable String gres,
    @JsonPropertyDescription("CPUs for each task. A build gets its share of a node.")
        @Min(1)
        @Max(65533)
        @Nullable Integer cpusPerTask,
    @JsonPropertyDescription(
            "Memory on each node, such as 64G. Not together with memoryPerCpu. A build gets 6 GiB"
                + " for each CPU.")
        @Formatted(FieldFormat.MEMORY)
        @Nullable String memory,
    @JsonPropertyDescription("Memory for each CPU, such as 4G. Not together with memory.")
        @Formatted(FieldFormat.MEMORY)
        @Nullable String memoryPerCpu,
    @JsonPropertyDescription("Node features to require, as sbatch --constraint takes them.")
        @Formatted(FieldFormat.CONSTRAINT)
        @Nullable String constraint,
    @JsonPropertyDescription("Nodes to run on, such as gpu[03-05].") @Formatted(FieldFormat.NODES)
        @Nullable String nodeList,
    @JsonPropertyDescription("Nodes to avoid.") @Formatted(FieldFormat.NODES)
        @Nullable String exclude,
    @JsonPropertyDescription(
            "Whether Slurm may start the job again after preemption or a node failure. Unset leaves"
                + " it to the site.")
        @Nullable Boolean requeue,
    @JsonPropertyDescription(
            "A warning signal before the time limit or preemption, such as USR1@120. B:USR1@120"
                + " sends it to the script rather than to its srun steps.")
        @Formatted(FieldFormat.SIGNAL)
        @Nullable String signal,
    @JsonPropertyDescription("Where Slurm sends mail about the job.")
        @Formatted(FieldFormat.MAIL_USER)
        @Nullable String mailUser,
    @JsonPropertyDescription("When Slurm sends mail, such as [END, FAIL].")
        @Size(max = 16)
        @Formatted(FieldFormat.MAIL_TYPE)
        List<String> mailTypes,
    @JsonPropertyDescription(
            "Further sbatch options, such as --exclusive. The fields above win over them.")
        @Size(max = 64)
        @Formatted(FieldFormat.SBATCH_ARGUMENT)
        List<String> extraArgs) {
  public static final SlurmOptions NONE =
      new SlurmOptions(
          null, null, null, null, null, null, null, null, null, null, null, null, null, null, null,
          null, null, null, null, List.of(), List.of());

  public SlurmOptions {
    mailTypes = Api.orEmpty(mailTypes);
    extraArgs = Api.orEmpty(extraArgs);
  }
}
