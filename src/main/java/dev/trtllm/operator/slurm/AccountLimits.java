package dev.trtllm.operator.slurm;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The limits that hold for a user under one association or QoS.
 *
 * @param scope such as "account lab" or "QoS normal"
 * @param values by sacctmgr's names, such as MaxJobs; empty if there is no limit
 */
public record AccountLimits(String scope, Map<String, String> values) {
  private static final List<String> OF_BOTH =
      List.of(
          "GrpTRES",
          "GrpTRESMins",
          "GrpTRESRunMins",
          "GrpJobs",
          "GrpSubmit",
          "GrpWall",
          "MaxTRES",
          "MaxTRESPerNode",
          "MaxTRESMins",
          "MaxWall");
  private static final List<String> OF_ASSOCIATION =
      Stream.concat(OF_BOTH.stream(), Stream.of("MaxJobs", "MaxSubmit")).toList();
  private static final List<String> OF_QOS =
      Stream.concat(
              OF_BOTH.stream(),
              Stream.of(
                  "MaxTRESPU",
                  "MaxJobsPU",
                  "MaxSubmitPU",
                  "MaxTRESPA",
                  "MaxJobsPA",
                  "MaxSubmitPA",
                  "MinTRES"))
          .toList();
  private static final Pattern PARTITION_QOS =
      Pattern.compile("PartitionName=(\\S++).*? QoS=(\\S++)");

  static List<AccountLimits> of(ClusterLoad.Source slurm, String cluster, String user)
      throws IOException {
    List<Map<String, String>> own = associations(slurm, cluster, "user=" + user);
    if (own.isEmpty()) {
      throw new SlurmException("sacctmgr shows no account of the user " + user + ".");
    }
    List<AccountLimits> all = new ArrayList<>();
    for (Map<String, String> row : own) {
      String partition = row.containsKey("Partition") ? " in " + row.get("Partition") : "";
      all.add(of(user + " under account " + row.get("Account") + partition, row, OF_ASSOCIATION));
    }
    // An account's Grp limits are shared by its users, whose own rows do not show them.
    String accounts =
        String.join(
            ",", ClusterInventory.names(own.stream().map(row -> row.getOrDefault("Account", ""))));
    associations(slurm, cluster, "account=" + accounts).stream()
        .filter(row -> !row.containsKey("User"))
        .map(
            row ->
                of(
                    "all users of account " + row.get("Account"),
                    row,
                    OF_BOTH.stream().filter(name -> name.startsWith("Grp")).toList()))
        .filter(limits -> !limits.values().isEmpty())
        .forEach(all::add);
    all.addAll(ofQos(slurm, own));
    return all;
  }

  /** Those that the user may choose, and those that come with a partition. */
  private static List<AccountLimits> ofQos(ClusterLoad.Source slurm, List<Map<String, String>> own)
      throws IOException {
    Map<String, Map<String, String>> byName = new HashMap<>();
    rows(slurm, List.of("qos"), List.of("Name"), OF_QOS)
        .forEach(row -> byName.put(row.getOrDefault("Name", ""), row));
    Stream<AccountLimits> chosen =
        ClusterInventory.names(
                own.stream().flatMap(row -> Stream.of(row.getOrDefault("QOS", "").split(",", -1))))
            .stream()
            .map(name -> of("QoS " + name, byName.getOrDefault(name, Map.of()), OF_QOS));
    Stream<AccountLimits> given =
        PARTITION_QOS
            .matcher(slurm.ask(List.of("scontrol", "--oneliner", "show", "partition")))
            .results()
            .map(
                pair ->
                    of(
                        "partition " + pair.group(1),
                        byName.getOrDefault(pair.group(2), Map.of()),
                        OF_QOS))
            .filter(limits -> !limits.values().isEmpty());
    return Stream.concat(chosen, given).toList();
  }

  private static AccountLimits of(String scope, Map<String, String> row, List<String> names) {
    Map<String, String> values = new LinkedHashMap<>();
    names.stream()
        .filter(row::containsKey)
        .forEach(name -> values.put(name, row.getOrDefault(name, "")));
    return new AccountLimits(scope, values);
  }

  private static List<Map<String, String>> associations(
      ClusterLoad.Source slurm, String cluster, String condition) throws IOException {
    return rows(
        slurm,
        List.of("assoc", "cluster=" + cluster, condition),
        List.of("Account", "User", "Partition", "QOS"),
        OF_ASSOCIATION);
  }

  /** Each row's cells that are not empty, by the name of their column. */
  private static List<Map<String, String>> rows(
      ClusterLoad.Source slurm, List<String> what, List<String> keys, List<String> limits)
      throws IOException {
    // The first column absorbs whatever a site's wrapper glues to the front of a line.
    List<String> columns = Stream.of(List.of("ID"), keys, limits).flatMap(List::stream).toList();
    List<String> words = new ArrayList<>(List.of("sacctmgr", "--noheader", "--parsable2", "show"));
    words.addAll(what);
    words.add("format=" + String.join(",", columns));
    return slurm
        .ask(words)
        .lines()
        .map(line -> line.split("\\|", -1))
        .filter(cells -> cells.length == columns.size())
        .map(
            cells ->
                IntStream.range(0, cells.length)
                    .filter(i -> !cells[i].isBlank())
                    .boxed()
                    .collect(Collectors.toMap(columns::get, i -> cells[i].strip())))
        .toList();
  }
}
