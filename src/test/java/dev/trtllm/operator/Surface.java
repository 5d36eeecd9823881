package dev.trtllm.operator;

import dev.trtllm.operator.api.Api;
import dev.trtllm.operator.api.FailureReason;
import dev.trtllm.operator.api.Field;
import dev.trtllm.operator.api.FixedFields;
import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.api.SlurmClusterStatus;
import dev.trtllm.operator.cli.PluginParser;
import dev.trtllm.operator.metrics.Meters;
import dev.trtllm.operator.metrics.ProcessMeters;
import dev.trtllm.operator.site.Sites;
import io.fabric8.kubernetes.api.model.apiextensions.v1.JSONSchemaProps;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import picocli.CommandLine;

/**
 * What programs and manifests can rely on, a line each. An {@code offers} line must never go. A
 * {@code demands} line must never be new on a field that was there before.
 */
final class Surface {
  private Surface() {}

  static Set<String> current() throws IOException {
    Set<String> lines = new TreeSet<>();
    Field.all().forEach(field -> describe(field, lines));
    Stream.of(FailureReason.values()).forEach(reason -> lines.add("offers reason " + reason));
    documentedReasons().forEach(reason -> lines.add("offers reason " + reason));
    Stream.of(RunStatus.SUCCEEDED, RunStatus.FINISHED, RunStatus.STALLED, SlurmClusterStatus.READY)
        .forEach(type -> lines.add("offers condition " + type));
    Stream.of(
            Api.FINALIZER,
            Api.RUN_ID,
            Api.ABANDON,
            Api.RERUN_OF,
            Api.SCRIPT_FILE,
            Api.CHECKOUT,
            Api.CHANNEL,
            Api.KEEP,
            Api.LINK_VERSION)
        .forEach(key -> lines.add("offers metadata " + key));
    PluginParser.exitCodes().forEach(exit -> lines.add("offers exit " + exit));
    describe("trtllm-operator", new Flags().parser(Map.of()), lines);
    describe("kubectl-trtllm", PluginParser.create(), lines);
    describe(
        "values",
        new KubernetesSerialization()
            .unmarshal(Files.readString(Path.of("helm/trtllm-operator/values.yaml")), Map.class),
        lines);
    metrics().forEach(lines::add);
    return lines;
  }

  /**
   * What {@code current} takes away from, or newly asks of, those who wrote for {@code released}.
   */
  static List<String> breaks(Set<String> released, Set<String> current) {
    Set<String> fields =
        released.stream()
            .filter(line -> line.startsWith("offers field "))
            .map(line -> line.split(" ", -1)[2])
            .collect(Collectors.toSet());
    return Stream.concat(
            released.stream()
                .filter(line -> line.startsWith("offers ") && !current.contains(line))
                .map(line -> "no longer " + line),
            current.stream()
                .filter(
                    line ->
                        line.startsWith("demands ")
                            && !released.contains(line)
                            && fields.contains(line.split(" ", -1)[1]))
                .map(line -> "now " + line))
        .toList();
  }

  /**
   * Reasons other than failures have no one type, as Slurm's own words pass through. Ours are those
   * that the manual's tables name and the source spells out.
   */
  private static List<String> documentedReasons() throws IOException {
    StringBuilder source = new StringBuilder();
    try (Stream<Path> files = Files.walk(Path.of("src/main/java"))) {
      for (Path file : files.filter(Files::isRegularFile).toList()) {
        source.append(Files.readString(file));
      }
    }
    String manual =
        Files.readString(Path.of("docs/troubleshooting.md"))
            + Files.readString(Path.of("docs/clusters.md"));
    return manual
        .lines()
        .filter(line -> line.startsWith("| `"))
        .flatMap(row -> Pattern.compile("`([A-Z]\\w+)`").matcher(row.split("\\|", -1)[1]).results())
        .map(match -> match.group(1))
        .filter(reason -> source.indexOf('"' + reason + '"') >= 0)
        .toList();
  }

  private static void describe(Field field, Set<String> lines) {
    lines.add("offers field " + field.path() + " " + field.type());
    field.choices().forEach(choice -> lines.add("offers value " + field.path() + " " + choice));
    Optional.ofNullable(field.schema().getDefault())
        .ifPresent(value -> lines.add("offers default " + field.path() + " " + value));
    // Each counts for its own field, so that a new field is no new demand on the spec.
    field.schema().getXKubernetesValidations().stream()
        .flatMap(rule -> FixedFields.in(rule).stream())
        .flatMap(fixed -> fixed.paths().stream())
        .forEach(path -> lines.add("demands " + field.path() + "." + path + " fixed"));
    for (JSONSchemaProps schema : new LinkedHashSet<>(List.of(field.schema(), field.value()))) {
      Stream.of(
              schema.getRequired().stream().map(name -> "has " + name),
              Stream.ofNullable(schema.getMinimum()).map(bound -> "minimum " + bound),
              Stream.ofNullable(schema.getMaximum()).map(bound -> "maximum " + bound),
              Stream.ofNullable(schema.getMinLength()).map(bound -> "minLength " + bound),
              Stream.ofNullable(schema.getMaxLength()).map(bound -> "maxLength " + bound),
              Stream.ofNullable(schema.getMinItems()).map(bound -> "minItems " + bound),
              Stream.ofNullable(schema.getMaxItems()).map(bound -> "maxItems " + bound),
              Stream.ofNullable(schema.getPattern()).map(pattern -> "pattern " + pattern),
              schema.getXKubernetesValidations().stream()
                  .filter(rule -> FixedFields.in(rule).isEmpty())
                  .map(rule -> "rule " + rule.getRule()))
          .flatMap(demands -> demands)
          .filter(demand -> !field.path().contains(".status"))
          .forEach(demand -> lines.add("demands " + field.path() + " " + demand));
    }
  }

  private static void describe(String name, CommandLine command, Set<String> lines) {
    lines.add("offers command " + name);
    command
        .getCommandSpec()
        .options()
        .forEach(
            option ->
                Stream.of(option.names())
                    .forEach(flag -> lines.add("offers flag " + name + " " + flag)));
    command
        .getSubcommands()
        .forEach((subcommand, parser) -> describe(name + " " + subcommand, parser, lines));
  }

  private static void describe(String path, Map<?, ?> values, Set<String> lines) {
    values.forEach(
        (key, value) -> {
          lines.add("offers chart " + path + "." + key);
          if (value instanceof Map<?, ?> inner) {
            describe(path + "." + key, inner, lines);
          }
        });
  }

  private static Stream<String> metrics() {
    PrometheusMeterRegistry registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
    ProcessMeters.register(registry, () -> true);
    Meters meters = new Meters(registry);
    Sites.Key cluster = new Sites.Key("team", "default");
    meters.clusterSeen(cluster, true, Instant.EPOCH);
    meters.channelsSeen(cluster, Map.of("nightly", Instant.EPOCH));
    return registry
        .scrape()
        .lines()
        .filter(line -> line.startsWith("trtllm_"))
        .map(
            line ->
                "offers metric "
                    + line.substring(0, line.lastIndexOf(' ')).replaceAll("=\"[^\"]*\"", ""));
  }
}
