package dev.trtllm.operator.tracker;

import dev.trtllm.operator.attempt.FileCheck;
import dev.trtllm.operator.remote.Answer;
import java.io.IOException;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * File checks that were asked for, and their findings, kept until their run is done with them. One
 * that could not look stays open, and is repeated.
 */
final class FileChecks {
  private static final int AT_ONCE = 50;

  private final InstantSource clock;
  private final Map<String, Map<FileCheck, FileCheck.Findings>> findings = new HashMap<>();

  /** By run, as planning stops at the first check that it lacks. */
  private final Map<String, Question> open = new LinkedHashMap<>();

  private record Question(String run, FileCheck fileCheck, FileAccess access, Runnable onAnswer) {}

  FileChecks(InstantSource clock) {
    this.clock = clock;
  }

  synchronized Map<FileCheck, FileCheck.Findings> of(String run) {
    return Map.copyOf(findings.getOrDefault(run, Map.of()));
  }

  synchronized void ask(String run, FileCheck fileCheck, Runnable onAnswer) {
    Question before = open.get(run);
    if (before == null || !before.fileCheck().equals(fileCheck)) {
      open.put(run, new Question(run, fileCheck, new FileAccess(), onAnswer));
    }
  }

  synchronized void discard(String run) {
    findings.remove(run);
    open.remove(run);
  }

  synchronized boolean isIdle() {
    return open.isEmpty();
  }

  /** Says when to call again. Many builds of one checkout ask the same, and share one look. */
  Instant answer(ClusterClient cluster) throws IOException {
    Instant now = clock.instant();
    List<Question> due;
    synchronized (this) {
      due =
          open.values().stream()
              .filter(question -> question.access().isDue(now))
              .sorted(Comparator.comparing(question -> question.access().due()))
              .toList();
    }
    List<FileCheck> fileChecks =
        due.stream().map(Question::fileCheck).distinct().limit(AT_ONCE).toList();
    List<Answer<FileCheck.Findings>> answers = cluster.files().fileCheck(fileChecks);
    List<Runnable> callbacks = new ArrayList<>();
    Instant next;
    synchronized (this) {
      for (Question question : due) {
        int position = fileChecks.indexOf(question.fileCheck());
        if (position >= 0
            && question.equals(open.get(question.run()))
            && isNews(question, answers.get(position))) {
          callbacks.add(question.onAnswer());
        }
      }
      next =
          open.values().stream()
              .map(question -> question.access().due())
              .min(Instant::compareTo)
              .orElse(Instant.MAX);
    }
    callbacks.forEach(Runnable::run);
    return Collections.max(List.of(now, next));
  }

  private boolean isNews(Question question, Answer<FileCheck.Findings> answer) {
    FileCheck.Findings found = question.access().take(answer, clock.instant());
    if (found != null) {
      open.remove(question.run());
    } else if (answer.problem() != null) {
      found = FileCheck.Findings.unreadable(answer.problem());
    } else {
      return false;
    }
    FileCheck.Findings before =
        findings
            .computeIfAbsent(question.run(), run -> new HashMap<>())
            .put(question.fileCheck(), found);
    return found.problem() == null || !found.equals(before);
  }
}
