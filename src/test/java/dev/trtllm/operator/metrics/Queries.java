package dev.trtllm.operator.metrics;

/** The PromQL idioms of the dashboard. */
final class Queries {
  static final String RANGE = "$__range";

  private Queries() {}

  /** A metric's series for the chosen namespaces and clusters. */
  static String series(String metric, String... matchers) {
    return "trtllm_%s{namespace=~\"$namespace\", slurm_cluster=~\"$cluster\"%s}"
        .formatted(metric, matchers.length == 0 ? "" : ", " + String.join(", ", matchers));
  }

  /**
   * What each series counted in a window. increase() misses what a series had counted before its
   * first scrape, so one that began within the window is taken at its full value. The hour before
   * the window tells such a series from one that only missed a scrape.
   */
  static String counted(String series, String window) {
    return ("(max_over_time(%1$s[%2$s]) unless last_over_time(%1$s[1h] offset %2$s)"
            + " unless resets(%1$s[%2$s]) > 0) or increase(%1$s[%2$s])")
        .formatted(series, window);
  }

  static String total(String series, String window) {
    return "sum(" + counted(series, window) + ")";
  }

  /** Rounded, as increase() extrapolates. */
  static String count(String series, String window) {
    return "round(" + total(series, window) + ")";
  }

  static String countBy(String label, String series, String window) {
    return "round(sum by (%s) (%s))".formatted(label, counted(series, window));
  }

  /** Empty, and not NaN, where nothing was counted. */
  static String ratio(String part, String whole) {
    return "%s / (%s > 0)".formatted(part, whole);
  }

  static String quantile(double rank, String buckets, String window) {
    return "histogram_quantile(%s, sum by (le) (%s)) >= 0"
        .formatted(rank, counted(buckets, window));
  }
}
