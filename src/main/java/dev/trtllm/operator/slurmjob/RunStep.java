package dev.trtllm.operator.slurmjob;

import dev.trtllm.operator.api.FailureReason;
import dev.trtllm.operator.api.InheritedSettings;
import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.SlurmJobSpec;
import dev.trtllm.operator.attempt.JobRequest;
import dev.trtllm.operator.attempt.Observation;
import dev.trtllm.operator.attempt.Outcome;
import dev.trtllm.operator.attempt.WatchSpec;
import dev.trtllm.operator.container.ContainerRuntime;
import dev.trtllm.operator.container.Mount;
import dev.trtllm.operator.run.Facts;
import dev.trtllm.operator.run.PlanStopped;
import dev.trtllm.operator.run.Step;
import dev.trtllm.operator.run.Verdict;
import dev.trtllm.operator.step.Diagnosis;
import dev.trtllm.operator.step.ExecLimits;
import dev.trtllm.operator.step.ImageResolver;
import dev.trtllm.operator.step.Launcher;
import dev.trtllm.operator.step.ProgramLog;
import dev.trtllm.operator.step.ProgramRules;
import dev.trtllm.operator.step.Rule;
import dev.trtllm.operator.step.SbatchOptions;
import dev.trtllm.operator.step.StepContext;
import dev.trtllm.operator.text.Script;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Runs the user's script as sbatch would, or their command on every task. */
record RunStep(SlurmJobSpec spec, StepContext context, ImageResolver images) implements Step {

  private static final Script SCRIPT = Script.load(RunStep.class, "script.sh");
  private static final Script COMMAND = Script.load(RunStep.class, "command.sh");
  private static final Script TASK = Script.load(RunStep.class, "command-task.sh");
  private static final Script FREE_PORT = Script.load(RunStep.class, "free-port.sh");

  /** The spec's options over the script's over the cluster's. */
  SbatchOptions options(Optional<BatchScript> script) throws PlanStopped {
    String path = spec.scriptPath();
    String name =
        path == null ? context.run().name().name() : path.substring(path.lastIndexOf('/') + 1);
    SbatchOptions options =
        context
            .options(script.isPresent() ? script.get().directives() : SbatchOptions.NONE, 1)
            .over(SbatchOptions.NONE.with("job-name", name));
    if (options.has("container-image") && script.isPresent() && images.usesContainer()) {
      throw PlanStopped.invalid(
          "The script names its own --container-image, so remove either that or container.");
    }
    // The array's indices are written anew, within Slurm's own limit.
    ExecLimits.checkOptions(options.only(option -> !option.equals("array")).words());
    return options;
  }

  @Override
  public JobRequest request(JobStatus job, Facts facts) throws PlanStopped {
    Optional<BatchScript> script = BatchScript.of(spec, facts);
    if (script.isPresent()) {
      script.get().requireCluster(job.cluster());
    }
    SbatchOptions given = options(script);
    SbatchOptions options =
        StepContext.avoidingFailedNodes(
            LogFiles.applyTo(Tasks.applyTo(mountingOurs(given, job), spec, job, facts), job), job);
    List<String> env =
        Stream.of(
                Tasks.variables(spec, given),
                ParentBuild.variables(job),
                context.environment().plain().stream())
            .flatMap(some -> some)
            .toList();
    Map<String, String> secrets = context.environment().secrets(facts);
    secrets.putAll(images.secretsForStart(job, facts));
    ExecLimits.checkSum(Stream.of(spec.command(), spec.args(), env).flatMap(List::stream), secrets);
    UnaryOperator<Script.Bound> entry =
        start ->
            start
                .set("trtllm_follows", Tasks.followed(job))
                .set("trtllm_tasks", Tasks.allowed(options, job))
                // sbatch would hand our own --open-mode on to the job's srun and sbatch.
                .set(
                    "trtllm_hidden",
                    given.has("open-mode") ? List.of() : List.of("SLURM_OPEN_MODE"))
                .set(
                    "trtllm_starts_torchrun",
                    script.filter(BatchScript::startsTorchrun).isPresent())
                .include(FREE_PORT);
    return new JobRequest(
        options.words(),
        files(script, job, env, entry, ParentBuild.activation(job, options, images)),
        secrets,
        WorkingDirectory.submittedFrom(spec, job));
  }

