package dev.trtllm.operator.trtllm;

import dev.trtllm.operator.attempt.LogReader;
import dev.trtllm.operator.step.ProgramLog;
import dev.trtllm.operator.step.ProgramRules;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Adds the stages of an installation to the reader of a job's log. */
final class InstallLog implements LogReader {
  static final String INSTALLING = "Installing";

  private final LogReader rest;
  private @Nullable String stage;

  /** The test is a user's program, and is read as one. */
  private @Nullable ProgramLog test;

  InstallLog(LogReader rest) {
    this.rest = rest;
  }

  @Override
  public void read(String line) {
    if (line.startsWith("trtllm-operator: starting on ")) {
      stage = null;
      test = null;
    } else if (line.startsWith("trtllm-operator: installing ")) {
      stage = INSTALLING;
    } else if (line.startsWith("trtllm-operator: testing with ")) {
      stage = "Testing";
      test = new ProgramLog(ProgramRules.of(false));
    } else if (test != null) {
      test.read(line);
    }
    rest.read(line);
  }

  @Override
  public Progress progress() {
    return stage == null ? rest.progress() : new Progress(stage, null);
  }

  @Override
  public List<Clue> clues() {
    Stream<Clue> ofTest =
        Stream.ofNullable(test)
            .flatMap(log -> log.clues().stream())
            .filter(clue -> clue.rule() != Clue.CANCEL)
            .map(clue -> new Clue(Clue.TEST, clue.line(), clue.excerpt()));
    return Stream.concat(rest.clues().stream(), ofTest).toList();
  }

  @Override
  public String tail() {
    return rest.tail();
  }
}
