package dev.trtllm.operator.remote;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.trtllm.operator.ssh.Background;
import dev.trtllm.operator.ssh.Background.Action;
import dev.trtllm.operator.ssh.Command;
import dev.trtllm.operator.ssh.Reply;
import dev.trtllm.operator.ssh.Shell;
import dev.trtllm.operator.ssh.ShellException;
import dev.trtllm.operator.text.Printable;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Runs the commands that touch one run's files, so that a hung mount holds up neither the shell nor
 * other runs. A command that is asked for again is not started again while anything of it is left.
 * Used by one thread.
 */
final class BackgroundReads {
  /** The most commands that one shell has under way. */
  static final int MOST = 64;

  /** The most under one directory, so that one mount with many runs leaves room for the rest. */
  static final int MOST_IN_A_DIRECTORY = 16;

  /** How long an answer waits to be asked for. */
  private static final Duration KEEP = Duration.ofSeconds(45);

  /** Both threads use one shell where the site allows one session only. */
  private static final AtomicLong IDS = new AtomicLong();

  private final Shell shell;
  private final Duration timeout;
  private final InstantSource clock;
  private final Map<Request, Read> reads = new LinkedHashMap<>();
  private Instant polledAt = Instant.MIN;

  /** A command and the paths that it touches, of which the last is the likeliest to hang. */
  record Request(Command command, List<String> paths) {}

  private static final class Read {
    final long id = IDS.incrementAndGet();
    Instant askedAt = Instant.MIN;
    @Nullable Instant lateSince;
    @Nullable Instant runningSince;
    @Nullable Reply reply;
  }

  /** A command counts as hung after half of {@code timeout}, and is killed after all of it. */
  BackgroundReads(Shell shell, Duration timeout, InstantSource clock) {
    this.shell = shell;
    this.timeout = timeout;
    this.clock = clock;
  }

  /** Also looks after earlier commands, even if there is no request. */
  List<Answer<Reply>> run(List<Request> requests) throws ShellException {
    Instant now = clock.instant();
    reads.values().removeIf(r -> r.runningSince == null && r.askedAt.plus(KEEP).isBefore(now));
    if (!now.isBefore(polledAt.plus(Answer.ASK_AGAIN))) {
      poll(now);
    }
    List<Request> running = running();
    Set<String> full = fullDirectories(running);
    Map<Request, Action> starts = new LinkedHashMap<>();
    for (Request request : new LinkedHashSet<>(requests)) {
      Read read = reads.computeIfAbsent(request, absent -> new Read());
      read.askedAt = now;
      if (read.runningSince != null || read.reply != null) {
        continue;
      }
      if (running.size() >= MOST || directories(request).anyMatch(full::contains)) {
        read.lateSince = requireNonNullElse(read.lateSince, now);
      } else if (read.lateSince == null) {
        starts.put(request, Action.START_AND_WAIT);
      } else {
        starts.put(request, Action.START);
        running.add(request);
        full = fullDirectories(running);
      }
    }
    send(starts, now);
    List<Answer<Reply>> answers = requests.stream().map(request -> answer(request, now)).toList();
    requests.forEach(
        r -> reads.computeIfPresent(r, (same, read) -> read.reply == null ? read : null));
    return answers;
  }

  private void poll(Instant now) throws ShellException {
    Map<Request, Action> actions = new LinkedHashMap<>();
    reads.forEach(
        (request, read) -> {
          if (read.runningSince != null) {
            // A file that was replaced never answers those who wait for the old one.
            boolean overdue = read.runningSince.plus(timeout).isBefore(now);
            actions.put(request, overdue ? Action.KILL : Action.POLL);
          }
        });
    polledAt = now;
    send(actions, now);
    // Those that are gone start again in their own places, to have an answer when next asked.
    actions.keySet().removeIf(request -> !isGoneButWanted(read(request), now));
    actions.replaceAll((request, action) -> Action.START);
    send(actions, now);
  }

  private static boolean isGoneButWanted(Read read, Instant now) {
    return read.runningSince == null && read.reply == null && read.askedAt.plus(KEEP).isAfter(now);
  }

  private void send(Map<Request, Action> actions, Instant now) throws ShellException {
    if (actions.isEmpty()) {
      return;
    }
    List<Command> commands = new ArrayList<>();
    actions.forEach(
        (request, action) ->
            commands.add(request.command().in(new Background(read(request).id, action))));
    Iterator<Reply> replies = shell.run(commands).iterator();
    for (Request request : actions.keySet()) {
      Read read = read(request);
      Reply reply = replies.next();
      if (reply.status() == Background.RUNNING) {
        read.runningSince = requireNonNullElse(read.runningSince, now);
        read.lateSince = requireNonNullElse(read.lateSince, now);
      } else {
        read.runningSince = null;
        read.reply = reply.status() == Background.NOT_RUNNING ? null : reply;
      }
    }
  }

  private Answer<Reply> answer(Request request, Instant now) {
    Read read = read(request);
    if (read.reply != null) {
      return Answer.of(read.reply);
    }
    return read.lateSince == null || now.isBefore(read.lateSince.plus(timeout.dividedBy(2)))
        ? Answer.late()
        : Answer.unreadable(
            Printable.clip(String.join(" or ", request.paths()), 600)
                + ": no answer, so the filesystem may be hung");
  }

  private Read read(Request request) {
    return requireNonNull(reads.get(request));
  }

  private List<Request> running() {
    return reads.keySet().stream()
        .filter(request -> read(request).runningSince != null)
        .collect(Collectors.toCollection(ArrayList::new));
  }

  /**
   * The deepest directories with too much under way. What fills one does not count against its
   * parents, since a link can make any directory the top of a mount.
   */
  private static Set<String> fullDirectories(List<Request> running) {
    Set<String> full = new HashSet<>();
    List<Request> rest = new ArrayList<>(running);
    while (rest.size() >= MOST_IN_A_DIRECTORY) {
      Map<String, Long> counts =
          rest.stream()
              .flatMap(BackgroundReads::directories)
              .collect(Collectors.groupingBy(directory -> directory, Collectors.counting()));
      counts.values().removeIf(count -> count < MOST_IN_A_DIRECTORY);
      if (counts.isEmpty()) {
        break;
      }
      String deepest = Collections.max(counts.keySet(), Comparator.comparing(String::length));
      full.add(deepest);
      rest.removeIf(request -> directories(request).anyMatch(deepest::equals));
    }
    return full;
  }

  /** The request's last path and all above it but the root. */
  private static Stream<String> directories(Request request) {
    return Stream.iterate(
        request.paths().get(request.paths().size() - 1),
        path -> !path.isEmpty(),
        path -> path.substring(0, Math.max(0, path.lastIndexOf('/'))));
  }
}
