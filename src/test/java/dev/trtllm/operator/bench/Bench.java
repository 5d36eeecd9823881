package dev.trtllm.operator.bench;

import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.e2e.OperatorProcess;
import dev.trtllm.operator.e2e.Program;
import dev.trtllm.operator.e2e.Sandbox;
import dev.trtllm.operator.e2e.Tenant;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/**
 * The benchmark of docs/performance.md. It prints figures, and fails only if it could not take
 * them.
 */
class Bench {
  private static final int LIVE = 1000;
  private static final int RESOURCES = 10_000;
  private static final int SAMPLES = 20;
  private static final int SSH_PORT = Integer.parseInt(Sandbox.variable("SANDBOX_SSH_PORT"));

  /** The default poll. Only the limits that would make a burst wait by design are lifted. */
  private static final String LIMITS =
      "limits: {queuePollSeconds: null, submitsPerMinute: 1000000, maxJobs: 10000}";

  private final Tenant tenant = Tenant.create("bench", LIMITS);
  private final AtomicInteger baselineLogins = new AtomicInteger();
  private Fleet fleet;
  private OperatorProcess operator;
  private String profile = "";

  @BeforeEach
  void warmUp() throws IOException {
    fleet = new Fleet(tenant);
    operator = OperatorProcess.start(tenant);
    tenant.cluster("default").awaitReady();
    cancel(burst("warm", 100).names());
    System.out.println("| What | Measured | Target | Met |\n|---|---|---|---|");
  }

  @AfterEach
  void finish() {
    operator.close();
    fleet.close();
    System.out.println("\nIn the burst of 1,000:\n\n" + profile);
  }

  @Test
  void all() throws Exception {
    latencies("", "default", SSH_PORT, null);
    List<String> live = bursts();
    atRest();
    whileJobsEnd(live.subList(1, 121));
    row(
        "SSH logins so far",
        "%.0f".formatted(operator.metric("trtllm_slurm_logins_total"))
            + "; sshd saw "
            + loginsByOperator(),
        "1",
        loginsByOperator() == 1);
    restart(live.get(live.size() - 1));
    delayed();
    manyResources();
  }

  /** The part that takes most tuning, alone. */
  @Test
  void burst() throws Exception {
    bursts();
  }

  private long loginsByOperator() {
    return Load.of(operator).logins() - baselineLogins.get();
  }

  private void latencies(String label, String cluster, int port, SlowLink link) throws Exception {
    List<String> names = fleet.prepare("one-" + cluster, SAMPLES);
    List<Double> ssh = new ArrayList<>();
    List<Double> toId = new ArrayList<>();
    List<Double> toFinal = new ArrayList<>();
    List<Double> trips = new ArrayList<>();
    for (String name : names) {
      ssh.add(freshSsh(port, "sbatch --output=/dev/null --wrap=true"));
      int before = link == null ? 0 : link.roundTrips();
      Instant created = Instant.now();
      fleet.create(name, Fleet.AT_ONCE + ", \"clusterName\": \"" + cluster + "\"");
      toId.add(seconds(created, fleet.awaitQueued(List.of(name))));
      trips.add(link == null ? 0.0 : link.roundTrips() - before);
    }
    row(
        "Created to job id" + label,
        "median %.2f s; a fresh `ssh host sbatch` %.2f s"
            .formatted(quantile(toId, 0.5), quantile(ssh, 0.5)),
        "1.0 x",
        quantile(toId, 0.5) <= quantile(ssh, 0.5));

    fleet.awaitStatus(names, status -> status.phase().equals("Running"));
    // One end every 3 s, off the beat of any poll, after the burst of starts has passed.
    Thread.sleep(8000);
    int before = link == null ? 0 : link.roundTrips();
    for (String name : names) {
      fleet.letEnd(name);
      Thread.sleep(3070);
    }
    for (String name : names) {
      toFinal.add(seconds(fleet.lastLine(name), fleet.awaitFinished(List.of(name))));
      assertThat(fleet.status(name).phase()).isEqualTo("Succeeded");
    }
    row(
        "Last line to final status" + label,
        "median %.2f s, p95 %.2f s".formatted(quantile(toFinal, 0.5), quantile(toFinal, 0.95)),
        "1 s, 2 s",
        quantile(toFinal, 0.5) <= 1 && quantile(toFinal, 0.95) <= 2);
    if (link != null) {
      double aroundEnd = (link.roundTrips() - before) / (double) SAMPLES;
      row(
          "Round trips",
          "%.0f to submit; %.0f to cancel; %.0f in the 3 s around each end, with all watching"
              .formatted(quantile(trips, 0.5), tripsToCancel(cluster, link), aroundEnd));
    }
  }

