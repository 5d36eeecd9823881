package dev.trtllm.operator.bench;

import static java.util.Comparator.comparing;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.e2e.OperatorProcess;
import dev.trtllm.operator.e2e.Program;
import dev.trtllm.operator.e2e.Sandbox;
import dev.trtllm.operator.e2e.Tenant;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import java.util.zip.ZipFile;
import org.junit.jupiter.api.Test;

/**
 * From an edit to a passed test, with the plugin and by hand. It prints figures, and fails only if
 * a test did not see its edit.
 */
class EditLoopBench {
  private static final int PERCENT = Integer.getInteger("percent", 100);
  private static final int COMPILERS = Runtime.getRuntime().availableProcessors();
  private static final int PYTHON_EDITS = 3;
  private static final Path PLUGIN = Path.of("bin/kubectl-trtllm").toAbsolutePath();

  /** The default limits, the whole miniature, and the baseline's image and size. */
  private final Tenant tenant =
      Tenant.create(
          "loop",
          """
          limits: null
          compile: {gpusPerNode: 0, cpusPerTask: 4, memory: 24G}
          defaults: {env: null, container: {image: %s}, build: {compileJobs: %d}}
          """
              .formatted(Sandbox.IMAGE, COMPILERS));

  private final List<String> profile = new ArrayList<>();
  private LargeMiniature large;
  private ByHand byHand;

  private record Timing(double seconds, long jobs, String name) {}

  @Test
  void loop() throws Exception {
    large = LargeMiniature.create(PERCENT);
    byHand = new ByHand(large, COMPILERS);
    try (OperatorProcess operator = OperatorProcess.start(tenant)) {
      tenant.cluster("default").awaitReady();
      System.out.println(
          "| From the command to a passed test | Measured | Slurm jobs | By hand | Against by hand"
              + " | Against our first build | Met |\n"
              + "|---|---|---|---|---|---|---|");

      // The first command on a machine writes the plugin's class-data archive.
      large.shell(
          "cd laptop && \"$1\" run -n \"$2\" --local . --dry-run", PLUGIN, tenant.namespace());
      Timing first = withPlugin(large.laptop(), 0, 0);
      row("The first build", first, byHand(0, 0), 1.1, first, null);

      List<Timing> ours = new ArrayList<>();
      for (int value = 1; value <= PYTHON_EDITS; value++) {
        LargeMiniature.editPython(large.laptop(), value);
        ours.add(withPlugin(large.laptop(), value, 0));
      }
      row("One Python file changed", median(ours), byHand(PYTHON_EDITS, 0), 0.5, first, 5);

      LargeMiniature.editCpp(large.laptop(), 1);
      Timing cpp = withPlugin(large.laptop(), PYTHON_EDITS, 1);
      row("One C++ file changed", cpp, byHand(PYTHON_EDITS, 1), 1.2, first, 15);

      Timing colleague = withPlugin(large.colleague(2), 0, 2);
      row("A colleague's first build of a nearby commit", colleague, null, 0, first, 20);

      System.out.println("\n| Case | Where the time went |\n|---|---|");
      profile.forEach(System.out::println);
      printWeight(first);
    }
  }

  /** The command as a user types it, from the start of its JVM to its exit. */
  private Timing withPlugin(Path checkout, int pythonValue, int cppValue) throws Exception {
    return time(
        () -> {
          String name = Sandbox.unique("test");
          assertThat(
                  large.shell(
                      "cd \"$1\" && \"$2\" run -n \"$3\" --name \"$4\" --local . --follow --"
                          + " python3 tests/check.py \"$5\" \"$6\"",
                      checkout,
                      PLUGIN,
                      tenant.namespace(),
                      name,
                      pythonValue,
                      cppValue))
              .contains("The test passed.");
          return name;
        });
  }

  private Timing byHand(int pythonValue, int cppValue) throws Exception {
    return time(
        () -> {
          byHand.test(pythonValue, cppValue);
          return "";
        });
  }

  /** Slurm's own counter counts the jobs. Nothing is left to write from the time before. */
  private static Timing time(Callable<String> work) throws Exception {
    Program.output("sync");
    long firstJob = nextJobId();
    long start = System.nanoTime();
    String name = work.call();
    return new Timing((System.nanoTime() - start) / 1e9, nextJobId() - firstJob, name);
  }

  private static long nextJobId() {
    return Long.parseLong(
        Program.output("scontrol", "show", "config")
            .replaceFirst("(?s).*NEXT_JOB_ID\\s*=\\s*(\\d+).*", "$1"));
  }

  private static Timing median(List<Timing> timings) {
    return timings.stream().sorted(comparing(Timing::seconds)).toList().get(timings.size() / 2);
  }

  private void row(
      String what, Timing ours, Timing hand, double maxRatio, Timing first, Integer maxPercent) {
    double ratio = hand == null ? 0 : ours.seconds() / hand.seconds();
    double percent = 100 * ours.seconds() / first.seconds();
    System.out.println(
        "| %s | %.1f s | %d | %s | %s | %s | %s |"
            .formatted(
                what,
                ours.seconds(),
                ours.jobs(),
                hand == null ? "" : "%.1f s, %d job".formatted(hand.seconds(), hand.jobs()),
                hand == null ? "" : "%.2f x (target %.1f x)".formatted(ratio, maxRatio),
                maxPercent == null ? "" : "%.1f%% (target %d%%)".formatted(percent, maxPercent),
                ratio <= maxRatio && (maxPercent == null || percent <= maxPercent) ? "yes" : "no"));
    List<JobStatus> jobs =
        Stream.of(build(ours), tenant.findJob(ours.name()).status())
            .flatMap(status -> status.jobs().stream())
            .toList();
    profile.add(
        "| %s | %s; outside jobs %.0f s |"
            .formatted(
                what,
                jobs.stream()
                    .map(job -> job.step() + " " + seconds(job) + " s")
                    .collect(joining(", ")),
                ours.seconds() - jobs.stream().mapToLong(EditLoopBench::seconds).sum()));
  }

  private static long seconds(JobStatus job) {
    return Duration.between(job.startTime(), job.endTime()).toSeconds();
  }

  private RunStatus build(Timing timing) {
    return tenant.findBuild(timing.name() + "-build").status();
  }

  private void printWeight(Timing first) throws IOException, InterruptedException {
    Path wheel = Path.of(build(first).result().wheel());
    try (ZipFile zip = new ZipFile(wheel.toFile())) {
      System.out.printf(
          "%nAt %d%% of the full size, the tree has %s files, and the wheel has %d files in %d MB."
              + " %d compilers ran at once.%n",
          PERCENT,
          large.shell("git -C laptop ls-files | wc -l").strip(),
          zip.size(),
          Files.size(wheel) / 1_000_000,
          COMPILERS);
    }
  }
}
