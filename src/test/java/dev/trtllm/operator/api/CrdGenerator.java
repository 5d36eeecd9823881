package dev.trtllm.operator.api;

import static java.util.Objects.requireNonNullElse;

import dev.trtllm.operator.api.schema.FieldFormat;
import dev.trtllm.operator.api.schema.Formatted;
import dev.trtllm.operator.api.schema.OmitFields;
import io.fabric8.crdv2.generator.CRDGenerator;
import io.fabric8.crdv2.generator.CRDPostProcessor;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.IntOrString;
import io.fabric8.kubernetes.api.model.apiextensions.v1.CustomResourceColumnDefinition;
import io.fabric8.kubernetes.api.model.apiextensions.v1.CustomResourceColumnDefinitionBuilder;
import io.fabric8.kubernetes.api.model.apiextensions.v1.CustomResourceDefinition;
import io.fabric8.kubernetes.api.model.apiextensions.v1.JSONSchemaProps;
import io.fabric8.kubernetes.api.model.apiextensions.v1.ValidationRule;
import io.fabric8.kubernetes.api.model.apiextensions.v1.ValidationRuleBuilder;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.RecordComponent;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * Writes the CRDs with fabric8's generator, and adds what its annotations cannot say: the order of
 * columns, spellings on list items, and which fields are fixed.
 */
final class CrdGenerator implements CRDPostProcessor {
  private static final List<CustomResourceColumnDefinition> RUN_COLUMNS =
      List.of(
          column("Phase", "string", ".status.phase", 0),
          column("Job", "string", ".status.jobId", 0),
          column("Progress", "string", ".status.progress.summary", 0),
          column("Reason", "string", ".status.reason", 0),
          column("Duration", "string", ".status.duration", 0),
          column("Age", "date", ".metadata.creationTimestamp", 0),
          column("Silent", "date", ".status.progress.silentSince", 1),
          column("Cluster", "string", ".spec.clusterName", 1),
          column("Message", "string", ".status.message", 1));

  private static final List<CustomResourceColumnDefinition> CLUSTER_COLUMNS =
      List.of(
          column("Ready", "string", ".status.conditions[?(@.type==\"Ready\")].status", 0),
          column("Reason", "string", ".status.conditions[?(@.type==\"Ready\")].reason", 0),
          column("Host", "string", ".spec.ssh.host", 0),
          column("User", "string", ".spec.ssh.user", 0),
          column("Slurm", "string", ".status.slurmVersion", 0),
          column("Age", "date", ".metadata.creationTimestamp", 0),
          column("Channels", "string", ".status.channelSummary", 1),
          column("Message", "string", ".status.conditions[?(@.type==\"Ready\")].message", 1));

  private static final CustomResourceColumnDefinition CHANNEL_COLUMN =
      column("Channel", "string", ".metadata.labels." + Api.CHANNEL.replace(".", "\\."), 1);

  private record Kind(Class<?> spec, String description, String specDescription) {}

  private static final Map<String, Kind> KINDS =
      Map.of(
          "SlurmCluster",
              new Kind(
                  SlurmClusterSpec.class,
                  "How to reach a Slurm cluster: an SSH account on one of its login nodes.",
                  "The login, and what runs there inherit."),
          "TrtllmBuild",
              new Kind(
                  TrtllmBuildSpec.class,
                  "One compile of TensorRT-LLM on a Slurm cluster.",
                  "What to compile, and how. Only source is required."),
          "SlurmJob",
              new Kind(
                  SlurmJobSpec.class,
                  "One batch job or array on a Slurm cluster.",
                  "What to run, and how. One of script, scriptPath and command is required."));

  static void write(Path directory) {
    new CRDGenerator()
        .withMinQuotes(true)
        .withPostProcessor(new CrdGenerator())
        .inOutputDir(directory.toFile())
        .customResourceClasses(SlurmCluster.class, TrtllmBuild.class, SlurmJob.class)
        .generate();
  }

