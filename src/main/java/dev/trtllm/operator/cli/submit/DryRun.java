package dev.trtllm.operator.cli.submit;

import static java.util.Objects.requireNonNullElse;

import dev.trtllm.operator.api.FailureReason;
import dev.trtllm.operator.api.Inherited;
import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.Run;
import dev.trtllm.operator.api.SlurmCluster;
import dev.trtllm.operator.api.SlurmClusterStatus;
import dev.trtllm.operator.api.TrtllmBuild;
import dev.trtllm.operator.attempt.FileCheck;
import dev.trtllm.operator.attempt.JobRequest;
import dev.trtllm.operator.cli.core.Exit;
import dev.trtllm.operator.cli.core.KubeApi;
import dev.trtllm.operator.cli.core.Logins;
import dev.trtllm.operator.cli.core.Problem;
import dev.trtllm.operator.cli.core.RunRef;
import dev.trtllm.operator.cli.core.Terminal;
import dev.trtllm.operator.cli.core.TextFormat;
import dev.trtllm.operator.kube.Planner;
import dev.trtllm.operator.remote.RemoteWorkDir;
import dev.trtllm.operator.remote.WorkDir;
import dev.trtllm.operator.run.ClusterFacts;
import dev.trtllm.operator.run.Facts;
import dev.trtllm.operator.run.Failure;
import dev.trtllm.operator.run.Input;
import dev.trtllm.operator.run.Inputs;
import dev.trtllm.operator.run.JobRecords;
import dev.trtllm.operator.run.Plan;
import dev.trtllm.operator.run.PlanStopped;
import dev.trtllm.operator.run.RunIdentity;
import dev.trtllm.operator.site.SiteSettings;
import dev.trtllm.operator.slurm.Slurm;
import dev.trtllm.operator.slurm.SlurmCommands;
import dev.trtllm.operator.ssh.Connection;
import dev.trtllm.operator.ssh.Reply;
import dev.trtllm.operator.ssh.Shell;
import dev.trtllm.operator.ssh.ShellException;
import dev.trtllm.operator.text.Printable;
import java.io.IOException;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Plans a run with the operator's own code, and shows what it would submit. */
final class DryRun {
  private static final Pattern ESTIMATE =
      Pattern.compile("Job \\d+ to start at (.+?)(?: a)? (using .*)");

  private final Terminal terminal;
  private final Run<?> run;
  private final Inherited inherited;
  private final RunIdentity identity;
  private final Plan plan;
  private final RemoteWorkDir workDir;
  private final SlurmCommands slurm;
  private final String slurmName;
  private final Map<FileCheck, FileCheck.Findings> findings = new HashMap<>();
  private final Facts facts;

  /** A piece of planning, which may stop to have files looked at. */
  private interface Planning<T> {
    T attempt() throws PlanStopped;
  }

  private DryRun(
      KubeApi kube,
      Run<?> run,
      SlurmCluster cluster,
      SiteSettings settings,
      Shell shell,
      Terminal terminal)
      throws IOException {
    this.terminal = terminal;
    this.run = run;
    this.inherited = Inherited.from(cluster.getSpec());
    this.identity = RunIdentity.of(run);
    this.plan = Planner.plan(run.getSpec(), identity, inherited);
    this.workDir = new RemoteWorkDir(shell, settings.workDir(), settings.markers());
    this.slurm = Logins.slurm(shell);
    this.slurmName = slurm.config().clusterName();
    Map<String, Map<String, String>> secrets = new HashMap<>();
    plan.secretNames()
        .forEach(name -> kube.secret(name).ifPresent(data -> secrets.put(name, data)));
    this.facts =
        new Facts(
            identity,
            false,
            false,
            new ClusterFacts(
                inherited,
                slurmName,
                null,
                true,
                requireNonNullElse(cluster.getStatus(), SlurmClusterStatus.NEW)),
            Map.of(),
            findings,
            secrets,
            name -> kube.find(name).map(peer -> new Facts.Peer(peer.getSpec(), peer.statusOrNew())),
            null);
  }

