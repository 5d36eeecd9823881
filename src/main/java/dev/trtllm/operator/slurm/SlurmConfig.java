package dev.trtllm.operator.slurm;

import dev.trtllm.operator.text.Printable;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What the controller says of itself. */
public record SlurmConfig(
    String clusterName, String version, boolean accounting, int maxArraySize) {
  static SlurmConfig of(String output) throws SlurmException {
    String name = value(output, "ClusterName");
    if (name.isEmpty()) {
      throw new SlurmException(
          "scontrol show config printed no ClusterName: " + Printable.lastWords(output, 200));
    }
    String size = value(output, "MaxArraySize");
    return new SlurmConfig(
        name,
        value(output, "SLURM_VERSION"),
        value(output, "AccountingStorageType").endsWith("slurmdbd"),
        size.matches("\\d{1,9}") ? Integer.parseInt(size) : 0);
  }

  private static String value(String output, String key) {
    Matcher line = Pattern.compile("(?m)^" + key + " += ([\\w./+-]{1,100})").matcher(output);
    return line.find() ? line.group(1) : "";
  }
}
