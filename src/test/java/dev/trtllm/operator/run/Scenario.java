package dev.trtllm.operator.run;

import dev.trtllm.operator.api.Api;
import dev.trtllm.operator.api.InheritedSettings;
import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.JobStatusBuilder;
import dev.trtllm.operator.api.Run;
import dev.trtllm.operator.api.RunName;
import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.api.RunStatusBuilder;
import dev.trtllm.operator.api.SlurmClusterSpec;
import dev.trtllm.operator.api.SlurmClusterStatus;
import dev.trtllm.operator.api.SlurmJob;
import dev.trtllm.operator.api.TrtllmBuild;
import dev.trtllm.operator.attempt.FileCheck;
import dev.trtllm.operator.attempt.Indices;
import dev.trtllm.operator.attempt.JobRequest;
import dev.trtllm.operator.attempt.LogReader;
import dev.trtllm.operator.attempt.Observation;
import dev.trtllm.operator.attempt.Outcome;
import dev.trtllm.operator.attempt.WatchSpec;
import dev.trtllm.operator.e2e.Yaml;
import dev.trtllm.operator.kube.Planner;
import dev.trtllm.operator.kube.UnknownValueHandler;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/**
 * One run, taken through the real lifecycle and plans with no cluster. The test says what the files
 * hold and what becomes of each job. Each status goes through JSON, as it would through the API.
 */
public final class Scenario {
  private static final KubernetesSerialization JSON = UnknownValueHandler.serialization();
  private static final String CLUSTER = "{ssh: {user: alice}, workDir: /w}";

  private final Class<? extends Run<?>> kind;
  private final Map<String, Observation> observations = new HashMap<>();
  private final Map<String, String> files = new LinkedHashMap<>();
  private final Map<String, Map<String, String>> secrets = new HashMap<>();
  private final Map<RunName, Scenario> peers = new HashMap<>();
  private Map<String, Object> resource;
  private RunStatus status = RunStatus.NEW;
  private InheritedSettings settings;
  private SlurmClusterStatus offers = SlurmClusterStatus.NEW;
  private Instant now = Instant.parse("2026-01-01T00:00:00Z");
  private Instant silentSince;
  private boolean down;
  private boolean lockBusy;
  private Observation.Obstacle obstacle;
  private String rejection;
  private final Map<String, String> amended = new HashMap<>();
  private final Map<String, String> refusals = new HashMap<>();
  private UnaryOperator<Plan> replanning = plan -> plan;
  private Function<FileCheck, String> checking = this::output;
  private Decision decision;

  private Scenario(Class<? extends Run<?>> kind, String... spec) {
    this.kind = kind;
    this.resource =
        Yaml.merge(
            """
            metadata:
              {namespace: team, name: one, uid: uid-1, generation: 1, creationTimestamp: "%s"}
            """
                .formatted(now),
            Yaml.json(Map.of("spec", Yaml.merge(spec))));
    cluster("");
  }

  /** A build whose spec is these fragments, laid over one another. */
  public static Scenario build(String... spec) {
    return new Scenario(TrtllmBuild.class, spec);
  }

  public static Scenario job(String... spec) {
    return new Scenario(SlurmJob.class, spec);
  }

  /** Lays a fragment over the resource, such as {@code spec: {cancel: true}}. */
  public Scenario edit(String fragment) {
    resource = Yaml.merge(Yaml.json(resource), fragment);
    return this;
  }

  public Scenario cluster(String spec) {
    settings =
        InheritedSettings.from(
            JSON.convertValue(Yaml.merge(CLUSTER, spec), SlurmClusterSpec.class));
    return this;
  }

  public Scenario clusterStatus(String yaml) {
    offers = JSON.convertValue(Yaml.parse(yaml), SlurmClusterStatus.class);
    return this;
  }

  /** A check of files prints this if one of its arguments begins so. Any other prints nothing. */
  public Scenario files(String argument, String output) {
    files.put(argument, output);
    return this;
  }

  /** Each check of files prints what this returns. */
  public Scenario checking(Function<FileCheck, String> check) {
    checking = check;
    return this;
  }

  /** Gives the run another plan, made from its own. */
  public Scenario replanned(UnaryOperator<Plan> change) {
    replanning = change;
    return this;
  }

