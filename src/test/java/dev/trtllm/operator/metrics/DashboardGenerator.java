package dev.trtllm.operator.metrics;

import static dev.trtllm.operator.metrics.Queries.RANGE;
import static dev.trtllm.operator.metrics.Queries.count;
import static dev.trtllm.operator.metrics.Queries.countBy;
import static dev.trtllm.operator.metrics.Queries.quantile;
import static dev.trtllm.operator.metrics.Queries.ratio;
import static dev.trtllm.operator.metrics.Queries.series;
import static dev.trtllm.operator.metrics.Queries.total;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.trtllm.operator.e2e.Yaml;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** The source of the chart's Grafana dashboard, whose queries are too repetitive to edit there. */
final class DashboardGenerator {
  private static final String BUILD = "Build";
  private static final String JOB = "Job";
  private static final String STEP = "$__interval";
  private static final String SUCCEEDED = "result=\"Succeeded\"";
  private static final String FRAME =
      """
      uid: trtllm-operator
      title: TensorRT-LLM builds on Slurm
      tags: [trtllm-operator]
      schemaVersion: 39
      graphTooltip: 1
      refresh: 1m
      time: {from: now-7d, to: now}
      templating:
        list:
          - {name: datasource, label: Data source, type: datasource, query: prometheus}
      """;
  private static final String VARIABLE =
      """
      templating:
        list:
          - name: %s
            label: %s
            type: query
            datasource: {type: prometheus, uid: "${datasource}"}
            query: '%s'
            refresh: 2
            sort: 1
            multi: true
            includeAll: true
            allValue: .*
            current: {text: All, value: $__all}
      """;

  private final List<Map<String, Object>> panels = new ArrayList<>();
  private int top;

  private DashboardGenerator() {}

  static String json() throws JsonProcessingException {
    Map<String, Object> model =
        new LinkedHashMap<>(
            Yaml.merge(
                FRAME,
                VARIABLE.formatted(
                    "namespace", "Namespace", "label_values(trtllm_builds, namespace)"),
                VARIABLE.formatted(
                    "cluster",
                    "Slurm cluster",
                    "label_values(trtllm_builds{namespace=~\"$namespace\"}, slurm_cluster)")));
    model.put("panels", new DashboardGenerator().layOut());
    return new ObjectMapper().writerWithDefaultPrettyPrinter().writeValueAsString(model) + "\n";
  }

  private List<Map<String, Object>> layOut() {
    row("Is Slurm reachable?", health());
    row("Which builds are queued and running?", live(BUILD));
    row("Do builds succeed?", outcomes(BUILD));
    row("How long do builds wait and take?", times(BUILD));
    row("How soon is a change tested?", editToTest());
    row("Why do builds fail?", failures(BUILD));
    row("What do the caches save?", caches());
    row("How many GPU-hours were used?", gpuHours());
    row("What load do we put on the cluster?", load());
    row("Which SlurmJobs are queued and running?", live(JOB));
    row("Do SlurmJobs succeed?", outcomes(JOB));
    row("How long do SlurmJobs wait and take?", times(JOB));
    row("Why do SlurmJobs fail?", failures(JOB));
    return panels;
  }

  private static List<Panel> health() {
    String cluster = "{{namespace}}/{{slurm_cluster}}";
    return List.of(
        Panel.stat("Slurm", 8)
            .about("Whether Slurm answered when last asked. If not, describe the SlurmCluster.")
            .unit("none", 0)
            .colours("red", 1, "green")
            .field("{mappings: [{type: value, options: {'0': {text: Down}, '1': {text: Up}}}]}")
            .whenEmpty("No SlurmCluster")
            .query(cluster, "max by (namespace, slurm_cluster) (" + series("slurm_up") + ")"),
        Panel.stat("SSH certificate expires in", 8)
            .about("Renew ssh-certificate in the cluster's Secret before then.")
            .unit("dtdurations", 1)
            .colours("red", 7200, "green")
            .whenEmpty("No certificate")
            .query(
                cluster,
                "max by (namespace, slurm_cluster) (%s) - time()"
                    .formatted(series("slurm_credential_expiry_timestamp_seconds"))),
        Panel.stat("Operator", 4)
            .about("Replicas that reconcile. With none, the other panels are out of date.")
            .unit("none", 0)
            .colours("red", 1, "green")
            .query("Leading", "sum(trtllm_operator_leader) or vector(0)"),
        Panel.stat("Stalled", 4)
            .about("Runs that need a person. Their status.message says what to do.")
            .unit("none", 0)
            .colours("green", 1, "red")
            .query("Builds", "sum(" + series("builds_stalled") + ")")
            .query("Jobs", "sum(" + series("jobs_stalled") + ")"));
  }

