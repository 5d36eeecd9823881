package dev.trtllm.operator.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.trtllm.operator.api.Api;
import dev.trtllm.operator.api.Condition;
import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.Phase;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.ToDoubleFunction;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The dashboard's queries and the alerts, against real Prometheus. */
class MonitoringIT {
  private static final Path ALERTS = Path.of(Installation.CHART, "files/alerts.yaml");
  private static final String ONE_GPU = "slurm: {gpusPerNode: 1}";

  @Test
  void theAlertsFireWhenTheyShouldAndOnlyThen() {
    assertThat(Program.output("promtool", "test", "rules", "src/test/resources/alerts-test.yaml"))
        .contains("SUCCESS");
  }

  @Test
  void everyPanelShowsWhatHappened() throws IOException {
    Sandbox.start("prometheus");
    Tenant tenant = Tenant.create("watched", "");
    Path target =
        Path.of(Sandbox.variable("SANDBOX_PROMETHEUS_TARGETS"), tenant.namespace() + ".json");
    Dashboard dashboard = new Dashboard(tenant.namespace());
    try (OperatorProcess operator = OperatorProcess.start(tenant)) {
      Workspace space = Workspace.create();
      RunHandle failed = failAfterOneRetry(tenant, space);

      // Only now is it scraped, so Prometheus never sees these counters at 0.
      Sandbox.write(target, "[{\"targets\": [\"" + operator.address() + "\"]}]");
      Sandbox.eventually("the very first failure")
          .untilAsserted(
              () -> {
                assertThat(dashboard.panel("Build failures by reason"))
                    .isEqualTo(Map.of("CompileError", 1.0));
                assertThat(dashboard.panel("Build success rate"))
                    .isEqualTo(Map.of("Success rate", 0.0));
                assertThat(dashboard.panel("Build time on nodes")).isEmpty();
              });

      Story story = Story.play(tenant, space, failed);
      Sandbox.eventually("the panels")
          .pollInterval(Duration.ofSeconds(1))
          .untilAsserted(
              () -> {
                checkHealth(dashboard, tenant, story);
                checkRuns(dashboard, "Build", story.builds(), "CompileError", 1);
                checkRuns(dashboard, "Job", story.jobs(), "NonZeroExit", 0);
                checkSavingsAndCost(dashboard, story);
                checkEditToTest(dashboard, story);
                checkLoad(dashboard, operator);
              });

      assertThat(dashboard.unreadPanels()).isEmpty();
      assertThat(dashboard.choices("namespace")).contains(tenant.namespace());
      assertThat(dashboard.choices("cluster")).containsExactlyInAnyOrder("default", "expired");
      checkAlerts(dashboard);
      checkExposition(operator.get("/metrics").body());
      assertThat(Stream.of("/healthz", "/readyz").map(path -> operator.get(path).statusCode()))
          .as("the probes, with a cluster down")
          .containsOnly(200);
      story.end();
    } finally {
      Files.deleteIfExists(target);
    }
  }

  private static RunHandle failAfterOneRetry(Tenant tenant, Workspace space) {
    Path script = space.source().resolve("scripts/build_wheel.py");
    Sandbox.write(
        script,
        """
        import os, sys
        if not os.path.exists('%1$s'):
            os.mkdir('%1$s')
            sys.exit('fatal: Could not resolve host: example.org')
        """
                .formatted(space.root().resolve("tried"))
            + Sandbox.read(script));
    space.breakSource();
    RunHandle build = tenant.build(space.build(), ONE_GPU);
    assertThat(build.awaitFailure("CompileError").jobs()).hasSize(2);
    return build;
  }

