package dev.trtllm.operator.bench;

import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.e2e.Installation;
import dev.trtllm.operator.e2e.OperatorProcess;
import dev.trtllm.operator.e2e.Program;
import dev.trtllm.operator.e2e.RunHandle;
import dev.trtllm.operator.e2e.Tenant;
import dev.trtllm.operator.e2e.Workspace;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;

/** The downloads of docs/performance.md. It prints figures, and fails only if a file is wrong. */
class DownloadBench {
  private static final int MEBIBYTES = Integer.getInteger("mebibytes", 512);
  private static final int ROUNDS = 5;
  private static final int CLIENTS = 20;
  private static final String BASELINE = "`ssh cat \\| tee \\| sha256sum`";

  private final Tenant tenant = Tenant.create("bench", "serveFiles: true");
  private final Workspace space = Workspace.create();

  @Test
  void all() throws Exception {
    Installation chart = Installation.create("operators", Installation.watching(tenant));
    try (OperatorProcess operator = OperatorProcess.start(chart)) {
      chart.routeFilesTo(operator);
      RunHandle build = tenant.build(space.build());
      Path wheel = build.enlargeWheel(MEBIBYTES);
      RunStatus.Result result = build.status().result();
      String plugin =
          "XDG_CACHE_HOME=%s/cache %s %%s %s -n %s"
              .formatted(
                  space.root(),
                  Path.of("bin/kubectl-trtllm").toAbsolutePath(),
                  build.name(),
                  tenant.namespace());
      String checked = " | tee wheel | sha256sum | grep " + result.sha256();
      shell(plugin.formatted("status"));
      Map<String, String> ways = new LinkedHashMap<>();
      ways.put(
          BASELINE,
          "ssh -F none -i $SANDBOX_SSH_KEY -o UserKnownHostsFile=$SANDBOX_KNOWN_HOSTS -p"
              + " $SANDBOX_SSH_PORT $SANDBOX_SSH_USER@127.0.0.1 cat "
              + wheel
              + checked);
      ways.put(
          "By link, `curl \\| tee \\| sha256sum`",
          "curl --noproxy '*' -sf " + result.url() + checked);
      ways.put(
          "By link, `download` through the API server",
          plugin.formatted("download") + " 2>said && ! grep SSH said");
      ways.put("Over SSH, `download --ssh`", plugin.formatted("download") + " --ssh");

      Map<String, List<Double>> times = new HashMap<>();
      for (int round = 0; round < ROUNDS; round++) {
        ways.forEach(
            (way, command) ->
                times.computeIfAbsent(way, none -> new ArrayList<>()).add(shell(command)));
      }

      System.out.println("| " + MEBIBYTES + " MiB | Measured | Target | Met |\n|---|---|---|---|");
      double baseline = median(times.get(BASELINE));
      System.out.printf("| %s | %.1f s | | |%n", BASELINE, baseline);
      ways.keySet().stream()
          .skip(1)
          .forEach(
              way -> {
                double ratio = median(times.get(way)) / baseline;
                System.out.printf(
                    "| %s | %.1f s, %.2f x | 1.25 x | %s |%n",
                    way, median(times.get(way)), ratio, ratio <= 1.25 ? "yes" : "no");
              });
      crowd(operator, result.url());
    }
  }

  /** Half of the clients are slow at first, so that all twenty are under way together. */
  private void crowd(OperatorProcess operator, String url) throws Exception {
    String clients =
        "for i in $(seq %d); do curl --noproxy '*' -sf %s | { sleep $((i %% 2 * 10)); wc -c; } & done | grep -cx %d | grep -x %1$d"
            .formatted(CLIENTS, url, (long) MEBIBYTES << 20);
    FutureTask<Double> all = new FutureTask<>(() -> shell(clients));
    new Thread(all).start();
    long resident = 0;
    long probe = 0;
    while (!all.isDone()) {
      resident = Math.max(resident, Load.residentMebibytes(operator));
      long start = System.nanoTime();
      assertThat(operator.get("/healthz").statusCode()).isEqualTo(200);
      probe = Math.max(probe, System.nanoTime() - start);
      Thread.sleep(200);
    }
    System.out.printf(
        "| %d clients at once | %.0f s for all; the slowest probe %.2f s | | |%n",
        CLIENTS, all.get(), probe / 1e9);
    System.out.printf(
        "| The operator's most resident memory meanwhile | %d MiB | 320 MiB | %s |%n",
        resident, resident <= 320 ? "yes" : "no");
  }

  /** Seconds, in a new directory, with nothing left for the disk to write beforehand. */
  private double shell(String command) {
    Path directory = space.root().resolve("download");
    Program.output("bash", "-ec", "rm -rf $0; mkdir $0; sync", directory.toString());
    long start = System.nanoTime();
    Program.output("bash", "-eo", "pipefail", "-c", "cd $0; " + command, directory.toString());
    return (System.nanoTime() - start) / 1e9;
  }

  private static double median(List<Double> values) {
    return values.stream().sorted().toList().get(values.size() / 2);
  }
}
