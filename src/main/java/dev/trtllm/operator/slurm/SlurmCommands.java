package dev.trtllm.operator.slurm;

import dev.trtllm.operator.ssh.Command;
import dev.trtllm.operator.ssh.Reply;
import dev.trtllm.operator.ssh.Shell;
import dev.trtllm.operator.ssh.ShellException;
import dev.trtllm.operator.text.Script;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Slurm through its command line. */
public final class SlurmCommands implements Slurm {
  private static final Logger LOG = LoggerFactory.getLogger(SlurmCommands.class);
  private static final Script SLURM = Script.load(SlurmCommands.class, "slurm.sh");
  private static final Script VARIABLES = Script.load(SlurmCommands.class, "sbatch-variables.sh");

  /** Keeps a list of ids far below the limit for one argument. */
  private static final int IDS_PER_COMMAND = 2000;

  /** Before 23.11.4 a failed sacct can exit 0, and a site's wrapper may lose any exit status. */
  private static final Pattern NO_ANSWER =
      Pattern.compile(
          "slurm_load_\\w+ error|Unable to contact slurm|Socket timed out|Zero Bytes"
              + " were|accounting storage is disabled|Problem talking to the database|sacct: error:"
              + " (slurm|Sending|DBD|Getting)");

  private final Shell shell;
  private final Duration timeout;
  private final CommandListener listener;
  private final String cluster;

  /** The cluster's name tells its own job ids from those that a site redirects elsewhere. */
  public SlurmCommands(Shell shell, Duration timeout, CommandListener listener, String cluster) {
    this.shell = shell;
    this.timeout = timeout;
    this.listener = listener;
    this.cluster = cluster;
  }

  public SlurmConfig config() throws IOException {
    return SlurmConfig.of(ask(List.of("scontrol", "show", "config"), List.of()));
  }

  /** What the cluster offers this user. A part that cannot be had is left empty. */
  public ClusterInventory inventory(String user, boolean accounting) throws ShellException {
    String sinfo = orNothing("sinfo", "--exact", "--format=" + Partition.SINFO_FORMAT);
    List<String> samples = Partition.sampleNodes(sinfo);
    List<Partition> partitions =
        samples.isEmpty()
            ? List.of()
            : Partition.parse(
                sinfo,
                orNothing("scontrol", "--oneliner", "show", "node", String.join(",", samples)),
                orNothing("scontrol", "--oneliner", "show", "partition"),
                orNothing("scontrol", "show", "config"));
    Associations associations =
        !accounting
            ? Associations.NONE
            : Associations.parse(
                sacctmgr("user", "name=" + user, "withassoc", "format=" + Associations.USER_FORMAT),
                sacctmgr("qos", "format=" + Associations.QOS_FORMAT),
                cluster,
                partitions.stream()
                    .flatMap(partition -> Stream.ofNullable(partition.qos()))
                    .toList());
    return new ClusterInventory(
        partitions,
        associations,
        ClusterInventory.variables(shell.run(new Command(VARIABLES)).stdout()));
  }

  /**
   * Reads every partition and every pending job, so it is for a person who asks, not for a loop.
   */
  public ClusterLoad capacity(String user) throws IOException {
    return ClusterLoad.of(words -> ask(words, List.of()), user);
  }

  private String sacctmgr(String... what) throws ShellException {
    return orNothing(
        Stream.concat(Stream.of("sacctmgr", "--noheader", "--parsable2", "show"), Stream.of(what))
            .toArray(String[]::new));
  }

  private String orNothing(String... words) throws ShellException {
    try {
      return ask(List.of(words), List.of());
    } catch (ShellException e) {
      throw e;
    } catch (IOException e) {
      return "";
    }
  }

  @Override
  public List<JobRow> queue() throws IOException {
    // Asking by id would make the controller send every job of the cluster.
    return JobRows.ofQueue(
        ask(
            List.of("squeue", "--me", "--all", "--states=all", "--Format=" + JobRows.QUEUE_FORMAT),
            List.of()));
  }

  @Override
  public List<JobRow> history(Collection<String> ids) throws IOException {
    List<JobRow> rows = new ArrayList<>();
    for (List<String> some : chunks(ids)) {
      rows.addAll(historyThatFits(some));
    }
    return rows;
  }

  /**
   * An array that is too large by itself gives some of its tasks. Their own files tell the rest.
   */
  private List<JobRow> historyThatFits(List<String> ids) throws IOException {
    String output = sacct(ids, JobRows.HISTORY_FORMAT, "--allocations", "--duplicates");
    if (ids.size() == 1 || !output.endsWith(JobRows.HISTORY_CUT + "\n")) {
      return JobRows.ofHistory(output);
    }
    List<JobRow> rows = new ArrayList<>(historyThatFits(ids.subList(0, ids.size() / 2)));
    rows.addAll(historyThatFits(ids.subList(ids.size() / 2, ids.size())));
    return rows;
  }

  @Override
  public Map<String, JobUsage> usage(Collection<String> ids) throws IOException {
    Map<String, JobUsage> used = new HashMap<>();
    for (List<String> some : chunks(ids)) {
      used.putAll(JobUsage.byJob(sacct(some, JobUsage.FORMAT, "--noconvert")));
    }
    return used;
  }

  @Override
  public List<Submission> submitHeld(List<Batch> batches) throws IOException {
    List<Command> commands = new ArrayList<>();
    for (Batch batch : batches) {
      commands.add(command(sbatch(batch), batch.workingDir(), List.of()));
    }
    List<Submission> answers =
        run("sbatch", commands).stream().map(reply -> Submission.of(reply, cluster)).toList();
    answers.forEach(
        answer -> listener.ran("sbatch", answer.verdict() == Submission.Verdict.ACCEPTED));
    return answers;
  }