  /** Of each kind: one run failed, two succeeded, one runs, and two are pending. */
  private record Story(List<RunHandle> builds, List<RunHandle> jobs, Instant expiry) {
    static Story play(Tenant tenant, Workspace space, RunHandle failed) throws IOException {
      Instant expiry = clusterWithExpiredCertificate(tenant, space);
      tenant.secret("git", Map.of("token", Sandbox.variable("SANDBOX_GIT_TOKEN")));
      String fromGit =
          "{source: {git: {url: '%s', secretName: git}}, container: {runtime: None}, build: {reuse: true}, install: {}}"
              .formatted(Sandbox.variable("SANDBOX_GIT_URL"));
      String orphan = "after: [{name: missing}]";
      List<RunHandle> jobs =
          List.of(
              tenant.job("command: ['false']"),
              tenant.job("command: [sleep, '2']", ONE_GPU),
              tenant.job("command: [hostname]"),
              tenant.job("command: [sleep, '600']"),
              tenant.job("command: [hostname]", orphan),
              tenant.job("command: [hostname]", "hold: true"));
      RunHandle compiled = tenant.build(fromGit, ONE_GPU);
      Files.delete(space.source().resolve("cpp/tensorrt_llm/common/broken.cpp"));
      RunHandle running = tenant.build(space.build(), space.gated());
      running.editMetadata("{\"labels\": {\"%s\": \"nightly\"}}".formatted(Api.CHANNEL));
      RunHandle stalled = tenant.build(space.build(), "clusterName: expired");
      RunHandle held = tenant.build(space.build(), "hold: true");
      compiled.awaitSuccess();
      RunHandle reused = tenant.build(fromGit, ONE_GPU);
      assertThat(reused.awaitSuccess().result().reusedFrom()).isNotNull();
      return new Story(List.of(failed, compiled, reused, running, stalled, held), jobs, expiry);
    }

    void end() {
      Stream.of(builds.get(3), jobs.get(3)).forEach(RunHandle::deleteAndWait);
    }

    private static Instant clusterWithExpiredCertificate(Tenant tenant, Workspace space) {
      String key = space.root().resolve("key").toString();
      Program.output("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key);
      Program.output(
          "ssh-keygen", "-s", key, "-I", "test", "-V", "20200101Z:20200102Z", key + ".pub");
      Map<String, String> credentials = new HashMap<>(Tenant.sandboxCredentials());
      credentials.put("ssh-privatekey", Sandbox.read(Path.of(key)));
      credentials.put("ssh-certificate", Sandbox.read(Path.of(key + "-cert.pub")));
      tenant.secret("expired", credentials);
      tenant.cluster("expired", "ssh: {secretName: expired}");
      return Instant.parse("2020-01-02T00:00:00Z");
    }
  }

  private static void checkHealth(Dashboard dashboard, Tenant tenant, Story story) {
    String expired = tenant.namespace() + "/expired";
    assertThat(dashboard.panel("Slurm"))
        .isEqualTo(Map.of(tenant.namespace() + "/default", 1.0, expired, 0.0));
    assertThat(dashboard.panel("SSH certificate expires in"))
        .containsOnlyKeys(expired)
        .extractingByKey(expired)
        .satisfies(left -> assertThat(left).isCloseTo(-secondsSince(story.expiry()), within(5.0)));
    assertThat(dashboard.panel("Operator")).isEqualTo(Map.of("Leading", 1.0));
    assertThat(dashboard.panel("Stalled")).isEqualTo(Map.of("Builds", 1.0, "Jobs", 0.0));
  }

