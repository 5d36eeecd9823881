package dev.trtllm.operator.tracker;

import dev.trtllm.operator.attempt.FileCheck;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** File checks that were asked for, and their findings, kept until their run is done with them. */
final class FileChecks {
  private static final int AT_ONCE = 50;

  private final Map<String, Map<FileCheck, FileCheck.Findings>> findings = new HashMap<>();
  private final Map<Question, Runnable> open = new LinkedHashMap<>();

  private record Question(String run, FileCheck fileCheck) {}

  synchronized Map<FileCheck, FileCheck.Findings> of(String run) {
    return Map.copyOf(findings.getOrDefault(run, Map.of()));
  }

  synchronized void ask(String run, FileCheck fileCheck, Runnable onAnswer) {
    open.put(new Question(run, fileCheck), onAnswer);
  }

  synchronized void discard(String run) {
    findings.remove(run);
    open.keySet().removeIf(question -> question.run().equals(run));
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
    List<Runnable> callbacks = new ArrayList<>();
    synchronized (this) {
      for (Question question : questions) {
        Runnable onAnswer = open.remove(question);
        if (onAnswer != null) {
          findings
              .computeIfAbsent(question.run(), run -> new HashMap<>())
              .put(question.fileCheck(), answers.get(fileChecks.indexOf(question.fileCheck())));
          callbacks.add(onAnswer);
        }
      }
    }
    callbacks.forEach(Runnable::run);
  }
}