  private static List<Panel> live(String kind) {
    String live = series(metric(kind, "s"), "phase=~\"Pending|Running\"");
    return List.of(
        Panel.stat(kind + "s now", 6)
            .about("Pending includes those that are held, or wait for a parent or a checkout.")
            .unit("none", 0)
            .query("{{phase}}", "sum by (phase) (" + live + ")"),
        Panel.stat(kind + " waiting longest", 4)
            .about("Among those that are pending now, and not on hold.")
            .unit("s", 0)
            .query("Pending for", "max(" + series(metric(kind, "_longest_pending_seconds")) + ")"),
        Panel.lines(kind + "s pending and running", 14)
            .about("The most at any one time in each step, so that a short run still shows.")
            .unit("none", 0)
            .field("{custom: {axisSoftMax: 3}}")
            .query(
                "{{phase}}",
                "sum by (phase) (max by (namespace, slurm_cluster, phase) (max_over_time(%s[$__rate_interval])))"
                    .formatted(live)));
  }

  private static List<Panel> outcomes(String kind) {
    String finished = metric(kind, "s_finished_total");
    return List.of(
        Panel.stat(kind + " success rate", 4)
            .about("Of those that succeeded or failed in the time range.")
            .unit("percentunit", 0)
            .colours("orange", 0.8, "green")
            .whenEmpty("None finished")
            .query(
                "Success rate",
                ratio(
                    count(series(finished, SUCCEEDED), RANGE),
                    count(series(finished, "result=~\"Succeeded|Failed\""), RANGE))),
        Panel.stat(kind + "s finished", 5)
            .about("In the time range, by result.")
            .unit("none", 0)
            .colouredByResult()
            .whenEmpty("None")
            .query("{{result}}", countBy("result", series(finished), RANGE) + " > 0"),
        Panel.stat(kind + " last succeeded", 4)
            .about("The latest success that the operator knew of in the time range.")
            .unit("dateTimeFromNow", 0)
            .whenEmpty("None")
            .query(
                "Last success",
                "1000 * max(max_over_time(%s[%s])) > 0"
                    .formatted(series(metric(kind, "_last_success_timestamp_seconds")), RANGE)),
        Panel.bars(kind + " results over time", 11)
            .about("Each bar counts those that ended in its span, and appears when that is over.")
            .unit("none", 0)
            .colouredByResult()
            .query("{{result}}", countBy("result", series(finished), STEP)));
  }

  private static List<Panel> times(String kind) {
    String queue = metric(kind, "_queue_seconds");
    String run = metric(kind, "_duration_seconds");
    String estimated = " The mean is exact; the median and p95 are estimated from buckets.";
    return List.of(
        spread(kind + " wait in the queue", queue)
            .about("From the submission of the main job to its start." + estimated),
        spread(kind + " time on nodes", run, SUCCEEDED)
            .about("Of those that succeeded, with all steps and attempts." + estimated),
        Panel.lines(kind + " times over the last day", 12)
            .about("Each point covers the 24 hours before it, as runs may be few.")
            .unit("s", 0)
            .query("Wait, median", quantile(0.5, series(queue + "_bucket"), "1d"))
            .query("Wait, p95", quantile(0.95, series(queue + "_bucket"), "1d"))
            .query("On nodes, median", quantile(0.5, series(run + "_bucket", SUCCEEDED), "1d"))
            .query("On nodes, p95", quantile(0.95, series(run + "_bucket", SUCCEEDED), "1d")));
  }

  private static List<Panel> editToTest() {
    String tested = "build_tested_seconds";
    String wheels = "build_wheels_total";
    String compiled = "compiled=\"true\"";
    String uncompiled = "compiled=\"false\"";
    String about =
        " From the build's creation to its passed smoke test, with all waits in the queue.";
    return List.of(
        spread("To a tested wheel, without a compile", tested, uncompiled)
            .about("Builds with install that reused a wheel or its binaries." + about),
        spread("To a tested wheel, with a compile", tested, compiled)
            .about("Builds with install that compiled." + about),
        Panel.stat("Builds that compiled nothing", 4)
            .about("Of those that ended with a wheel in the time range.")
            .unit("percentunit", 0)
            .whenEmpty("No wheels")
            .query(
                "Share",
                ratio(count(series(wheels, uncompiled), RANGE), count(series(wheels), RANGE))),
        Panel.lines("To a tested wheel over the last day", 8)
            .about("Each point is the median of the 24 hours before it.")
            .unit("s", 0)
            .query("Without a compile", quantile(0.5, series(tested + "_bucket", uncompiled), "1d"))
            .query("With a compile", quantile(0.5, series(tested + "_bucket", compiled), "1d")));
  }