  private static void checkRuns(
      Dashboard dashboard, String kind, List<RunHandle> runs, String reason, double retries) {
    Map<String, Double> live = Map.of("Pending", 2.0, "Running", 1.0);
    assertThat(dashboard.panel(kind + "s now")).isEqualTo(live);
    assertThat(dashboard.panel(kind + "s pending and running")).isEqualTo(live);
    Instant created =
        Instant.parse(runs.get(4).resource().require().getMetadata().getCreationTimestamp());
    assertThat(dashboard.panel(kind + " waiting longest").get("Pending for"))
        .isPositive()
        .isCloseTo(secondsSince(created), within(4.0));

    assertThat(dashboard.panel(kind + " success rate")).isEqualTo(Map.of("Success rate", 2.0 / 3));
    assertThat(dashboard.panel(kind + "s finished"))
        .isEqualTo(Map.of("Succeeded", 2.0, "Failed", 1.0));
    assertThat(dashboard.panel(kind + " results over time"))
        .isEqualTo(Map.of("Succeeded", 2.0, "Failed", 1.0, "Cancelled", 0.0, "Skipped", 0.0));
    assertThat(dashboard.panel(kind + " failures by reason")).isEqualTo(Map.of(reason, 1.0));
    assertThat(dashboard.panel(kind + " retries")).isEqualTo(Map.of("Retries", retries));

    List<RunHandle> successes =
        runs.stream().filter(run -> run.status().phase() == Phase.SUCCEEDED).toList();
    assertThat(dashboard.panel(kind + " last succeeded").get("Last success"))
        .isEqualTo(
            successes.stream()
                .flatMap(run -> run.status().conditions().stream())
                .filter(condition -> condition.type().equals("Finished"))
                .mapToDouble(condition -> (double) condition.lastTransitionTime().toEpochMilli())
                .max()
                .orElseThrow());

    Map<String, Double> wait = dashboard.panel(kind + " wait in the queue");
    checkSpread(
        wait,
        slurmJobs(runs)
            .filter(job -> job.step().matches("Compile|Run") && job.startTime() != null)
            .map(job -> (double) Duration.between(job.submitTime(), job.startTime()).toSeconds())
            .toList(),
        List.of(0.0, 5.0, 30.0, 60.0, 120.0));
    Map<String, Double> time = dashboard.panel(kind + " time on nodes");
    checkSpread(
        time,
        successes.stream()
            .map(run -> sum(List.of(run), job -> (double) job.runTime().orElseThrow().toSeconds()))
            .toList(),
        List.of(0.0, 60.0, 300.0));
    assertThat(dashboard.panel(kind + " times over the last day"))
        .isEqualTo(
            Map.of(
                "Wait, median", wait.get("Median"),
                "Wait, p95", wait.get("p95"),
                "On nodes, median", time.get("Median"),
                "On nodes, p95", time.get("p95")));
  }

  /** The mean is exact; a quantile lies in the bucket that holds the true one. */
  private static void checkSpread(
      Map<String, Double> shown, List<Double> seconds, List<Double> bounds) {
    List<Double> sorted = seconds.stream().sorted().toList();
    assertThat(shown.get("Mean"))
        .isCloseTo(sorted.stream().mapToDouble(x -> x).average().orElseThrow(), within(1e-6));
    Map.of("Median", 0.5, "p95", 0.95)
        .forEach(
            (legend, rank) -> {
              double truth = sorted.get((int) Math.ceil(rank * sorted.size()) - 1);
              int bucket = (int) Math.max(1, bounds.stream().filter(b -> b < truth).count());
              assertThat(shown.get(legend)).isBetween(bounds.get(bucket - 1), bounds.get(bucket));
            });
    assertThat(shown.get("p95")).isGreaterThan(shown.get("Median"));
  }

  private static void checkEditToTest(Dashboard dashboard, Story story) {
    Map<String, Double> medians = new HashMap<>();
    Map.of("With", story.builds().get(1), "Without", story.builds().get(2))
        .forEach(
            (how, build) -> {
              Instant end =
                  Condition.find(build.status().conditions(), "Finished")
                      .orElseThrow()
                      .lastTransitionTime();
              Map<String, Double> shown =
                  dashboard.panel(
                      "To a tested wheel, " + how.toLowerCase(Locale.ROOT) + " a compile");
              checkSpread(
                  shown,
                  List.of(
                      (double)
                          Duration.between(build.resource().require().created(), end).toSeconds()),
                  List.of(0.0, 10.0, 20.0, 40.0, 60.0, 120.0, 300.0));
              medians.put(how + " a compile", shown.get("Median"));
            });
    assertThat(dashboard.panel("To a tested wheel over the last day")).isEqualTo(medians);
    assertThat(dashboard.panel("Builds that compiled nothing")).isEqualTo(Map.of("Share", 0.5));
  }