  public Scenario secret(String name, Map<String, String> data) {
    secrets.put(name, data);
    return this;
  }

  /** Puts another run into the namespace. */
  public Scenario beside(Scenario other) {
    peers.put(other.resource().runName(), other);
    return this;
  }

  /** The resource comes back from a backup, with a new uid and no status. */
  public Scenario restored() {
    edit("metadata: {uid: uid-2, annotations: {%s: '%s'}}".formatted(Api.RUN_ID, status.runId()));
    status = RunStatus.NEW;
    return this;
  }

  /** The current job was stored by a release that did not have this input. */
  public Scenario withoutInput(String key) {
    Map<String, String> inputs = new HashMap<>(lastJob().inputs());
    inputs.remove(key);
    return replaceLastJob(JobStatusBuilder.builder(lastJob()).inputs(inputs).build());
  }

  private Scenario replaceLastJob(JobStatus job) {
    List<JobStatus> jobs = new ArrayList<>(status.jobs());
    jobs.set(jobs.size() - 1, job);
    status = RunStatusBuilder.builder(status).jobs(jobs).build();
    return this;
  }

  /** The log does not grow from now on. */
  public Scenario silent() {
    silentSince = now;
    return this;
  }

  /** The current job was stored with this step. */
  public Scenario withStep(String step) {
    return replaceLastJob(JobStatusBuilder.builder(lastJob()).step(step).build());
  }

  /** Slurm cannot be asked, for this reason. */
  public Scenario clusterDown(boolean down) {
    this.down = down;
    return this;
  }

  /** A test of the current job shows that sbatch would have refused it, but for the hold. */
  public Scenario unacceptable(String words) {
    rejection = words;
    return this;
  }

  /**
   * Slurm answers the amendments that are owed: with this refusal, or if it is null by agreeing.
   */
  public Scenario amendmentsAnswered(String refusal) {
    Map<String, String> owed = reconcile().decision.desired().amendments();
    amended.putAll(owed);
    owed.keySet().forEach(field -> refusals.compute(field, (same, earlier) -> refusal));
    return this;
  }

  /** A new process knows only what the status says. */
  public Scenario restarted() {
    observations.clear();
    amended.clear();
    refusals.clear();
    return this;
  }

  public Scenario later(Duration time) {
    now = now.plus(time);
    return this;
  }

  /** Decides as a reconcile would, answering each check of files and granting each lock. */
  public Scenario reconcile() {
    Map<FileCheck, FileCheck.Findings> findings = new HashMap<>();
    Facts.Turn turn = null;
    while (true) {
      Run<?> run = resource();
      RunIdentity identity = RunIdentity.of(run);
      Facts facts =
          new Facts(
              identity,
              run.isMarkedForDeletion(),
              run.getMetadata().getAnnotations().containsKey(Api.ABANDON),
              run.unknownValues(),
              down
                  ? new ClusterFacts(
                      settings,
                      null,
                      StatusSummary.waiting("ClusterNotReady", "It is down."),
                      false,
                      offers)
                  : new ClusterFacts(settings, "site", null, true, offers),
              observations,
              findings,
              secrets,
              name ->
                  Optional.ofNullable(peers.get(name))
                      .map(Scenario::resource)
                      .flatMap(
                          peer ->
                              Facts.Peer.of(
                                  peer.getSpec(), peer.statusOrNew(), peer.isMarkedForDeletion())),
              turn);
      InheritedSettings inherited = status.inherited() != null ? status.inherited() : settings;
      decision =
          Lifecycle.decide(
              run.getSpec(),
              replanning.apply(Planner.plan(run.getSpec(), identity, inherited)),
              status,
              facts,
              now);
      status = JSON.unmarshal(JSON.asJson(decision.status()), RunStatus.class);
      if (decision.fileCheck() != null) {
        findings.put(
            decision.fileCheck(), FileCheck.Findings.of(checking.apply(decision.fileCheck())));
      } else if (decision.lock() != null && decision.desired() == null && !lockBusy) {
        turn = new Facts.Turn(decision.lock(), true);
      } else {
        return this;
      }
    }
  }

  /** Slurm keeps the current job waiting, for this reason. */
  public Scenario pending(String reason) {
    return show("PENDING", reason, LogReader.Progress.NONE, null);
  }

