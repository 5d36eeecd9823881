package dev.trtllm.operator.slurm;

import dev.trtllm.operator.text.Megabytes;
import java.util.Comparator;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The accounts and qualities of service that a user has, and their limits, from sacctmgr. */
public record Associations(
    List<String> accounts, List<String> qos, @Nullable String defaultAccount, List<Limit> limits) {
  static final Associations NONE = new Associations(List.of(), List.of(), null, List.of());

  // The first column absorbs whatever a site's wrapper glues to the front of a line.
  static final String USER_FORMAT =
      "User,Cluster,Account,Partition,QOS,DefaultQOS,DefaultAccount,MaxWall,MaxTRES,MaxTRESPerNode,GrpTRES";
  static final String QOS_FORMAT =
      "Priority,Name,MinTRES,MaxWall,MaxTRES,MaxTRESPerNode,MaxTRESPU,MaxTRESPA,GrpTRES";

  /**
   * The most that one job can ever get under a QoS, or under an account if that is set.
   *
   * @param partition set if the account's limits hold for that partition only
   * @param qos for an account, the one that its jobs get unless they ask
   */
  public record Limit(
      @Nullable String account,
      @Nullable String partition,
      @Nullable String qos,
      @Nullable Long cpus,
      @Nullable Long megabytes,
      @Nullable Long gpus,
      @Nullable Long minGpus,
      @Nullable String timeLimit) {}

  /** {@code ofPartitions} are the QoS that hold for a job though its user does not have them. */
  static Associations parse(String user, String qos, String cluster, List<String> ofPartitions) {
    List<List<String>> ours =
        rows(user, USER_FORMAT).filter(row -> row.get(1).equalsIgnoreCase(cluster)).toList();
    List<String> names =
        ClusterInventory.names(ours.stream().flatMap(row -> Stream.of(row.get(4).split(",", -1))));
    Stream<Limit> ofAccounts =
        ours.stream()
            .filter(row -> name(row.get(2)) != null)
            .map(
                row ->
                    limit(
                        row.get(2),
                        row.get(3),
                        defaultQos(row.get(5), row.get(4)),
                        "",
                        row.subList(7, row.size())));
    Stream<Limit> ofQos =
        rows(qos, QOS_FORMAT)
            .filter(
                row ->
                    ours.isEmpty()
                        || names.contains(row.get(1))
                        || ofPartitions.contains(row.get(1)))
            .filter(row -> row.stream().skip(2).anyMatch(cell -> !cell.isEmpty()))
            .map(row -> limit("", "", row.get(1), row.get(2), row.subList(3, row.size())));
    return new Associations(
        ClusterInventory.names(ours.stream().map(row -> row.get(2))),
        names,
        ClusterInventory.names(ours.stream().map(row -> row.get(6))).stream()
            .findFirst()
            .orElse(null),
        Stream.concat(
                ofQos.limit(ClusterInventory.MAX_ITEMS),
                ofAccounts.limit(ClusterInventory.MAX_ITEMS))
            .toList());
  }

  /** Slurm's own rule: the default, or else the only one, or else normal. */
  private static String defaultQos(String declared, String all) {
    return !declared.isEmpty() ? declared : name(all) != null ? all : "normal";
  }

  /** {@code most} is the limit on time, and then lists such as {@code cpu=8,mem=64G}. */
  private static Limit limit(
      String account, String partition, String qos, String least, List<String> most) {
    String all = String.join(",", most);
    return new Limit(
        name(account),
        name(partition),
        name(qos),
        lowest(all, "cpu"),
        lowest(all, "mem"),
        lowest(all, "gres/gpu"),
        lowest(least, "gres/gpu(?::[^=,]+)?"),
        most.get(0).matches("[\\d:-]{1,20}") ? most.get(0) : null);
  }

  private static @Nullable Long lowest(String list, String resource) {
    // A count is a bare number, which reads as itself.
    return Pattern.compile("(?:^|,)" + resource + "=([^,]+)")
        .matcher(list)
        .results()
        .flatMap(item -> Megabytes.parse(item.group(1)).stream())
        .min(Comparator.naturalOrder())
        .orElse(null);
  }

  private static @Nullable String name(String text) {
    return ClusterInventory.IS_NAME.test(text) ? text : null;
  }

  private static Stream<List<String>> rows(String output, String format) {
    int columns = format.split(",", -1).length;
    return output
        .lines()
        .map(line -> List.of(line.split("\\|", -1)))
        .filter(row -> row.size() == columns);
  }
}
