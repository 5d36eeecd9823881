package dev.trtllm.operator.bench;

import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.e2e.OperatorProcess;
import dev.trtllm.operator.e2e.Program;
import dev.trtllm.operator.e2e.Sandbox;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.regex.Pattern;

/** What the operator has cost others and itself so far, each by the other side's own count. */
record Load(long queueQueries, long logins, long apiWrites, Duration cpu) {
  private static final Pattern QUEUE_RPC =
      Pattern.compile("REQUEST_JOB_(?:USER_)?INFO\\w* .*count:(\\d+)");
  private static final Pattern WRITE =
      Pattern.compile(
          "apiserver_request_total\\{.*resource=\"(?:trtllmbuilds|slurmclusters|events)\".*verb=\"(?:POST|PUT|PATCH|DELETE|APPLY)\".*}"
              + " (\\d+)");

  static Load of(OperatorProcess operator) {
    return new Load(
        sum(QUEUE_RPC, Program.output("sdiag")),
        Sandbox.read(Sandbox.DIRECTORY.resolve("log/sshd.log"))
            .lines()
            .filter(line -> line.contains("Accepted publickey"))
            .count(),
        sum(WRITE, Sandbox.API.raw("/metrics")),
        ProcessHandle.of(operator.pid()).orElseThrow().info().totalCpuDuration().orElseThrow());
  }

  Load since(Load earlier) {
    return new Load(
        queueQueries - earlier.queueQueries,
        logins - earlier.logins,
        apiWrites - earlier.apiWrites,
        cpu.minus(earlier.cpu));
  }

  static long residentMebibytes(OperatorProcess operator) {
    return sum(
            Pattern.compile("VmRSS:\\s+(\\d+)"),
            Sandbox.read(Path.of("/proc/" + operator.pid() + "/status")))
        / 1024;
  }

  private static long sum(Pattern counts, String text) {
    List<Long> found =
        counts.matcher(text).results().map(count -> Long.valueOf(count.group(1))).toList();
    assertThat(found).as("counts of %s", counts).isNotEmpty();
    return found.stream().mapToLong(Long::longValue).sum();
  }
}
