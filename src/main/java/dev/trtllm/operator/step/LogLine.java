package dev.trtllm.operator.step;

import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * One line of a log, and what its wording alone says of it.
 *
 * @param body the text without the rank, the time and the like that launchers put before each line
 */
record LogLine(String text, SearchedText searched, String body) {
  private static final Pattern PREFIX =
      Pattern.compile(
          String.join(
              "|",
              // srun --label, torchrun, mpirun --tag-output, and pdsh under DeepSpeed
              " {0,4}\\d{1,5}: ",
              "\\[(?:rank|default)\\d++]: ?",
              "\\[\\d++,\\d++]<std(?:out|err)>: ?",
              "[a-z][\\w.-]*\\d: ",
              // Ray
              "\\([^()]{1,80}pid=\\d++[^()]{0,40}\\) ",
              "\\(raylet[^()]{0,40}\\) ",
              // A time, from ts or a logger
              "\\[?\\d{4}-\\d\\d-\\d\\d[T ][\\d:.,]++Z?]? "));

  /** Warnings, quoted source and traced commands hold the words of errors too. */
  private static final Pattern HARMLESS =
      Pattern.compile(
          String.join(
              "|",
              "^\\s*+(?:\\d++ \\||\\++ |Warning:|CMake (?:Deprecation )?Warning|-- Performing"
                  + " Test)",
              "^\\s*+(?:Failed to remove |ERROR: pip's dependency resolver|(?i:hint|note|tip):)",
              // NCCL calls its errors warnings, and pip's last retry is the one that counts.
              "^.{0,80}?(?<!=)\\b(?:(?<!NCCL )WARN(?!ING: Retrying"
                  + " \\(Retry\\(total=0)(?:ING)?|INFO|DEBUG)[\\s:\\]|]",
              "^\\[?[WI](?:\\d{3,4} | \\S++[: ])|\\[[WI]] |: [WI] \\w++/|\\wWarning:"
                  + " |\\[(?i:warn(?:ing)?|info)]",
              ": (?:[Ww]arning|note|remark)(?: #[\\w-]++)?:|^warning:|PMIX ERROR",
              // Source, as rich and pytest show it
              "^│|^[> ]"
                  + " {3,}+(?:(?:raise|assert|except|if|elif|with|def|return)\\b|[#\"']|[\\w.]++(?:"
                  + " = |\\((?!\\):)))",
              "cannot be preloaded|Unable to register cu\\w++ factory|failed call to"
                  + " cuInit|\\(ignored\\)",
              "\\b(?:PASSED|SKIPPED|XFAIL)\\b|/\\.(?:bashrc|bash_profile|profile):"
                  + " |^/etc/profile"));

  private static final Wording RECOVERY =
      new Wording(
          "(?i)\\b(?:fall(?:ing|s)? ?back to|will (?:retry|fall back|try)|retrying(?!"
              + " \\(Retry)|trying (?:again(?! \\(\\d)|another|port|the next)|continuing|proceeding"
              + " with|ignoring|(?:safely|be) ignored?|non-?fatal|^using .{1,60}"
              + " instead|^Successfully installed)\\b",
          "back",
          "try",
          "continuing",
          "proceeding",
          "ignor",
          "nfatal",
          "n-fatal",
          "instead",
          "installed");

  /** A launcher or a shell says that a process has ended badly. */
  private static final Wording EXIT =
      new Wording(
          "(?i)^Child job \\d++ terminated|exit(?:ed)?(?: with)?(?: exit| return| error)?"
              + " ?(?:code|status)\\W{1,3}[1-9]|non-zero status \\d|with return code|^srun: error:"
              + " \\S++ tasks? |^g?make\\S*+ \\*\\*\\* |^ninja: build"
              + " stopped|ChildFailedError|MPI_ABORT was invoked|\\d (?:Aborted|Segmentation"
              + " fault|Bus error|Illegal instruction)\\b|\\(core dumped\\)|exited on"
              + " signal|\\*\\*\\* (?:JOB|STEP) .* CANCELLED AT",
          "exit",
          "non-zero",
          "return code",
          "srun: ",
          "***",
          "ninja: ",
          "childfailed",
          "child job",
          "abort",
          " fault",
          "bus error",
          "illegal",
          "dumped");

  /** Errors that only say that something else has failed, in lower case. */
  private static final List<String> EFFECTS =
      List.of(
          "non-zero exit",
          "non-zero status",
          "calledprocesserror",
          "processraisedexception",
          "processexitedexception",
          "signalexception",
          "brokenpipe",
          "broken pipe",
          "brokenprocesspool",
          "keyboardinterrupt",
          "systemexit",
          "raytaskerror",
          "actordiederror",
          "rayactorerror",
          "enginedeaderror",
          "connection closed by",
          "connection reset by",
          "connection was likely closed",
          "failed to recv",
          "remote process exit",
          "unhandled system error",
          "exited unexpectedly",
          "in dataloader worker process",
          "error compiling objects",
          "error building extension",
          "subprocess-exited-with-error",
          "failed building",
          "failed to build",
          "could not build",
          "metadata-generation-failed",
          "errors occurred!",
          "terminate called",
          "fatal python error: aborted");