  /** From the edit to the final status, for a job that waits in the queue. */
  private double tripsToCancel(String cluster, SlowLink link) throws Exception {
    List<String> names = fleet.prepare("unwanted-" + cluster, SAMPLES);
    names.forEach(
        name -> fleet.create(name, Fleet.WAITING + ", \"clusterName\": \"" + cluster + "\""));
    fleet.awaitStatus(names, status -> status.reason().equals("BeginTime"));
    List<Double> trips = new ArrayList<>();
    for (String name : names) {
      int before = link.roundTrips();
      cancel(List.of(name));
      trips.add((double) (link.roundTrips() - before));
      // As far apart as the ends above.
      Thread.sleep(3070);
    }
    return quantile(trips, 0.5);
  }

  private record Burst(List<String> names, double seconds, String profile) {}

  private Burst burst(String prefix, int count) throws IOException {
    List<String> names = fleet.prepare(prefix, count);
    Profile before = Profile.of(operator);
    Instant start = Instant.now();
    names.parallelStream().forEach(name -> fleet.create(name, Fleet.WAITING));
    return new Burst(
        names, seconds(start, fleet.awaitQueued(names)), Profile.of(operator).since(before));
  }

  private List<String> bursts() throws Exception {
    // From outside, each sbatch would first have to enter the sandbox's login node.
    double bare =
        freshSsh(
            SSH_PORT,
            "for i in $(seq %d); do sbatch --quiet --begin=now+1day --job-name=bare --wrap=true; done"
                .formatted(LIVE));
    Program.output("scancel", "--name=bare");

    Burst small = burst("tenth", LIVE / 10);
    cancel(small.names());
    FutureTask<Double> cancel =
        new FutureTask<>(
            () -> {
              List<String> first = List.of("burst-0");
              fleet.awaitQueued(first);
              Thread.sleep((long) (2500 * small.seconds()));
              return seconds(Instant.now(), cancel(first));
            });
    new Thread(cancel).start();
    Burst large = burst("burst", LIVE);
    profile = large.profile();
    row(
        "1,000 builds at once, all queued",
        "%.1f s; a bare `sbatch` loop %.1f s".formatted(large.seconds(), bare),
        "3 x",
        large.seconds() <= 3 * bare);
    List<String> uncancelled = large.names().subList(1, LIVE);
    fleet.awaitStatus(uncancelled, status -> status.reason().equals("BeginTime"));
    row(
        "From then, until all show Slurm's reason",
        "%.1f s".formatted(seconds(fleet.awaitQueued(uncancelled), Instant.now())));
    row(
        "Ten times the builds",
        "%.1f x the time of 100".formatted(large.seconds() / small.seconds()),
        "12 x",
        large.seconds() <= 12 * small.seconds());
    row(
        "A cancel in that burst, to final status",
        "%.1f s".formatted(cancel.get()),
        "2 s",
        cancel.get() <= 2);
    return large.names();
  }

  private void atRest() throws InterruptedException {
    // Until the last statuses and Events of the burst are written.
    Sandbox.eventually("rest")
        .atMost(Duration.ofMinutes(5))
        .until(() -> over(Duration.ofSeconds(10)).apiWrites() == 0);
    // Each run is reconciled every two minutes, so a shorter window could miss them all.
    Load rest = over(Duration.ofMinutes(2));
    row(
        "Queue queries with 1,000 jobs waiting",
        "%.1f a minute".formatted(rest.queueQueries() / 2.0),
        "2",
        rest.queueQueries() <= 4);
    row("Kubernetes writes meanwhile", Long.toString(rest.apiWrites()), "0", rest.apiWrites() == 0);
    double percent = rest.cpu().toMillis() / 1200.0;
    row("CPU meanwhile", "%.1f%% of a core".formatted(percent), "3%", percent < 3);
    memory("1,000 live builds", 256);
  }

