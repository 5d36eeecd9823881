package dev.trtllm.operator.cli.watch;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.api.Run;
import dev.trtllm.operator.api.SlurmJob;
import dev.trtllm.operator.api.TrtllmBuild;
import dev.trtllm.operator.cli.core.Manifests;
import dev.trtllm.operator.cli.core.RunRef;
import dev.trtllm.operator.cli.core.Style;
import dev.trtllm.operator.cli.core.Terminal;
import dev.trtllm.operator.cli.files.LogPrinter;
import dev.trtllm.operator.text.Printable;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import java.io.ByteArrayOutputStream;
import java.io.InputStream;
import java.io.PrintStream;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What the plugin draws, for runs at a fixed time. */
class ScreensTest {
  private static final Instant NOW = Instant.parse("2026-01-01T12:00:00Z");
  private static final Style FANCY = new Style(true, true);

  private final Run<?> compiling =
      build(
          "blackwell",
          "{phase: Running, jobId: '4412907', startTime: '2026-01-01T11:19:00Z', progress:"
              + " {percent: 62, summary: Compiling 62%}}");

  @Test
  void aPipelineIsATreeWithBarsAndReasons() {
    List<Run<?>> runs =
        List.of(
            job("report", "{name: bench}", "{phase: Pending, reason: Held}"),
            job(
                "bench",
                "{kind: TrtllmBuild, name: blackwell}",
                "{phase: Pending, reason: Priority, estimatedStartTime: '2026-01-01T12:05:00Z'}"),
            job(
                "smoke",
                "{kind: TrtllmBuild, name: blackwell}",
                "{phase: Failed, reason: TimeLimit, duration: 18m}"),
            compiling);

    assertThat(visible(new RunTable(false, FANCY, NOW).lines(runs, new Terminal.Size(24, 80))))
        .isEqualTo(
            """
            NAME              PHASE    JOB      TIME   PROGRESS
            build/blackwell   Running  4412907  41m0s  ██████░░░░ Compiling 62%
            ├─ job/bench      Pending           1h0m   Priority, starts in 5m0s
            │  └─ job/report  Pending           1h0m   Held
            └─ job/smoke      Failed            18m    TimeLimit\
            """);
  }

  @Test
  void runsThatWaitForEachOtherAreStillShown() {
    List<Run<?>> runs =
        List.of(
            job("a", "{name: b}", "{}"), job("b", "{name: a}", "{}"), job("c", "{name: c}", "{}"));

    assertThat(new RunTable(false, Style.PLAIN, NOW).rows(runs))
        .extracting(row -> row.branch() + RunRef.of(row.run()))
        .containsExactly("job/a", "`- job/b", "job/c");
  }

  @Test
  void aSmallTerminalKeepsTheUnfinishedRunsAndNeverWraps() {
    List<Run<?>> runs =
        Stream.<Run<?>>concat(
                IntStream.range(0, 30)
                    .mapToObj(
                        i -> build("a-finished-build-with-a-long-name-" + i, "{phase: Succeeded}")),
                Stream.of(compiling))
            .toList();

    String table = visible(new RunTable(true, FANCY, NOW).lines(runs, new Terminal.Size(10, 50)));

    assertThat(table).hasLineCount(9).contains("build/blackwell", "and 24 more");
    assertThat(table.lines()).allMatch(line -> line.length() <= 50);
  }