  private static Panel spread(String title, String histogram, String... matchers) {
    String buckets = series(histogram + "_bucket", matchers);
    return Panel.stat(title, 6)
        .unit("s", 1)
        .whenEmpty("None in this range")
        .query("Median", quantile(0.5, buckets, RANGE))
        .query("p95", quantile(0.95, buckets, RANGE))
        .query(
            "Mean",
            ratio(
                total(series(histogram + "_sum", matchers), RANGE),
                total(series(histogram + "_count", matchers), RANGE)));
  }

  private static List<Panel> failures(String kind) {
    return List.of(
        Panel.ranking(kind + " failures by reason", 18)
            .about("In the time range. Each run's status.failure has the log's lines and a hint.")
            .unit("none", 0)
            .whenEmpty("No failures")
            .query(
                "{{reason}}",
                "sort_desc(%s > 0)"
                    .formatted(countBy("reason", series(metric(kind, "_failures_total")), RANGE))),
        Panel.stat(kind + " retries", 6)
            .about("Further attempts in the time range, as after a node or network failure.")
            .unit("none", 0)
            .query("Retries", count(series(metric(kind, "_retries_total")), RANGE)));
  }

  private static List<Panel> caches() {
    String calls = "build_ccache_calls_total";
    return List.of(
        Panel.stat("ccache hit rate", 6)
            .about("Compiler calls that ccache answered, in builds that ended in the time range.")
            .unit("percentunit", 0)
            .whenEmpty("No calls")
            .query(
                "Hit rate",
                ratio(total(series(calls, "result=\"hit\""), RANGE), total(series(calls), RANGE))),
        Panel.stat("Wheels reused", 6)
            .about("Builds with build.reuse that took an earlier wheel, and compiled nothing.")
            .unit("none", 0)
            .query("Builds", count(series("builds_reused_total"), RANGE)),
        Panel.bars("Compiler calls over time", 12)
            .about("Hits and misses of ccache, counted when each compile ends.")
            .unit("short", 0)
            .query("{{result}}", countBy("result", series(calls), STEP)));
  }

  private static List<Panel> gpuHours() {
    String builds = series("build_gpu_seconds_total");
    String jobs = series("job_gpu_seconds_total");
    return List.of(
        Panel.stat("GPU-hours", 8)
            .about("GPUs allocated times hours run, of Slurm jobs that ended in the time range.")
            .unit("'suffix: GPU-h'", 1)
            .query("Builds", total(builds, RANGE) + " / 3600")
            .query("Jobs", total(jobs, RANGE) + " / 3600"),
        Panel.bars("GPU-hours over time", 16)
            .about("All of a Slurm job's hours are counted when it ends.")
            .unit("'suffix: GPU-h'", 1)
            .query("Builds", total(builds, STEP) + " / 3600")
            .query("Jobs", total(jobs, STEP) + " / 3600"));
  }

  private static List<Panel> load() {
    String commands = "slurm_commands_total";
    return List.of(
        Panel.lines("Slurm commands", 12)
            .about("One squeue covers all jobs, and there is next to none while no job is live.")
            .unit("opm", 1)
            .query(
                "{{command}}",
                "60 * sum by (command) (rate(%s[$__rate_interval]))".formatted(series(commands))),
        Panel.ranking("Slurm commands that failed", 6)
            .about("In the time range. A submission that Slurm rejects counts as well.")
            .unit("short", 0)
            .whenEmpty("None")
            .query(
                "{{command}}",
                countBy("command", series(commands, "result=\"error\""), RANGE) + " > 0"),
        Panel.stat("SSH logins", 6)
            .about("In the time range. Connections are kept, so many logins mean lost ones.")
            .unit("short", 0)
            .query("{{result}}", countBy("result", series("slurm_logins_total"), RANGE)));
  }

  private static String metric(String kind, String suffix) {
    return kind.toLowerCase(Locale.ROOT) + suffix;
  }

  private void row(String title, List<Panel> members) {
    place(Yaml.parse("{type: row, title: '" + title + "', collapsed: false}"), 0, 24, 1);
    top++;
    int height = members.stream().anyMatch(Panel::isChart) ? 7 : 5;
    int left = 0;
    for (Panel panel : members) {
      place(panel.model(), left, panel.width(), height);
      left += panel.width();
    }
    top += height;
  }

  private void place(Map<String, Object> model, int left, int width, int height) {
    Map<String, Object> placed = new LinkedHashMap<>(model);
    placed.put("id", panels.size() + 1);
    placed.put(
        "gridPos", Yaml.parse("{x: %d, y: %d, w: %d, h: %d}".formatted(left, top, width, height)));
    panels.add(placed);
  }
}
