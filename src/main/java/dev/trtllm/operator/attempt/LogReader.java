package dev.trtllm.operator.attempt;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** Makes sense of one job's log, line by line and in bounded memory. */
public interface LogReader {
  /** Takes the next line: printable, of bounded length, with secrets blanked out. */
  void read(String line);

  Progress progress();

  /** What might explain a failure, the likeliest first. */
  List<Clue> clues();

  /** The last lines read. */
  String tail();

  /** How far the job has come, by its log. */
  record Progress(@Nullable String stage, @Nullable Integer percent) {
    public static final Progress NONE = new Progress(null, null);
  }

  /** The position of a rule of diagnosis, a line that it matched, and the lines around that. */
  record Clue(int rule, String line, String excerpt) {
    /** In place of a rule: an error that no rule knows. */
    public static final int NO_RULE = -1;

    /** In place of a rule: Slurm's note that it cancels the job, and the lines before that. */
    public static final int CANCEL = -2;

    /** In place of a rule: the error that ended the test of an installed wheel. */
    public static final int TEST = -3;
  }
}