  @Test
  void aFailedBuildShowsItsAttemptsItsDiagnosisAndWhatToDo() {
    Run<?> failed =
        build(
            "ada",
            """
            {phase: Failed, reason: CompileError, message: gemm.cpp does not compile., startTime: '2026-01-01T11:01:00Z', duration: 19m,
             failure: {excerpt: "gemm.cpp:3: \\e[31merror", hint: Fix the source.},
             jobs: [{step: Compile, attempt: 1, id: '7', outcome: NodeFailure, nodes: gpu1, request: {cpus: 1, gpus: 0, note: Time was chosen., warning: It is too small.}, submitTime: '2026-01-01T11:00:00Z', startTime: '2026-01-01T11:01:00Z', endTime: '2026-01-01T11:02:00Z'},
                    {step: Compile, attempt: 2, id: '8', outcome: CompileError, nodes: gpu2, note: Attempt 2 avoids gpu1., request: {cpus: 1, gpus: 0, note: Time was chosen., warning: It is too small.}, usage: {peakMemoryBytes: 3221225472},
                     submitTime: '2026-01-01T11:02:00Z', startTime: '2026-01-01T11:02:05Z', endTime: '2026-01-01T11:20:00Z'}]}\
            """);

    assertThat(StatusScreen.of(failed, " -n team", Style.PLAIN, 80, NOW))
        .isEqualTo(
            """
            TrtllmBuild ada: Failed (CompileError)
            gemm.cpp does not compile.

            Cluster   default
            Source    /src
            Times     created 1h0m ago, started 59m0s ago, took 19m

            STEP     ATTEMPT  JOB  STATE         QUEUED  RAN     MEMORY   NODES
            Compile  1        7    NodeFailure   1m0s    1m0s             gpu1
            Compile  2        8    CompileError  5s      17m55s  3.0 GiB  gpu2
            Compile asked for 1 CPU, the default memory, no GPU and the default time limit.
            Time was chosen. Warning: It is too small.
            Attempt 2 avoids gpu1.

              | gemm.cpp:3: error

            Hint      Fix the source.

            Next      kubectl trtllm logs build/ada --tail 100 -n team
                      kubectl trtllm rerun build/ada -n team\
            """);
  }

  @ParameterizedTest
  @CsvSource({
    "true, TERM, xterm, true",
    "false, TERM, xterm, false",
    "true, NO_COLOR, 1, false",
    "true, NO_COLOR, '', true",
    "true, TERM, dumb, false"
  })
  void colourAndBarsNeedATerminalThatWantsThem(
      boolean isTerminal, String variable, String value, boolean fancy) {
    Style style =
        new Terminal(
                InputStream.nullInputStream(),
                System.out,
                System.err,
                isTerminal ? Set.of(Terminal.Channel.OUT) : Set.of(),
                Map.of(variable, value))
            .style(Terminal.Channel.OUT);

    String row =
        new RunTable(false, style, NOW).lines(List.of(compiling), Terminal.Size.UNBOUNDED).get(1);

    assertThat(List.of(row.contains("\u001b"), row.contains("###"))).containsOnly(fancy);
  }

  @Test
  void aSequenceOrCharacterThatSpansTwoChunksIsStillUnderstood() {
    ByteArrayOutputStream screen = new ByteArrayOutputStream();
    LogPrinter printer = new LogPrinter(new PrintStream(screen, true, UTF_8), true);

    for (byte each : "é\u001b[2Jx\r\n\nend".getBytes(UTF_8)) {
      printer.write(ByteBuffer.wrap(new byte[] {each}));
    }
    printer.finish();

    assertThat(screen.toString(UTF_8)).isEqualTo("éx\n\nend\n");
  }

  private static String visible(List<String> lines) {
    return Printable.of(String.join("\n", lines));
  }

  private static Run<?> build(String name, String status) {
    return run(TrtllmBuild.class, name, "{source: {path: /src}}", status);
  }

  private static Run<?> job(String name, String after, String status) {
    return run(SlurmJob.class, name, "{after: [" + after + "]}", status);
  }

  private static Run<?> run(Class<? extends Run<?>> type, String name, String spec, String status) {
    return new KubernetesSerialization()
        .convertValue(
            Manifests.value(
                "run",
                "{metadata: {name: %s, namespace: team, creationTimestamp: '2026-01-01T11:00:00Z'}, spec: %s, status: %s}"
                    .formatted(name, spec, status)),
            type);
  }
}
