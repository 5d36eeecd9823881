package dev.trtllm.operator.slurm;

import dev.trtllm.operator.text.KeyValues;
import dev.trtllm.operator.text.Printable;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * What a cluster offers one user. It serves messages and defaults, and never refuses a job. Any
 * part may be empty, since PrivateData can hide it.
 *
 * @param sbatchVariables those of the login that bear on a job's place or size
 */
public record ClusterInventory(
    List<Partition> partitions, Associations associations, Map<String, String> sbatchVariables) {
  public static final ClusterInventory UNKNOWN =
      new ClusterInventory(List.of(), Associations.NONE, Map.of());

  /** Bounds each list, as all of this goes into a status. */
  static final int MAX_ITEMS = 200;

  static final Predicate<String> IS_NAME = Pattern.compile("[\\w.+@:-]{1,128}").asMatchPredicate();

  private static final Pattern VARIABLE =
      Pattern.compile(
          "SBATCH_(PARTITION|ACCOUNT|QOS|RESERVATION|TIMELIMIT|EXCLUSIVE|GRES|GPUS(_PER_\\w+)?|CPUS_PER_\\w+|MEM_PER_\\w+)");

  static Map<String, String> variables(String environment) {
    Map<String, String> variables = KeyValues.parse(environment);
    variables.keySet().removeIf(VARIABLE.asMatchPredicate().negate());
    variables.replaceAll((name, value) -> Printable.clip(value.strip(), 256));
    return variables;
  }

  static List<String> names(Stream<String> names) {
    return names.filter(IS_NAME).distinct().sorted().limit(MAX_ITEMS).toList();
  }
}
