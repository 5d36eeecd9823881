package dev.trtllm.operator.trtllm;

import dev.trtllm.operator.api.FailureReason;
import dev.trtllm.operator.attempt.LogReader;
import dev.trtllm.operator.step.ClueFinder;
import dev.trtllm.operator.step.Rule;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Follows a build's log: its stage, Make's or Ninja's count, and the clues since that stage began.
 */
final class BuildLog implements LogReader {
  private static final Pattern MAKE = Pattern.compile("\\[ {0,2}(\\d{1,3})%] ");
  private static final Pattern NINJA = Pattern.compile("\\[(\\d{1,9})/([1-9]\\d{0,8})] ");
  private static final String START = "trtllm-operator: starting on ";

  /** In order. Each has the reason for a failure in it that no rule explains. */
  @SuppressWarnings("ImmutableEnumChecker") // The lists are List.of.
  enum Stage {
    STARTING(FailureReason.NON_ZERO_EXIT),
    INSTALLING(
        FailureReason.DEPENDENCY_INSTALL_ERROR,
        "-- Using virtual environment",
        "-- Installing requirements"),
    CONFIGURING(FailureReason.CONFIGURE_ERROR, "CMake Configure command"),
    COMPILING(FailureReason.COMPILE_ERROR, "CMake Build command"),
    PACKAGING(
        FailureReason.PACKAGING_ERROR,
        "[100%] Built target build_wheel_targets",
        "* Building wheel",
        "running bdist_wheel",
        "trtllm-operator: checking the wheel");

    private final FailureReason failure;
    private final List<String> openings;

    Stage(FailureReason failure, String... openings) {
      this.failure = failure;
      this.openings = List.of(openings);
    }

    static Stage named(@Nullable String name) {
      return Stream.of(values())
          .filter(stage -> stage.toString().equals(name))
          .findFirst()
          .orElse(STARTING);
    }

    FailureReason failure() {
      return failure;
    }

    @Override
    public String toString() {
      return name().charAt(0) + name().substring(1).toLowerCase(Locale.ROOT);
    }
  }

  private final ClueFinder clues;
  private Stage stage = Stage.STARTING;
  private int percent = -1;

  /** Projects that are being built inside the build, and print counts of their own. */
  private final Set<String> nested = new HashSet<>();

  BuildLog(List<Rule> rules) {
    this.clues = new ClueFinder(rules);
  }

  @Override
  public void read(String line) {
    if (line.startsWith(START)) {
      enter(Stage.STARTING);
    }
    if (stage == Stage.INSTALLING && line.startsWith("Successfully installed")) {
      // pip found what it needed, whatever it said of one index or another.
      clues.dismiss();
    }
    for (Stage later : Stage.values()) {
      // pip builds wheels too, long before ours.
      boolean inTurn =
          later.compareTo(stage) > 0 && (later != Stage.PACKAGING || stage == Stage.COMPILING);
      if (inTurn && later.openings.stream().anyMatch(line::startsWith)) {
        enter(later);
      }
    }
    if (line.startsWith("[") && count(line) && !line.contains("rror")) {
      clues.skip(line);
    } else {
      clues.read(line);
    }
  }

  /** Takes a progress line, and says whether this was one. */
  private boolean count(String line) {
    Matcher make = MAKE.matcher(line);
    Matcher ninja = NINJA.matcher(line);
    boolean isMake = make.lookingAt();
    if (!isMake && !ninja.lookingAt()) {
      return false;
    }
    // Older scripts do not announce the compile. Downloads while configuring have counts too.
    if (stage == Stage.STARTING
        && (line.contains("] Building CXX object") || line.contains("] Building CUDA object"))) {
      enter(Stage.COMPILING);
    }
    nested.remove(quotedAfter("Completed '", line));
    if (stage == Stage.COMPILING && nested.isEmpty()) {
      long done =
          isMake
              ? Long.parseLong(make.group(1))
              : 100 * Long.parseLong(ninja.group(1)) / Long.parseLong(ninja.group(2));
      // Ninja counts a step of its own as 1/1 when it reruns CMake.
      if (isMake || !(line.contains("Re-running CMake") || line.contains("Re-checking globbed"))) {
        percent = (int) Math.max(percent, Math.min(100, done));
      }
    }
    String project = quotedAfter("Performing build step for '", line);
    if (!project.isEmpty() && nested.size() < 100) {
      nested.add(project);
    }
    return true;
  }

  private static String quotedAfter(String opening, String line) {
    int at = line.indexOf(opening);
    return at < 0 ? "" : line.substring(at + opening.length()).split("'", 2)[0];
  }

  private void enter(Stage next) {
    stage = next;
    percent = -1;
    nested.clear();
    clues.dismiss();
  }

  @Override
  public Progress progress() {
    return new Progress(stage.toString(), percent < 0 ? null : percent);
  }

  @Override
  public List<Clue> clues() {
    return clues.clues();
  }

  @Override
  public String tail() {
    return clues.tail();
  }
}