  /** {@code run} is as the API server would store it. */
  static Exit of(KubeApi kube, Run<?> run, Terminal terminal) throws IOException {
    SlurmCluster cluster = kube.cluster(run.getSpec().cluster());
    SiteSettings settings = kube.settings(cluster);
    try (Connection connection = Logins.open(settings.access())) {
      return new DryRun(kube, run, cluster, settings, connection.firstShell(), terminal).show();
    } catch (PlanStopped stopped) {
      Failure failure = stopped.failure();
      throw new Problem(
          Exit.FAILED,
          failure == null
              ? RunRef.of(run) + " would not start yet: " + stopped.getMessage()
              : "%s would fail with %s: %s %s"
                  .formatted(
                      RunRef.of(run),
                      failure.reason(),
                      failure.summary(),
                      failure.reason() == FailureReason.INVALID_SPEC ? "" : failure.hint()));
    }
  }

  private Exit show() throws PlanStopped, IOException {
    plan.validate();
    JobStatus job = job(surveyed(() -> plan.next(null, false, facts, Instant.now())));
    JobRequest request = surveyed(() -> plan.step(job).request(job, facts));
    print(
        "# %s, step %s. A real run gets another id than %s."
            .formatted(RunRef.of(run), job.step(), identity.id()));
    run.getSpec().after().stream()
        .filter(
            after ->
                facts
                    .runs()
                    .apply(after.parent())
                    .filter(parent -> parent.status().hasFinished())
                    .isEmpty())
        .forEach(
            after ->
                print(
                    "# It would wait for %s, whose results are missing below."
                        .formatted(after.parent())));
    file(job.directory() + WorkDir.SCRIPT, workDir.batchScript(job.directory()));
    new TreeMap<>(request.files())
        .forEach((name, text) -> file(job.directory() + "/" + name, text));
    if (!request.secrets().isEmpty()) {
      print("\n# From Secrets, values not shown: " + String.join(", ", request.secrets().keySet()));
    }
    boolean accepted = verdict(job, request);
    if (!job.doesMainStep()) {
      // Its scripts depend on what the first step finds, but its options do not.
      JobStatus main =
          job(
              run instanceof TrtllmBuild
                  ? plan.main().launch(Inputs.NONE.with(Input.SOURCE, inherited.workDir()), facts)
                  : surveyed(() -> plan.next(job, false, facts, Instant.now())));
      print("\n# Step " + main.step() + " comes later. Its scripts depend on the steps before it.");
      accepted &= verdict(main, surveyed(() -> plan.step(main).request(main, facts)));
    }
    terminal.tell("Nothing was submitted.");
    return accepted ? Exit.OK : Exit.FAILED;
  }

  private boolean verdict(JobStatus job, JobRequest request) throws ShellException {
    String directory = requireNonNullElse(request.workingDir(), job.directory());
    print("\n# Submitted from " + directory + ":");
    print(
        TextFormat.commandLine(
            SlurmCommands.sbatch(
                new Slurm.Batch(job.directory() + WorkDir.SCRIPT, directory, request.options()))));
    Reply reply = slurm.testOnly(request.options(), requireNonNullElse(request.workingDir(), "/"));
    Matcher estimate = ESTIMATE.matcher(reply.stderr() + reply.stdout());
    print(
        "# "
            + (!reply.ok()
                ? "Slurm refuses it: " + reply.complaint().replace("sbatch: error: ", "")
                : estimate.find()
                    ? "Slurm accepts it. Estimated start, by the cluster's clock: "
                        + estimate.group(1)
                        + ", "
                        + estimate.group(2)
                    : "Slurm accepts it, and gives no estimate."));
    return reply.ok();
  }

  private <T> T surveyed(Planning<T> planning) throws PlanStopped, IOException {
    while (true) {
      try {
        return planning.attempt();
      } catch (PlanStopped stopped) {
        FileCheck fileCheck = stopped.fileCheck();
        if (fileCheck == null) {
          throw stopped;
        }
        findings.put(fileCheck, workDir.fileCheck(List.of(fileCheck)).get(0));
      }
    }
  }

  private JobStatus job(Plan.Launch launch) {
    return JobRecords.first(launch, identity.directory(inherited.workDir()), slurmName, null);
  }

  private void file(String path, String text) {
    print("\n# ==> " + path + " <==");
    print(text.endsWith("\n") ? text.substring(0, text.length() - 1) : text);
  }

  private void print(String text) {
    terminal.print(terminal.isTerminal(Terminal.Channel.OUT) ? Printable.of(text) : text);
  }
}
