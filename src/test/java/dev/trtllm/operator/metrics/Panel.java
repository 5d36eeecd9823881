package dev.trtllm.operator.metrics;

import dev.trtllm.operator.e2e.Yaml;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** One Grafana panel. Its styles are fragments of Grafana's own model, laid over one another. */
final class Panel {
  private static final Map<String, String> DATA_SOURCE =
      new TreeMap<>(Map.of("type", "prometheus", "uid", "${datasource}"));
  private static final String RESULT_COLOURS =
      """
      fieldConfig:
        overrides:
          - matcher: {id: byName, options: Succeeded}
            properties: [{id: color, value: {mode: fixed, fixedColor: green}}]
          - matcher: {id: byName, options: Failed}
            properties: [{id: color, value: {mode: fixed, fixedColor: red}}]
          - matcher: {id: byRegexp, options: Cancelled|Skipped}
            properties: [{id: color, value: {mode: fixed, fixedColor: text}}]
      """;

  private final String type;
  private final String title;
  private final int width;
  private final List<String> styles = new ArrayList<>();
  private final List<Map<String, Object>> targets = new ArrayList<>();
  private String description = "";

  private Panel(String type, String title, int width, String style) {
    this.type = type;
    this.title = title;
    this.width = width;
    styles.add("fieldConfig: {defaults: {min: 0}, overrides: []}");
    styles.add(style);
  }

  /** Figures for now, or for the whole time range. */
  static Panel stat(String title, int width) {
    return new Panel(
        "stat",
        title,
        width,
        """
        options: {reduceOptions: {calcs: [lastNotNull]}, graphMode: none, textMode: value_and_name}
        fieldConfig: {defaults: {color: {mode: fixed, fixedColor: text}}}
        """);
  }

  static Panel ranking(String title, int width) {
    return new Panel(
        "bargauge",
        title,
        width,
        """
        options: {reduceOptions: {calcs: [lastNotNull]}, orientation: horizontal, displayMode: basic}
        fieldConfig: {defaults: {color: {mode: fixed, fixedColor: red}, displayName: "${__series.name}"}}
        """);
  }

  static Panel lines(String title, int width) {
    return new Panel(
        "timeseries",
        title,
        width,
        """
        options: {legend: {showLegend: true, displayMode: list, placement: bottom}, tooltip: {mode: multi}}
        fieldConfig: {defaults: {color: {mode: palette-classic}, custom: {lineInterpolation: stepAfter, fillOpacity: 10}}}
        """);
  }

  /** Few and wide, so that one build is a bar that can be seen. */
  static Panel bars(String title, int width) {
    return lines(title, width)
        .style(
            """
            interval: 5m
            maxDataPoints: 56
            fieldConfig: {defaults: {custom: {drawStyle: bars, barAlignment: -1, fillOpacity: 80, stacking: {mode: normal}}}}
            """);
  }

  Panel about(String text) {
    description = text;
    return this;
  }

  Panel unit(String unit, int decimals) {
    return field("{unit: %s, decimals: %d}".formatted(unit, decimals));
  }

  Panel whenEmpty(String text) {
    return field("{noValue: " + text + "}");
  }

  /** One colour below the threshold, and another from there on. */
  Panel colours(String below, double threshold, String above) {
    return field(
        "{color: {mode: thresholds}, thresholds: {mode: absolute, steps: [{color: %s}, {color: %s, value: %s}]}}"
            .formatted(below, above, threshold));
  }

  Panel colouredByResult() {
    return style(RESULT_COLOURS);
  }

  Panel field(String defaults) {
    return style("fieldConfig: {defaults: " + defaults + "}");
  }

  Panel query(String legend, String expression) {
    Map<String, Object> target = new LinkedHashMap<>();
    target.put("refId", String.valueOf((char) ('A' + targets.size())));
    target.put("legendFormat", legend);
    target.put(isChart() ? "range" : "instant", true);
    target.put("expr", expression);
    targets.add(target);
    return this;
  }

  int width() {
    return width;
  }

  Map<String, Object> model() {
    Map<String, Object> model = new LinkedHashMap<>();
    model.put("type", type);
    model.put("title", title);
    model.put("description", description);
    model.put("datasource", DATA_SOURCE);
    model.put("targets", targets);
    model.putAll(Yaml.merge(styles.toArray(String[]::new)));
    return model;
  }

  boolean isChart() {
    return type.equals("timeseries");
  }

  private Panel style(String fragment) {
    styles.add(fragment);
    return this;
  }
}