  private void whileJobsEnd(List<String> names) throws InterruptedException {
    names.forEach(fleet::letEnd);
    Load before = Load.of(operator);
    Instant start = Instant.now();
    for (int i = 0; i < names.size(); i++) {
      Program.output(
          "scontrol", "update", "JobId=" + fleet.status(names.get(i)).jobId(), "StartTime=now");
      Thread.sleep(
          Math.max(
              0, Duration.between(Instant.now(), start.plusMillis(500L * (i + 1))).toMillis()));
    }
    long queries = Load.of(operator).since(before).queueQueries();
    row("Queue queries while two jobs end each second", queries + " a minute", "30", queries <= 30);
    fleet.awaitFinished(names);
  }

  /** All are tracked once each is counted, and the last one's cancel has gone through. */
  private void restart(String last) {
    double builds = operator.metric("trtllm_builds");
    operator.kill();
    tenant.findBuild(last).edit("cancel: true");
    Instant start = Instant.now();
    operator = OperatorProcess.start(tenant);
    fleet.awaitFinished(List.of(last));
    Sandbox.eventually("all counted").until(() -> operator.metric("trtllm_builds") == builds);
    double time = seconds(start, Instant.now());
    double again =
        operator.metric("trtllm_slurm_commands_total", "command=\"sbatch\"")
            + operator.metric("trtllm_builds_finished_total")
            - 1;
    row(
        "Restart, to all tracked again",
        "%.1f s; %.0f submitted or counted again".formatted(time, again),
        "15 s; 0",
        time <= 15 && again == 0);
  }

  private void delayed() throws Exception {
    try (SlowLink link = new SlowLink(SSH_PORT, Duration.ofMillis(50))) {
      tenant.secret("far", Tenant.sandboxCredentials(link.port()));
      tenant
          .cluster("far", LIMITS + "\nssh: {secretName: far, port: " + link.port() + "}")
          .awaitReady();
      latencies(", 50 ms away", "far", link.port(), link);
    }
  }

  private void manyResources() {
    List<String> names =
        IntStream.range((int) operator.metric("trtllm_builds"), RESOURCES)
            .mapToObj(i -> "held-" + i)
            .toList();
    names.parallelStream().forEach(name -> fleet.create(name, "\"hold\": true"));
    fleet.awaitStatus(names, status -> "Held".equals(status.reason()));
    memory("10,000 resources", 512);
  }

  private Instant cancel(List<String> names) {
    names.parallelStream().forEach(name -> tenant.findBuild(name).edit("cancel: true"));
    return fleet.awaitFinished(names);
  }

  private double freshSsh(int port, String command) {
    baselineLogins.incrementAndGet();
    Instant start = Instant.now();
    Program.output(
        "ssh",
        "-F",
        "none",
        "-i",
        Sandbox.variable("SANDBOX_SSH_KEY"),
        "-o",
        "UserKnownHostsFile=" + Sandbox.variable("SANDBOX_KNOWN_HOSTS"),
        "-o",
        "HostKeyAlias=[127.0.0.1]:" + SSH_PORT,
        "-p",
        Integer.toString(port),
        Sandbox.USER + "@127.0.0.1",
        command);
    return seconds(start, Instant.now());
  }

  private Load over(Duration time) throws InterruptedException {
    Load before = Load.of(operator);
    Thread.sleep(time.toMillis());
    return Load.of(operator).since(before);
  }

  private void memory(String at, int target) {
    long resident = Load.residentMebibytes(operator);
    row("Resident memory at " + at, resident + " MiB", target + " MiB", resident <= target);
  }

  private void row(String what, String measured) {
    System.out.println("| %s | %s | | |".formatted(what, measured));
  }

  private void row(String what, String measured, String target, boolean met) {
    System.out.println(
        "| %s | %s | %s | %s |".formatted(what, measured, target, met ? "yes" : "no"));
  }

  private static double quantile(List<Double> values, double share) {
    return values.stream().sorted().toList().get((int) Math.ceil(share * values.size()) - 1);
  }

  private static double seconds(Instant from, Instant to) {
    return Duration.between(from, to).toNanos() / 1e9;
  }
}
