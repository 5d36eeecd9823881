package dev.trtllm.operator.tracker;

import dev.trtllm.operator.attempt.FileCheck;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** File checks that were asked for, and their findings, kept until the asker is done with them. */
final class FileChecks {
  private static final int AT_ONCE = 50;

  private final Map<String, Map<FileCheck, FileCheck.Findings>> findings = new HashMap<>();
  private final Map<Question, Runnable> open = new LinkedHashMap<>();

  private record Question(String asker, FileCheck fileCheck) {}

  synchronized Map<FileCheck, FileCheck.Findings> of(String asker) {
    return Map.copyOf(findings.getOrDefault(asker, Map.of()));
  }

  synchronized void ask(String asker, FileCheck fileCheck, Runnable onAnswer) {
    open.put(new Question(asker, fileCheck), onAnswer);
  }

  synchronized void discard(String asker) {
    findings.remove(asker);
    open.keySet().removeIf(question -> question.asker().equals(asker));
  }

  synchronized boolean isIdle() {
    return open.isEmpty();
  }

  /** Many builds of one checkout ask the same, and get one look between them. */
  void answer(ClusterClient cluster) throws IOException {
    List<Question> questions;
    List<FileCheck> fileChecks;
    synchronized (this) {
      fileChecks =
          open.keySet().stream().map(Question::fileCheck).distinct().limit(AT_ONCE).toList();
      questions =
          open.keySet().stream()
              .filter(question -> fileChecks.contains(question.fileCheck()))
              .toList();
    }
    List<FileCheck.Findings> answers = cluster.files().fileCheck(fileChecks);
    List<Runnable> askers = new ArrayList<>();
    synchronized (this) {
      for (Question question : questions) {
        Runnable onAnswer = open.remove(question);
        if (onAnswer != null) {
          findings
              .computeIfAbsent(question.asker(), asker -> new HashMap<>())
              .put(question.fileCheck(), answers.get(fileChecks.indexOf(question.fileCheck())));
          askers.add(onAnswer);
        }
      }
    }
    askers.forEach(Runnable::run);
  }
}
