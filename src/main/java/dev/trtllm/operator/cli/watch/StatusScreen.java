package dev.trtllm.operator.cli.watch;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.Phase;
import dev.trtllm.operator.api.Run;
import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.api.TaskCounts;
import dev.trtllm.operator.api.TrtllmBuild;
import dev.trtllm.operator.api.TrtllmBuildSpec;
import dev.trtllm.operator.cli.core.RunRef;
import dev.trtllm.operator.cli.core.Session;
import dev.trtllm.operator.cli.core.Style;
import dev.trtllm.operator.cli.core.Terminal;
import dev.trtllm.operator.cli.core.TextFormat;
import dev.trtllm.operator.cli.core.TextTable;
import dev.trtllm.operator.text.Printable;
import java.io.PrintStream;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One run on one screen. */
public final class StatusScreen {
  private static final int LABEL = 10;
  private static final int EXCERPT_LINES = 20;

  private final Run<?> run;
  private final RunStatus status;
  private final Style style;
  private final int width;
  private final Instant now;
  private final List<String> lines = new ArrayList<>();

  private StatusScreen(Run<?> run, Style style, int width, Instant now) {
    this.run = run;
    this.status = run.statusOrNew();
    this.style = style;
    this.width = width;
    this.now = now;
  }

  public static void show(Session session, Run<?> run, Terminal.Channel channel) {
    Terminal terminal = session.terminal();
    PrintStream stream = channel == Terminal.Channel.OUT ? terminal.out() : terminal.err();
    String scope = session.scope(run.getMetadata().getNamespace());
    stream.println(
        of(run, scope, terminal.style(channel), terminal.size(channel).columns(), Instant.now()));
    stream.flush();
  }

  /** {@code scope} holds the flags that suggested commands need to find the run again. */
  static String of(Run<?> run, String scope, Style style, int width, Instant now) {
    StatusScreen screen = new StatusScreen(run, style, width, now);
    screen.standing();
    screen.jobs();
    screen.efficiency(scope);
    screen.outcome();
    screen.next(scope);
    return String.join("\n", screen.lines);
  }

  private void standing() {
    String phase =
        requireNonNullElse(status.phase(), Phase.PENDING)
            + (status.reason() == null ? "" : " (" + status.reason() + ")");
    lines.add(
        style.paint(Style.Tone.STRONG, run.runName().toString())
            + ": "
            + style.paint(Style.Tone.of(status.phase()), Printable.of(phase))
            + (status.needsPerson() ? style.paint(Style.Tone.BAD, ", needs you") : ""));
    String message =
        status.phase() == null ? "The operator has not seen it yet." : status.message();
    // A build's message would only repeat the result below.
    if (message != null && (status.result() == null || status.phase() != Phase.SUCCEEDED)) {
      lines.addAll(TextFormat.wrap(message, width));
    }
    lines.add("");
    field("Cluster", run.getSpec().cluster());
    if (run.getSpec() instanceof TrtllmBuildSpec build) {
      TrtllmBuildSpec.Git git = build.source().git();
      field(
          "Source",
          git == null
              ? build.source().path()
              : git.url() + (git.revision() == null ? "" : " at " + git.revision()));
    }
    RunStatus.Image image = status.image();
    field("Image", image == null ? null : image.reference());
    field(
        "After",
        run.getSpec().after().stream()
            .map(after -> after.parent().toString())
            .collect(joining(", ")));
    field("Times", times());
    RunStatus.Progress progress = status.progress();
    if (progress != null) {
      field(
          "Progress",
          (status.hasFinished() ? "" : new RunTable(false, style, now).bar(progress))
              + progress.summary());
      Instant silent = progress.silentSince();
      field(
          "Silent",
          silent == null || status.hasFinished() ? null : "the log last grew " + ago(silent));
      TaskCounts tasks = progress.tasks();
      field(
          "Failed",
          tasks == null || tasks.failedIndices() == null
              ? null
              : "tasks " + Printable.clip(tasks.failedIndices(), 200));
    }
    field(
        "Channel",
        run instanceof TrtllmBuild build
            ? build.channel().map("offered to %s"::formatted).orElse(null)
            : null);
    field(
        "Unpassed",
        Printable.clip(
            status.unpassedTests().stream().map(RunStatus.Test::run).collect(joining(", ")), 200));
    Instant removed = status.filesRemovedTime();
    field("Log", removed == null ? status.logPath() : null);
    field("Files", removed == null ? null : "removed from the cluster " + ago(removed));
  }

  private String times() {
    List<String> times = new ArrayList<>(List.of("created " + ago(run.created())));
    Optional.ofNullable(status.startTime()).ifPresent(time -> times.add("started " + ago(time)));
    Optional.ofNullable(status.duration()).ifPresent(time -> times.add("took " + time));
    Optional.ofNullable(status.estimatedStartTime())
        .filter(now::isBefore)
        .ifPresent(
            time ->
                times.add(
                    "expected to start in " + TextFormat.duration(Duration.between(now, time))));
    return String.join(", ", times);
  }