  private static void checkSavingsAndCost(Dashboard dashboard, Story story) {
    double hits = sum(story.builds(), job -> output(job, "ccacheHits"));
    double misses = sum(story.builds(), job -> output(job, "ccacheMisses"));
    assertThat(List.of(hits, misses)).doesNotContain(0.0);
    assertThat(dashboard.panel("ccache hit rate"))
        .isEqualTo(Map.of("Hit rate", hits / (hits + misses)));
    assertThat(dashboard.panel("Compiler calls over time"))
        .isEqualTo(Map.of("hit", hits, "miss", misses));
    assertThat(dashboard.panel("Wheels reused")).isEqualTo(Map.of("Builds", 1.0));

    ToDoubleFunction<JobStatus> gpuSeconds =
        job -> job.usage() == null ? 0 : (double) job.usage().gpuSeconds();
    Map<String, Double> hours =
        Map.of(
            "Builds", sum(story.builds(), gpuSeconds) / 3600,
            "Jobs", sum(story.jobs(), gpuSeconds) / 3600);
    assertThat(hours).doesNotContainValue(0.0);
    assertThat(dashboard.panel("GPU-hours")).isEqualTo(hours);
    assertThat(dashboard.panel("GPU-hours over time")).isEqualTo(hours);
  }

  private static void checkLoad(Dashboard dashboard, OperatorProcess operator) {
    Map<String, Double> perMinute = dashboard.panel("Slurm commands");
    assertThat(perMinute.get("squeue")).as("a poll every two seconds").isBetween(10.0, 70.0);
    assertThat(perMinute.get("sbatch")).isZero();
    assertThat(
            dashboard.panel("Slurm commands that failed").values().stream()
                .mapToDouble(count -> count)
                .sum())
        .isEqualTo(operator.metric("trtllm_slurm_commands_total", "result=\"error\""));
    assertThat(dashboard.panel("SSH logins"))
        .isEqualTo(
            Map.of(
                "success",
                1.0,
                "error",
                operator.metric("trtllm_slurm_logins_total", "result=\"error\"")));
  }

  private static void checkAlerts(Dashboard dashboard) {
    assertThat(names("trtllm_\\w+", Sandbox.read(ALERTS)))
        .isNotEmpty()
        .allSatisfy(metric -> assertThat(dashboard.query(metric)).as(metric).isNotEmpty());
    Sandbox.eventually("the alerts that are counting down")
        .untilAsserted(
            () ->
                assertThat(dashboard.query("ALERTS").findValuesAsText("alertname"))
                    .containsExactlyInAnyOrder(
                        "TrtllmSlurmUnreachable", "TrtllmCredentialsExpiring", "TrtllmRunStalled"));
  }

  private static void checkExposition(String metrics) {
    Program check = Program.withInput(metrics, "promtool", "check", "metrics");
    assertThat(check.status()).as(check.output()).isZero();
    assertThat(Sandbox.read(Path.of("docs/metrics.md")))
        .contains(
            names("(?<=# TYPE )trtllm_(?!job)\\w++(?<!_max)", metrics).stream()
                .map(name -> "`" + name + "`")
                .toList());
  }

  private static List<String> names(String pattern, String text) {
    return Pattern.compile(pattern).matcher(text).results().map(MatchResult::group).toList();
  }

  private static Stream<JobStatus> slurmJobs(List<RunHandle> runs) {
    return runs.stream().flatMap(run -> run.status().jobs().stream());
  }

  private static double sum(List<RunHandle> runs, ToDoubleFunction<JobStatus> value) {
    return slurmJobs(runs).mapToDouble(value).sum();
  }

  private static double output(JobStatus job, String key) {
    return Double.parseDouble(job.outputs().getOrDefault(key, "0"));
  }

  private static double secondsSince(Instant time) {
    return (double) Duration.between(time, Instant.now()).toSeconds();
  }
}
