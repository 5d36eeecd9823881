package dev.trtllm.operator.remote;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;

import dev.trtllm.operator.attempt.WorkDirListing;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads the records that storage.sh prints. Times move from the login node's clock to ours. */
final class StorageOutput {
  private static final Pattern OFFER = Pattern.compile("(.*?)(?:/outputs)?:(wheel|commit)=(.*)");

  private StorageOutput() {}

  static WorkDirListing listing(List<String> records, Instant now) {
    String account = values(records, "account").findFirst().orElse("");
    Instant epoch = epoch(records, now);
    List<WorkDirListing.Entry> entries = new ArrayList<>();
    for (int i = 0; i < records.size(); i++) {
      String[] words = records.get(i).split(" ", 6);
      if (words[0].equals("entry")) {
        entries.add(
            new WorkDirListing.Entry(
                words[5],
                words[1].charAt(0),
                words[2].equals(account),
                epoch.plusSeconds(Long.parseLong(words[3])),
                epoch.plusSeconds(Long.parseLong(words[4])),
                records.get(i + 1).substring("target ".length())));
      }
    }
    return new WorkDirListing(
        entries,
        values(records, "listed").collect(toSet()),
        values(records, "link").toList(),
        offers(records));
  }

  private static List<WorkDirListing.Offer> offers(List<String> records) {
    Map<String, Map<String, String>> fields = new TreeMap<>();
    values(records, "offer")
        .map(OFFER::matcher)
        .filter(Matcher::matches)
        .forEach(
            line ->
                fields
                    .computeIfAbsent(line.group(1), path -> new HashMap<>())
                    .put(line.group(2), line.group(3)));
    return fields.entrySet().stream()
        .map(
            offer ->
                new WorkDirListing.Offer(
                    offer.getKey(),
                    offer.getValue().getOrDefault("wheel", ""),
                    offer.getValue().getOrDefault("commit", "")))
        .toList();
  }

  static Map<String, WorkDirListing.Inspection> inspections(
      List<String> records, List<String> liveScripts, Instant now) {
    Instant epoch = epoch(records, now);
    Map<String, List<String>> clusters = byRun(records, "cluster");
    Map<String, List<String>> tops = byRun(records, "top");
    Map<String, List<String>> attempts = byRun(records, "attempt");
    Map<String, WorkDirListing.Inspection> found = new HashMap<>();
    byRun(records, "modified")
        .forEach(
            (run, times) ->
                found.put(
                    run,
                    new WorkDirListing.Inspection(
                        epoch.plusSeconds(Long.parseLong(times.get(0))),
                        Set.copyOf(clusters.getOrDefault(run, List.of())),
                        foreign(
                            tops.getOrDefault(run, List.of()),
                            attempts.getOrDefault(run, List.of())),
                        liveScripts.stream()
                            .anyMatch(script -> script.contains("/" + run + "/")))));
    return found;
  }

  /** A name alone does not make an attempt: checkpoint-5000 looks like one. */
  private static @Nullable String foreign(List<String> names, List<String> filesOfAttempts) {
    Set<String> attempts =
        filesOfAttempts.stream().map(file -> file.split("/", 2)[0]).collect(toSet());
    return names.stream()
        .filter(name -> !attempts.contains(name) || !name.matches("[a-z]+-\\d+"))
        .findFirst()
        .orElse(null);
  }

  static Map<String, Long> sizes(List<String> records) {
    return records.stream()
        .map(line -> line.split("\t", 2))
        .collect(toMap(words -> words[1], words -> Long.parseLong(words[0]) * 1024, Long::sum));
  }

  private static Map<String, List<String>> byRun(List<String> records, String word) {
    return values(records, word)
        .map(line -> line.substring("./".length()).split(" ", 2))
        .filter(words -> words.length == 2)
        .collect(
            groupingBy(
                words -> words[0], Collectors.mapping(words -> words[1], Collectors.toList())));
  }

  /** When the login node's clock began, by ours. */
  private static Instant epoch(List<String> records, Instant now) {
    return now.minusSeconds(Long.parseLong(values(records, "now").findFirst().orElseThrow()));
  }

  static Stream<String> values(List<String> records, String word) {
    return records.stream()
        .filter(line -> line.startsWith(word + " "))
        .map(line -> line.substring(word.length() + 1));
  }
}