  private void jobs() {
    if (status.jobs().isEmpty()) {
      return;
    }
    TextTable table =
        new TextTable(
            List.of("STEP", "ATTEMPT", "JOB", "STATE", "QUEUED", "RAN", "MEMORY", "NODES"));
    for (JobStatus job : status.jobs()) {
      JobStatus.Usage usage = job.usage();
      Long peak = usage == null ? null : usage.peakMemoryBytes();
      Instant end = job.hasEnded() || status.hasFinished() ? job.endTime() : now;
      table.add(
          List.of(
              TextTable.Cell.of(job.step()),
              TextTable.Cell.of(job.attempt()),
              TextTable.Cell.of(job.id()),
              new TextTable.Cell(
                  requireNonNullElse(job.outcome(), requireNonNullElse(job.state(), "Submitting")),
                  job.succeeded()
                      ? Style.Tone.GOOD
                      : job.hasEnded() ? Style.Tone.BAD : Style.Tone.ACTIVE),
              between(job.submitTime(), job.startTime() != null ? job.startTime() : end),
              between(job.startTime(), end),
              TextTable.Cell.of(peak == null ? null : TextFormat.bytes(peak)),
              TextTable.Cell.of(job.nodes())));
    }
    lines.add("");
    lines.addAll(table.lines(style, width));
    JobStatus previous = null;
    for (JobStatus job : status.jobs()) {
      Stream.of(job.note(), request(job, previous), job.refusal())
          .filter(Objects::nonNull)
          .forEach(note -> lines.addAll(TextFormat.wrap(note, width)));
      previous = job;
    }
  }

  /** Null where an attempt asked for the same as the one before it. */
  private static @Nullable String request(JobStatus job, @Nullable JobStatus previous) {
    JobStatus.Request request = job.request();
    if (request == null
        || (previous != null && job.attempt() > 1 && request.equals(previous.request()))) {
      return null;
    }
    return (job.attempt() > 1 ? "Attempt " + job.attempt() + " of " : "")
        + job.step()
        + " asked for "
        + TextFormat.request(request);
  }

  private void efficiency(String scope) {
    Efficiency used =
        Efficiency.of(status).filter(known -> !known.summary().isEmpty()).orElse(null);
    if (used == null) {
      return;
    }
    lines.add("");
    field("Used", used.summary());
    used.smallerRequest()
        .ifPresent(
            flags -> {
              field(
                  "Smaller",
                  "Most of that was unused, and a smaller job may start sooner."
                      + (used.wasBrief()
                          ? " This one was so short that Slurm may have missed its peak."
                          : ""));
              lines.add(label("") + "kubectl trtllm rerun " + RunRef.of(run) + " " + flags + scope);
            });
  }

  private void outcome() {
    RunStatus.Result result = status.result();
    if (result != null) {
      lines.add("");
      field("Wheel", result.wheel());
      field("Size", result.sizeBytes() == null ? null : TextFormat.bytes(result.sizeBytes()));
      field("SHA-256", result.sha256());
      field("Installed", result.installation());
      field(
          "Commit",
          result.commit() == null
              ? null
              : result.commit()
                  + (Boolean.TRUE.equals(result.dirty()) ? " with local changes" : ""));
      field("CUDA arch", String.join(", ", result.cudaArchitectures()));
      field(
          "ccache",
          result.ccacheHitPercent() == null ? null : result.ccacheHitPercent() + "% hits");
      field("Reused", result.reusedFrom());
      field(
          "Binaries",
          result.binariesFrom() != null
              ? "from " + result.binariesFrom()
              : result.compileReason() != null
                  ? "compiled, because " + result.compileReason()
                  : null);
    }
    RunStatus.Failure failure = status.failure();
    if (failure == null) {
      return;
    }
    List<String> excerpt = Printable.of(requireNonNullElse(failure.excerpt(), "")).lines().toList();
    if (!excerpt.isEmpty()) {
      lines.add("");
      // A terminal has one screen; a file or a pipe gets all of it.
      int shown =
          width == Integer.MAX_VALUE ? excerpt.size() : Math.min(EXCERPT_LINES, excerpt.size());
      excerpt
          .subList(0, shown)
          .forEach(line -> lines.add(style.paint(Style.Tone.FAINT, "  | ") + line));
      if (shown < excerpt.size()) {
        lines.add("  and " + (excerpt.size() - shown) + " more lines in -o yaml");
      }
    }
    if (!requireNonNullElse(status.message(), "").contains(failure.hint())) {
      lines.add("");
      field("Hint", failure.hint());
    }
  }

  private void next(String scope) {
    lines.add("");
    String label = "Next";
    for (String command : NextSteps.of(run)) {
      lines.add(label(label) + "kubectl trtllm " + command + scope);
      label = "";
    }
  }

  private void field(String name, @Nullable String value) {
    if (value == null || value.isEmpty()) {
      return;
    }
    String label = name;
    for (String line : TextFormat.wrap(value, width - LABEL)) {
      lines.add(label(label) + line);
      label = "";
    }
  }

  private String label(String name) {
    return style.paint(Style.Tone.FAINT, name) + " ".repeat(LABEL - name.length());
  }

  private String ago(Instant time) {
    return TextFormat.duration(Duration.between(time, now)) + " ago";
  }

  private static TextTable.Cell between(@Nullable Instant from, @Nullable Instant to) {
    return TextTable.Cell.of(
        from == null || to == null ? null : TextFormat.duration(Duration.between(from, to)));
  }
}