  /** The current job ends without having started. */
  public Scenario cancelledWhilePending() {
    return observe(
        lastJob().id(), null, LogReader.Progress.NONE, Outcome.withoutJob("CANCELLED", ""));
  }

  /** Another run has the lock that this one will ask for. */
  public Scenario lockBusy(boolean busy) {
    lockBusy = busy;
    return this;
  }

  /** The current attempt has no job, and this is why. */
  public Scenario blocked(Observation.Obstacle.Kind kind, String detail) {
    obstacle = new Observation.Obstacle(kind, detail);
    return observe(null, null, LogReader.Progress.NONE, null);
  }

  /** The current job runs, and has written this log. */
  public Scenario running(String log) {
    return show("RUNNING", "", read(log).progress(), null);
  }

  public Scenario running() {
    return show("RUNNING", "", LogReader.Progress.NONE, null);
  }

  public Scenario completes(Map<String, String> outputs) {
    return ends("COMPLETED", outputs, "");
  }

  /** The current job ends in this state, having reported these outputs and written this log. */
  public Scenario ends(String state, Map<String, String> outputs, String log) {
    return ends(state, state.equals("COMPLETED") ? 0 : 1, outputs, log);
  }

  public Scenario ends(String state, int exitCode, Map<String, String> outputs, String log) {
    LogReader reader = read(log);
    return show(
        state,
        "",
        reader.progress(),
        new Outcome(state, exitCode, "", outputs, true, false, reader.clues(), reader.tail()));
  }

  /** All tasks of the current array end. Some fail, and some of those through a node's failure. */
  public Scenario tasksEnd(Indices failed, Indices interrupted) {
    WatchSpec watch = decision.desired().watch();
    int total = watch.tasks().size();
    String state = failed.isEmpty() ? "COMPLETED" : "FAILED";
    return observe(
        Integer.toString(100 + status.jobs().size()),
        new Observation.Job(
            state,
            false,
            "",
            "node1",
            0,
            now,
            now,
            null,
            now,
            watch.logs(),
            new Observation.Tasks(total, 0, 0, total - failed.size(), failed, interrupted)),
        LogReader.Progress.NONE,
        new Outcome(state, failed.isEmpty() ? 0 : 1, "", Map.of(), true, false, List.of(), ""));
  }

  /** sbatch refuses the current job in these words. */
  public Scenario rejected(String words) {
    Outcome outcome =
        new Outcome(Outcome.REJECTED, null, words, Map.of(), false, false, List.of(), null);
    return observe(null, null, LogReader.Progress.NONE, outcome);
  }

  public Decision decision() {
    return decision;
  }

  public RunStatus status() {
    return status;
  }

  public JobStatus lastJob() {
    return status.lastJob().orElseThrow(() -> new AssertionError("no job: " + status.message()));
  }

  /** What the last decision would have submitted. */
  public JobRequest request() {
    return decision.desired().request();
  }

  private LogReader read(String log) {
    LogReader reader = decision.desired().watch().reader().get();
    log.lines().forEach(reader::read);
    return reader;
  }

  private Scenario show(String state, String reason, LogReader.Progress progress, Outcome outcome) {
    boolean waiting = state.equals("PENDING");
    return observe(
        Integer.toString(100 + status.jobs().size()),
        new Observation.Job(
            state,
            waiting,
            reason,
            waiting ? "" : "node1",
            0,
            now,
            waiting ? null : now,
            null,
            outcome == null ? null : now,
            decision.desired().watch().logs(),
            null),
        progress,
        outcome);
  }

  private Scenario observe(
      String id, Observation.Job job, LogReader.Progress progress, Outcome outcome) {
    observations.put(
        lastJob().directory(),
        new Observation(
            id,
            job,
            obstacle,
            progress,
            silentSince,
            Map.copyOf(amended),
            Map.copyOf(refusals),
            rejection,
            outcome,
            null));
    return reconcile();
  }

  private Run<?> resource() {
    Run<?> run = JSON.convertValue(resource, kind);
    run.setStatus(status);
    return run;
  }

  private String output(FileCheck check) {
    return files.entrySet().stream()
        .filter(file -> check.arguments().stream().anyMatch(path -> path.startsWith(file.getKey())))
        .map(Map.Entry::getValue)
        .findFirst()
        .orElse("");
  }
}
