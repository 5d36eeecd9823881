package dev.trtllm.operator.slurm;

import java.util.regex.Pattern;

/** Slurm's notation for nodes, such as {@code gpu[03-05,09],big1}. */
public final class HostList {
  private static final Pattern RANGE = Pattern.compile("\\[(\\d++)[^\\]]*+]");

  private HostList() {}

  /** The first node, which is the one that runs a job's batch script. */
  public static String first(String nodes) {
    return RANGE.matcher(nodes).replaceAll("$1").split(",", 2)[0];
  }
}