  @Override
  public HasMetadata process(HasMetadata resource, String crdVersion) {
    var crd = (CustomResourceDefinition) resource;
    Kind kind = KINDS.get(crd.getSpec().getNames().getKind());
    boolean isRun = RunSpec.class.isAssignableFrom(kind.spec());
    var version = crd.getSpec().getVersions().get(0);
    List<CustomResourceColumnDefinition> columns =
        new ArrayList<>(isRun ? RUN_COLUMNS : CLUSTER_COLUMNS);
    if (kind.spec() == TrtllmBuildSpec.class) {
      // The message stays last, as it is long.
      columns.add(columns.size() - 1, CHANNEL_COLUMN);
    }
    version.setAdditionalPrinterColumns(columns);

    JSONSchemaProps root = version.getSchema().getOpenAPIV3Schema();
    root.setDescription(kind.description());
    root.setRequired(List.of("spec"));
    JSONSchemaProps spec = root.getProperties().get("spec");
    spec.setDescription(kind.specDescription());
    spell(kind.spec(), spec);
    if (isRun) {
      add(spec, FixedFields.of(kind.spec(), spec).rule());
    }

    JSONSchemaProps status = root.getProperties().get("status");
    status.setDescription("What the operator has seen.");
    dropRules(status);
    JSONSchemaProps conditions = status.getProperties().get("conditions");
    conditions.setXKubernetesListType("map");
    conditions.setXKubernetesListMapKeys(List.of("type"));
    return crd;
  }

  private static void spell(Class<?> type, JSONSchemaProps schema) {
    for (RecordComponent field : type.getRecordComponents()) {
      JSONSchemaProps property = schema.getProperties().get(field.getName());
      JSONSchemaProps value =
          property.getItems() == null ? property : property.getItems().getSchema();
      Class<?> valueType = valueType(field);
      if (field.isAnnotationPresent(Formatted.class)) {
        FieldFormat format = field.getAnnotation(Formatted.class).value();
        value.setMaxLength((long) format.maxLength());
        format
            .rules()
            .forEach(
                rule ->
                    add(
                        value,
                        (rule.required() ? "" : "!") + "self.matches(r'^(" + rule.regex() + ")$')",
                        rule.message()));
      } else if (valueType == IntOrString.class) {
        // Before Kubernetes 1.34, CEL takes such a value to be megabytes long and refuses a regex
        // on it as too costly. So the pattern is exact, and the rule explains the usual mistakes.
        value.setPattern("^(" + BuildOptions.ARCHITECTURES + ")$");
        add(
            value,
            "type(self) == int ? self >= 10 && self < 1000 : !self.startsWith('sm') &&"
                + " !self.contains('.') && !self.contains(',')",
            BuildOptions.ARCHITECTURES_HELP);
      } else if (valueType.isRecord()) {
        spell(valueType, value);
      }
      if (field.isAnnotationPresent(OmitFields.class)) {
        List.of(field.getAnnotation(OmitFields.class).value())
            .forEach(value.getProperties()::remove);
      }
    }
  }

  /** The status repeats parts of a spec, which were checked there. */
  private static void dropRules(JSONSchemaProps schema) {
    schema.setXKubernetesValidations(null);
    schema.getProperties().values().forEach(CrdGenerator::dropRules);
    if (schema.getItems() != null) {
      dropRules(schema.getItems().getSchema());
    }
  }

  private static void add(JSONSchemaProps schema, String rule, String message) {
    add(schema, new ValidationRuleBuilder().withRule(rule).withMessage(message).build());
  }

  private static void add(JSONSchemaProps schema, ValidationRule rule) {
    List<ValidationRule> rules =
        new ArrayList<>(requireNonNullElse(schema.getXKubernetesValidations(), List.of()));
    rules.add(rule);
    schema.setXKubernetesValidations(rules);
  }

  private static Class<?> valueType(RecordComponent field) {
    return field.getGenericType() instanceof ParameterizedType list
        ? (Class<?>) list.getActualTypeArguments()[0]
        : field.getType();
  }

  private static CustomResourceColumnDefinition column(
      String name, String type, String path, int priority) {
    return new CustomResourceColumnDefinitionBuilder()
        .withName(name)
        .withType(type)
        .withJsonPath(path)
        .withPriority(priority == 0 ? null : priority)
        .build();
  }
}