  /** With this option pyxis runs the whole batch script in the container, our wrapper included. */
  private static SbatchOptions mountingOurs(SbatchOptions options, JobStatus job) {
    return options.has("container-image")
        ? options.adding(
            "container-mounts",
            Stream.concat(
                    Stream.concat(Stream.of(job.directory()), Tasks.followed(job).stream())
                        .map(Mount::of),
                    ParentBuild.mounts(job))
                .map(Mount::toString)
                .collect(Collectors.joining(",")))
        : options;
  }

  private Map<String, String> files(
      Optional<BatchScript> script,
      JobStatus job,
      List<String> env,
      UnaryOperator<Script.Bound> entry,
      String activation) {
    List<String> command =
        new ArrayList<>(script.map(BatchScript::interpreter).orElse(spec.command()));
    script.ifPresent(any -> command.add(job.directory() + "/script"));
    command.addAll(spec.args());
    Map<String, String> files =
        new LinkedHashMap<>(
            script.isPresent() && !images.usesContainer()
                ? scriptFiles(command, job, env, entry, activation)
                : commandFiles(command, job, env, entry, activation));
    script.ifPresent(own -> files.put("script", own.text()));
    return files;
  }

  private Map<String, String> scriptFiles(
      List<String> command,
      JobStatus job,
      List<String> env,
      UnaryOperator<Script.Bound> entry,
      String activation) {
    return Map.of(
        JobRequest.ENTRY,
        entry
            .apply(context.script(SCRIPT, job))
            .set("trtllm_command", command)
            .set("trtllm_activate", activation)
            .set("trtllm_env", env)
            .text());
  }

  private Map<String, String> commandFiles(
      List<String> command,
      JobStatus job,
      List<String> env,
      UnaryOperator<Script.Bound> entry,
      String activation) {
    String workingDir = InheritedSettings.normal(WorkingDirectory.submittedFrom(spec, job));
    SlurmJobSpec.Stage stage = spec.stage();
    List<Mount> mounts =
        Stream.of(
                Stream.of(Mount.of(workingDir)),
                ParentBuild.mounts(job),
                Stream.ofNullable(stage).map(any -> Mount.of(ContainerRuntime.SCRATCH)))
            .flatMap(some -> some)
            .toList();
    Map<String, String> files = new LinkedHashMap<>();
    files.put(
        Launcher.TASK,
        context
            .script(TASK, job)
            .set("trtllm_command", command)
            .set("trtllm_activate", activation)
            .set("trtllm_env", env)
            .set("trtllm_staged", stage != null)
            .set("trtllm_outputs", stage == null ? List.of() : stage.outputs())
            .include(JobRequest.SUPERVISE)
            .text());
    Script.Bound onNode =
        new Launcher(context, images).launching(COMMAND, job, mounts, workingDir, files);
    files.put(
        JobRequest.ENTRY,
        entry
            .apply(onNode)
            .set("trtllm_staged", stage != null)
            .set("trtllm_once", spec.command().isEmpty())
            .text());
    return files;
  }

  @Override
  public WatchSpec watch(JobStatus job) {
    return new WatchSpec(Tasks.of(job), LogFiles.of(job), false, () -> new ProgramLog(rules()));
  }

  @Override
  public Verdict judge(JobStatus job, Outcome outcome, Facts facts) {
    Verdict verdict =
        outcome.completed()
            ? new Verdict.Succeed("Job " + job.id() + " succeeded.", null)
            : new Diagnosis(rules(), FailureReason.NON_ZERO_EXIT, Diagnosis.OWN)
                .of(job, outcome, facts);
    Observation.Job shown = facts.observed(job).job();
    Observation.Tasks tasks = shown == null ? null : shown.tasks();
    return tasks == null ? verdict : Tasks.judge(job, tasks, verdict);
  }

  @Override
  public String stage() {
    return "";
  }

  private List<Rule> rules() {
    return ProgramRules.of(images.pullsOnNode());
  }
}
