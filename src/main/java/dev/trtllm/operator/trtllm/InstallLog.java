package dev.trtllm.operator.trtllm;

import dev.trtllm.operator.attempt.LogReader;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Adds the stages of an installation to the reader of a job's log. */
final class InstallLog implements LogReader {
  static final String INSTALLING = "Installing";

  private final LogReader rest;
  private @Nullable String stage;

  InstallLog(LogReader rest) {
    this.rest = rest;
  }

  @Override
  public void read(String line) {
    if (line.startsWith("trtllm-operator: starting on ")) {
      stage = null;
    } else if (line.startsWith("trtllm-operator: installing ")) {
      stage = INSTALLING;
    } else if (line.startsWith("trtllm-operator: testing with ")) {
      stage = "Testing";
    }
    rest.read(line);
  }

  @Override
  public Progress progress() {
    return stage == null ? rest.progress() : new Progress(stage, null);
  }

  @Override
  public List<Clue> clues() {
    return rest.clues();
  }

  @Override
  public String tail() {
    return rest.tail();
  }
}
