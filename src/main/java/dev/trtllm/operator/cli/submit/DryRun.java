package dev.trtllm.operator.cli.submit;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.trtllm.operator.api.After;
import dev.trtllm.operator.api.FailureReason;
import dev.trtllm.operator.api.InheritedSettings;
import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.Run;
import dev.trtllm.operator.api.RunKind;
import dev.trtllm.operator.api.SlurmCluster;
import dev.trtllm.operator.api.SlurmClusterStatus;
import dev.trtllm.operator.api.SlurmJobSpec;
import dev.trtllm.operator.api.TrtllmBuild;
import dev.trtllm.operator.attempt.FileCheck;
import dev.trtllm.operator.attempt.JobRequest;
import dev.trtllm.operator.attempt.WorkDirLayout;
import dev.trtllm.operator.cli.core.Exit;
import dev.trtllm.operator.cli.core.KubeApi;
import dev.trtllm.operator.cli.core.Logins;
import dev.trtllm.operator.cli.core.Problem;
import dev.trtllm.operator.cli.core.RunRef;
import dev.trtllm.operator.cli.core.Session;
import dev.trtllm.operator.cli.core.SshConfigFlag;
import dev.trtllm.operator.cli.core.Terminal;
import dev.trtllm.operator.cli.submit.DryRunReport.Trial;
import dev.trtllm.operator.kube.Planner;
import dev.trtllm.operator.remote.Answer;
import dev.trtllm.operator.remote.RemoteWorkDir;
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
import dev.trtllm.operator.slurm.SlurmCommands;
import dev.trtllm.operator.ssh.Reply;
import dev.trtllm.operator.ssh.Shell;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;

/** Plans a run with the operator's own code, and shows what it would submit. */
final class DryRun {
  private final Terminal terminal;
  private final Run<?> run;
  private final InheritedSettings inherited;
  private final RunIdentity identity;
  private final boolean awaitsImage;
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
      Map<String, Map<String, String>> newSecrets,
      Terminal terminal)
      throws IOException {
    this.terminal = terminal;
    this.run = run;
    this.inherited = InheritedSettings.from(cluster.getSpec());
    this.identity = RunIdentity.of(run);
    this.awaitsImage = awaitsImage(kube, run);
    this.plan =
        Planner.plan(
            awaitsImage ? outsideContainer(kube, run) : run.getSpec(), identity, inherited);
    this.workDir = new RemoteWorkDir(shell, settings.workDir(), settings.markers());
    this.slurm = Logins.slurm(shell);
    this.slurmName = slurm.config().clusterName();
    Map<String, Map<String, String>> secrets = new HashMap<>(newSecrets);
    plan.secretNames().stream()
        .filter(name -> !newSecrets.containsKey(name))
        .forEach(name -> kube.secret(name).ifPresent(data -> secrets.put(name, data)));
    this.facts =
        new Facts(
            identity,
            false,
            false,
            List.of(),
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

  /** {@code run} is as the API server would store it. {@code newSecrets} would come with it. */
  static Exit of(
      Session session,
      Run<?> run,
      Map<String, Map<String, String>> newSecrets,
      SshConfigFlag config)
      throws IOException, InterruptedException {
    KubeApi kube = session.kube().of(run);
    SlurmCluster cluster = kube.cluster(run.getSpec().cluster());
    SiteSettings settings = kube.settings(cluster);
    Shell shell = session.shell(cluster, settings.access(), config);
    try {
      return new DryRun(kube, run, cluster, settings, shell, newSecrets, session.terminal()).show();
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

  /** Whether it is a job that would take the image of a build that has none yet. */
  private static boolean awaitsImage(KubeApi kube, Run<?> run) {
    return run.getSpec() instanceof SlurmJobSpec job
        && job.container() != null
        && job.container().image() == null
        && job.after().stream()
            .map(After::parent)
            .filter(parent -> parent.kind() == RunKind.TRTLLM_BUILD)
            .anyMatch(
                build ->
                    kube.find(build).filter(found -> found.statusOrNew().hasFinished()).isEmpty());
  }

  /** It asks the same of Slurm. */
  private static SlurmJobSpec outsideContainer(KubeApi kube, Run<?> job) {
    KubernetesSerialization json = kube.client().getKubernetesSerialization();
    return json.convertValue(
        json.convertValue(job.getSpec(), ObjectNode.class).without("container"),
        SlurmJobSpec.class);
  }

  private Exit show() throws PlanStopped, IOException {
    plan.validate();
    Trial first = trial(checked(() -> plan.next(null, null, facts, Instant.now()).orElseThrow()));
    List<Trial> trials = new ArrayList<>(List.of(first));
    if (!first.job().doesMainStep()) {
      // Its scripts depend on what the first step finds, but its options do not.
      trials.add(
          trial(
              run instanceof TrtllmBuild
                  ? plan.main().launch(Inputs.NONE.with(Input.SOURCE, inherited.workDir()), facts)
                  : checked(
                      () -> plan.next(first.job(), null, facts, Instant.now()).orElseThrow())));
    }
    DryRunReport report = new DryRunReport(terminal, run, facts);
    report.summarize(trials);
    if (awaitsImage) {
      report.withoutFiles();
    } else {
      report.files(first, workDir);
    }
    trials.forEach(report::sbatch);
    terminal.tell("Nothing was submitted.");
    return trials.stream().allMatch(trial -> trial.reply().ok()) ? Exit.OK : Exit.FAILED;
  }

  /** Where Slurm refuses a size that the operator chose, it asks for less, and so does this. */
  private Trial trial(Plan.Launch launch) throws PlanStopped, IOException {
    JobStatus job = job(launch);
    JobRequest request = checked(() -> plan.step(job).request(job, facts));
    Reply reply =
        slurm.testOnly(request.options(), request.usersWorkingDir(job.directory()).orElse("/"));
    Optional<Inputs> smaller =
        reply.ok() ? Optional.empty() : plan.sizer(job).afterRefusal(job, reply.complaint(), facts);
    return smaller.isPresent()
        ? trial(plan.entry(job).orElseThrow().launch(smaller.get(), facts))
        : new Trial(job, launch.request(), request, reply);
  }

  private <T> T checked(Planning<T> planning) throws PlanStopped, IOException {
    while (true) {
      try {
        return planning.attempt();
      } catch (PlanStopped stopped) {
        FileCheck fileCheck = stopped.fileCheck();
        if (fileCheck == null) {
          throw stopped;
        }
        Answer<FileCheck.Findings> answer =
            workDir.fileCheck(List.of(withoutPin(fileCheck, inherited.workDir()))).get(0);
        if (answer.problem() != null) {
          throw new IOException("a file cannot be read (" + answer.problem() + ")", stopped);
        }
        if (answer.value() == null) {
          LockSupport.parkNanos(Answer.ASK_AGAIN.toNanos());
        } else {
          findings.put(fileCheck, answer.value());
        }
      }
    }
  }

  /** A pin would keep gigabytes of checkout for a run that never ends, as it never began. */
  static FileCheck withoutPin(FileCheck check, String workDir) {
    String pins = new WorkDirLayout(workDir).pins() + "/";
    return new FileCheck(
        check.script(),
        check.arguments().stream()
            .map(word -> word.startsWith(pins) ? "/dev/null" : word)
            .toList());
  }

  private JobStatus job(Plan.Launch launch) {
    return JobRecords.first(launch, identity.directory(inherited.workDir()), slurmName, null);
  }
}
