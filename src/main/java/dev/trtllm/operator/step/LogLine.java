package dev.trtllm.operator.step;

import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * One line of a log, and what its wording alone says of it.
 *
 * @param body the text without the rank, the time and the like that launchers put before each line
 */
record LogLine(String text, String lowerCase, String body) {
  private static final Pattern PREFIX =
      Pattern.compile(
          String.join(
              "|",
              // srun --label, torchrun, mpirun --tag-output, and pdsh under DeepSpeed
              " {0,4}\\d{1,5}: ",
              "\\[(?:rank|default)\\d++]: ?",
              "\\[\\d++,\\d++]<std(?:out|err)>: ?",
              "[a-z][\\w.-]*\\d: ",
              // Ray and vLLM
              "\\([^()]{1,80}pid=\\d++[^()]{0,40}\\) ",
              "(?:ERROR|CRITICAL) [\\d-]++ [\\d:.]++ \\[[\\w./]++:\\d++] ",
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

  private static final Pattern RECOVERY =
      Pattern.compile(
          "(?i)\\b(?:fall(?:ing|s)? ?back to|will (?:retry|fall back|try)|retrying(?!"
              + " \\(Retry)|trying (?:again|another|port|the next)|continuing|proceeding"
              + " with|ignoring|(?:safely|be) ignored?|non-?fatal|^using .{1,60}"
              + " instead|^Successfully installed)\\b");

  /** A launcher or a shell says that a process has ended badly. */
  private static final Pattern EXIT =
      Pattern.compile(
          "(?i)exit(?:ed)?(?: with)?(?: exit| return| error)?"
              + " ?(?:code|status)\\W{1,3}[1-9]|non-zero status \\d|with return code|^srun:"
              + " error: \\S++ tasks? |^g?make\\S*+ \\*\\*\\* |^ninja: build"
              + " stopped|ChildFailedError|MPI_ABORT was invoked|\\d (?:Aborted|Segmentation"
              + " fault|Bus error|Illegal instruction)\\b|\\(core dumped\\)|exited on"
              + " signal|\\*\\*\\* (?:JOB|STEP) .* CANCELLED AT");

  /** Errors that only say that something else has failed. */
  private static final Pattern EFFECT =
      Pattern.compile(
          "(?i)non-zero (?:exit|status)|unhandled system"
              + " error|CalledProcessError|ProcessRaisedException|ProcessExitedException|SignalException|BrokenPipe|Broken"
              + " pipe|BrokenProcessPool|EOFError|KeyboardInterrupt|SystemExit|RayTaskError|ActorDiedError|EngineDeadError|Connection"
              + " (?:closed|reset) by|Connection was likely closed|failed to recv|remote process"
              + " exit|NCCL (?:error|failure|communicator was aborted)|nccl\\w++Error|(?:see|check)"
              + " (?:\\w++ ){0,3}(?:above|root cause)|(?:process|core|worker\\w*+) (?:\\w++"
              + " )?(?:failed|died)|exited unexpectedly|in DataLoader worker process|Error"
              + " compiling objects|Error building"
              + " extension|subprocess-exited-with-error|(?:Failed|Could not) (?:to"
              + " )?build|metadata-generation-failed|errors occurred!|^terminate called|^Fatal"
              + " Python error: Aborted");

  private static final Pattern ERROR =
      Pattern.compile(
          "^.{0,80}?(?:\\b(?:ERROR|FATAL|CRITICAL|PANIC)\\b|\\b(?i:error|fatal|panic)\\b"
              + " ?(?::\\s*+\\S|]))|^\\s*+(?:Error|Fatal|FAILED|FAIL:|CMake"
              + " Error)\\s|^\\[?[EF]\\d{3,4} |\\[[EF]] |NCCL WARN|(?:Permission denied|No such"
              + " file or directory|unbound variable|syntax error.*)$");

  /** What no program goes on after. */
  private static final Pattern FATAL =
      Pattern.compile(
          "(?::\\d++|\\(\\d++\\)): (?:fatal |catastrophic )?error(?: #[\\w-]++)?:|undefined"
              + " reference to|ld: cannot find|^\\s*+(?:nvcc|ptxas) fatal|^\\s*+what\\(\\):"
              + " |Assertion .* failed\\.|^E {3}|^Assertion failed|' panicked at |^Fatal Python"
              + " error: (?!Aborted)|^Exception in thread \"main\"");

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
              + " #|wandb:|srun:|slurmstepd|\\*\\*\\*|\\[[\\w.-]++:\\d++])|NCCL INFO");

  /** One of these is in every line that {@link #ERROR}, {@link #FATAL} or an exception matches. */
  private static final List<String> ALARMS =
      List.of(
          "error",
          "fatal",
          "fail",
          "exit",
          "critical",
          "panic",
          "except",
          "denied",
          "no such",
          "unbound",
          "undefined",
          "cannot",
          "what()",
          "nccl warn",
          "***",
          "abort",
          "fault",
          "dumped",
          "stopped",
          "terminate",
          "by peer",
          "[e",
          "[f",
          "died",
          "illegal",
          "signal",
          "interrupt");

  static LogLine of(String text) {
    Matcher prefix = PREFIX.matcher(text);
    int start = 0;
    for (int i = 0; i < 4 && prefix.region(start, text.length()).lookingAt(); i++) {
      start = prefix.end();
    }
    return new LogLine(text, text.toLowerCase(Locale.ROOT), text.substring(start));
  }

  /** A quick test that spares most lines the patterns. */
  boolean mayBeError() {
    for (String alarm : ALARMS) {
      if (lowerCase.contains(alarm)) {
        return true;
      }
    }
    return body.startsWith("E") || body.startsWith("F");
  }

  boolean isHarmless() {
    return HARMLESS.matcher(body).find();
  }

  /** The program says that it goes on in spite of a problem. */
  boolean isRecovery() {
    return RECOVERY.matcher(body).find();
  }

  boolean isExitReport() {
    return EXIT.matcher(body).find();
  }

  boolean isEffect() {
    return EFFECT.matcher(body).find() || isExitReport();
  }

  boolean isError() {
    return ERROR.matcher(body).find();
  }

  boolean isFatal() {
    return FATAL.matcher(body).find();
  }

  /** A process was ended by a fault of its own, not by its launcher. */
  boolean isCrash() {
    return CRASH.matcher(body).find();
  }

  boolean isFiller() {
    return FILLER.matcher(body).find();
  }

  /** It shows that the program is at work. */
  boolean isProgress() {
    return PROGRESS.matcher(body).find();
  }
}