  private static final Wording EFFECT =
      new Wording(
          "(?i)NCCL (?:error|failure|communicator was aborted)|nccl\\w++Error|^EOFError$"
              + "|(?:error|fail).{0,80}(?:see|check) (?:\\w++ ){0,5}(?:above|root cause)"
              + "|(?:process|core|worker\\w*+) (?:\\w++ )?(?:failed|died)",
          "nccl error",
          "nccl failure",
          "communicator",
          "error: system call",
          "internalerror",
          "remoteerror",
          "eoferror",
          "above",
          "root cause",
          "failed",
          "died");

  private static final Wording ERROR =
      new Wording(
          "^.{0,80}?(?:\\b(?:ERROR|FATAL|CRITICAL|PANIC)\\b|\\b(?i:error|fatal|panic)\\b"
              + " ?(?::\\s*+\\S|]))|^\\s*+(?:Error|Fatal|FAILED|FAIL:|CMake Error)\\s|\\[[EF]]"
              + " |NCCL WARN|(?:Permission denied|No such file or directory|unbound variable|syntax"
              + " error.*)$",
          "error",
          "fatal",
          "critical",
          "panic",
          "fail",
          "[e] ",
          "[f] ",
          "nccl warn",
          "denied",
          "no such",
          "unbound");

  /** The level as glog, PyTorch and Ray write it. */
  private static final Pattern ERROR_LEVEL =
      Pattern.compile("\\[?[EF]\\d{3,4} |[CE] \\d++ \\d++] ");

  /** What no program goes on after. */
  private static final Wording FATAL =
      new Wording(
          "] ++Check failed: |(?::\\d++|\\(\\d++\\)): (?:fatal |catastrophic )?error(?:"
              + " #[\\w-]++)?:|undefined reference to|ld: cannot find|^\\s*+(?:nvcc|ptxas)"
              + " fatal|^\\s*+what\\(\\): |Assertion .* failed\\.|^Assertion failed|' panicked at"
              + " |^Fatal Python error: (?!Aborted)|^Exception in thread \"main\"",
          "error:",
          "error #",
          "undefined",
          "cannot find",
          " fatal",
          "what()",
          "assertion",
          "panicked",
          "check failed",
          "in thread");

  private static final Pattern CRASH =
      Pattern.compile(
          "Segmentation fault|Illegal instruction|Bus error|exitcode ?: -(?:4|7|8|11)\\b");

  private static final Pattern PROGRESS =
      Pattern.compile(
          "(?i)\\b(?:step|epoch|iter|iteration|batch|loss|sample|episode|trial)s?\\b\\W{1,4}\\d"
              + "|\\d ?(?:it/s|s/it|tokens/s)|\\d%\\||\\bPASSED\\b");

  /** Stack frames, rulers and what libraries print as they shut down. */
  private static final Pattern FILLER =
      Pattern.compile(
          "^(?:\\s|\\W*+$|\\[\\d++]:|\\d++ ++0x|frame"
              + " #|wandb:|srun:|slurmstepd|\\*\\*\\*|\\[[\\w.-]++:\\d++])");

  /**
   * A pattern, and texts in lower case of which every match has one. They spare most lines the
   * pattern.
   */
  private record Wording(Pattern pattern, List<String> signs) {
    Wording(String regex, String... signs) {
      this(Pattern.compile(regex), List.of(signs));
    }

    boolean isIn(LogLine line) {
      return line.searched.containsAny(signs, true) && pattern.matcher(line.body).find();
    }
  }

  static LogLine of(String text) {
    Matcher prefix = PREFIX.matcher(text);
    int start = 0;
    for (int i = 0; i < 4 && prefix.region(start, text.length()).lookingAt(); i++) {
      start = prefix.end();
    }
    return new LogLine(text, new SearchedText(text), text.substring(start));
  }

  /** The line without this much more of its start. */
  LogLine without(int length) {
    return new LogLine(text, searched, body.substring(length));
  }

  boolean isHarmless() {
    return HARMLESS.matcher(body).find();
  }

  /** The program says that it goes on in spite of a problem. */
  boolean isRecovery() {
    return RECOVERY.isIn(this);
  }

  boolean isExitReport() {
    return EXIT.isIn(this);
  }

  boolean isEffect() {
    return searched.containsAny(EFFECTS, true) || EFFECT.isIn(this) || isExitReport();
  }

  boolean isError() {
    return ERROR.isIn(this) || ERROR_LEVEL.matcher(body).lookingAt();
  }

  boolean isFatal() {
    return FATAL.isIn(this) || body.startsWith("E   ");
  }

  /** A process was ended by a fault of its own, not by its launcher. */
  boolean isCrash() {
    return CRASH.matcher(body).find();
  }

  boolean isFiller() {
    return FILLER.matcher(body).lookingAt() || body.contains("NCCL INFO");
  }

  /** It shows that the program is at work. */
  boolean isProgress() {
    return PROGRESS.matcher(body).find();
  }
}
