package dev.trtllm.operator.jobs;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Surveys that were asked for, and their findings, kept until the asker is done with them. */
final class Surveys {
  private static final int AT_ONCE = 50;

  private final Map<String, Map<Survey, Survey.Findings>> findings = new HashMap<>();
  private final Map<Question, Runnable> open = new LinkedHashMap<>();

  private record Question(String asker, Survey survey) {}

  synchronized Map<Survey, Survey.Findings> of(String asker) {
    return Map.copyOf(findings.getOrDefault(asker, Map.of()));
  }

  synchronized void ask(String asker, Survey survey, Runnable onAnswer) {
    open.put(new Question(asker, survey), onAnswer);
  }

  synchronized void discard(String asker) {
    findings.remove(asker);
    open.keySet().removeIf(question -> question.asker().equals(asker));
  }

  synchronized boolean isIdle() {
    return open.isEmpty();
  }

  /** Many builds of one checkout ask the same, and get one look between them. */
  void answer(Cluster cluster) throws IOException {
    List<Question> questions;
    List<Survey> surveys;
    synchronized (this) {
      surveys = open.keySet().stream().map(Question::survey).distinct().limit(AT_ONCE).toList();
      questions =
          open.keySet().stream().filter(question -> surveys.contains(question.survey())).toList();
    }
    List<Survey.Findings> answers = cluster.files().survey(surveys);
    List<Runnable> askers = new ArrayList<>();
    synchronized (this) {
      for (Question question : questions) {
        Runnable onAnswer = open.remove(question);
        if (onAnswer != null) {
          findings
              .computeIfAbsent(question.asker(), asker -> new HashMap<>())
              .put(question.survey(), answers.get(surveys.indexOf(question.survey())));
          askers.add(onAnswer);
        }
      }
    }
    askers.forEach(Runnable::run);
  }
}