  /** The command line that submits a batch. */
  public static List<String> sbatch(Batch batch) {
    List<String> words = new ArrayList<>(List.of("sbatch"));
    words.addAll(batch.options());
    words.addAll(List.of("--hold", "--parsable", "--ignore-pbs", batch.script()));
    return words;
  }

  @Override
  public Submission test(Batch batch) throws IOException {
    List<String> words = new ArrayList<>(List.of("sbatch"));
    words.addAll(batch.options());
    words.addAll(List.of("--test-only", "--ignore-pbs", batch.script()));
    Submission answer =
        Submission.ofTest(
            run("sbatch", List.of(command(words, batch.workingDir(), List.of()))).get(0));
    listener.ran("sbatch", answer.verdict() == Submission.Verdict.ACCEPTED);
    return answer;
  }

  /** What Slurm would say to a job with these options. Nothing is submitted. */
  public Reply testOnly(List<String> options, String workingDir) throws ShellException {
    List<String> words = new ArrayList<>(List.of("sbatch"));
    words.addAll(options);
    words.addAll(List.of("--test-only", "--wrap=true"));
    return run("sbatch", List.of(command(words, workingDir, List.of()))).get(0);
  }

  @Override
  public Optional<String> release(Collection<String> ids, Collection<String> records)
      throws IOException {
    return refusal(tell(List.of("scontrol", "release", String.join(",", ids)), records));
  }

  @Override
  public boolean hold(Collection<String> ids) throws IOException {
    // A plain hold by an account with operator rights would count as the administrators'.
    return tell(List.of("scontrol", "uhold", String.join(",", ids)), List.of()).ok();
  }

  @Override
  public Optional<String> cancel(Collection<String> ids) throws IOException {
    Optional<String> complaint = Optional.empty();
    for (List<String> some : chunks(ids)) {
      Reply reply = tell(Stream.concat(Stream.of("scancel"), some.stream()).toList(), List.of());
      // scancel is silent when it works, and a wrapper may lose the exit status.
      if (!reply.ok() || !(reply.stderr() + reply.stdout()).isBlank()) {
        complaint = Optional.of(reply.complaint());
      }
    }
    return complaint;
  }

  @Override
  public Optional<String> amend(String id, String field, String value) throws IOException {
    return refusal(
        tell(List.of("scontrol", "update", "JobId=" + id, field + "=" + value), List.of()));
  }

  private static Optional<String> refusal(Reply reply) {
    return reply.ok() ? Optional.empty() : Optional.of(reply.complaint());
  }

  private String sacct(List<String> ids, String format, String... options) throws IOException {
    List<String> words = new ArrayList<>(List.of("sacct", "--jobs=" + String.join(",", ids)));
    words.addAll(List.of(options));
    words.addAll(List.of("--parsable2", "--delimiter=" + Table.SEPARATOR, "--format=" + format));
    return ask(words, List.of());
  }

  private String ask(List<String> words, Collection<String> records) throws IOException {
    Reply reply = tell(words, records);
    if (!reply.ok()) {
      throw new SlurmException(words.get(0) + " failed: " + reply.complaint());
    }
    return reply.stdout();
  }

  /** Gives the reply if Slurm answered at all, be it with a refusal. */
  private Reply tell(List<String> words, Collection<String> records) throws IOException {
    String name = words.get(0);
    Reply reply = run(name, List.of(command(words, "/", records))).get(0);
    boolean timedOut = reply.status() == 124 || reply.status() == 137;
    boolean answered = !timedOut && !saysNoAnswer(reply);
    listener.ran(name, answered && reply.ok());
    if (!answered) {
      throw new SlurmException(
          timedOut
              ? name + " gave no answer in " + timeout.toSeconds() + " s"
              : name + " failed: " + reply.complaint());
    }
    return reply;
  }

  /** A wrapper may have merged the streams. A row can hold any words, so rows do not count. */
  private static boolean saysNoAnswer(Reply reply) {
    return Stream.concat(reply.stderr().lines(), reply.stdout().lines())
        .filter(line -> !line.contains(Table.SEPARATOR))
        .anyMatch(NO_ANSWER.asPredicate());
  }

  private List<Reply> run(String name, List<Command> commands) throws ShellException {
    long began = System.nanoTime();
    try {
      List<Reply> replies = shell.run(commands);
      // Neither arguments nor output, which can hold anything.
      replies.forEach(
          reply ->
              LOG.debug(
                  "{} exited with {} ({})", name, reply.status(), took(began, replies.size())));
      return replies;
    } catch (ShellException e) {
      LOG.debug("{} gave no reply ({}): {}", name, took(began, commands.size()), e.getMessage());
      if (e.mayHaveRun()) {
        listener.ran(name, false);
      }
      throw e;
    }
  }

  private static String took(long began, int commands) {
    return (System.nanoTime() - began) / 1_000_000
        + " ms"
        + (commands > 1 ? " for all " + commands : "");
  }

  private Command command(List<String> words, String directory, Collection<String> records) {
    List<String> arguments = new ArrayList<>();
    arguments.addAll(
        List.of(Long.toString(timeout.toSeconds()), directory, Integer.toString(records.size())));
    arguments.addAll(records);
    arguments.addAll(words);
    return new Command(SLURM, arguments);
  }

  private static List<List<String>> chunks(Collection<String> ids) {
    List<String> all = List.copyOf(ids);
    return IntStream.iterate(0, from -> from < all.size(), from -> from + IDS_PER_COMMAND)
        .mapToObj(from -> all.subList(from, Math.min(all.size(), from + IDS_PER_COMMAND)))
        .toList();
  }
}
