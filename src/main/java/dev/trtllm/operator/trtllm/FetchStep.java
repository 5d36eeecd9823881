package dev.trtllm.operator.trtllm;

import static dev.trtllm.operator.step.CommonRules.rule;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.trtllm.operator.api.FailureReason;
import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.TrtllmBuildSpec;
import dev.trtllm.operator.attempt.FileCheck;
import dev.trtllm.operator.attempt.JobRequest;
import dev.trtllm.operator.attempt.Outcome;
import dev.trtllm.operator.attempt.WatchSpec;
import dev.trtllm.operator.run.Facts;
import dev.trtllm.operator.run.Input;
import dev.trtllm.operator.run.Inputs;
import dev.trtllm.operator.run.Plan;
import dev.trtllm.operator.run.PlanStopped;
import dev.trtllm.operator.run.Step;
import dev.trtllm.operator.run.Verdict;
import dev.trtllm.operator.step.ClueFinder;
import dev.trtllm.operator.step.CommonRules;
import dev.trtllm.operator.step.Diagnosis;
import dev.trtllm.operator.step.Environment;
import dev.trtllm.operator.step.Rule;
import dev.trtllm.operator.step.StepContext;
import dev.trtllm.operator.text.Script;
import dev.trtllm.operator.text.Sha256;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/**
 * Checks a revision out, with submodules and Git LFS files, through mirrors that all runs share.
 */
record FetchStep(Build build) implements Step {

  private static final Script FETCH = Script.load(FetchStep.class, "fetch.sh");

  private static final Script CHECK = Script.load(FetchStep.class, "check-fetched.sh");

  /** The keys of the Secret, and the variables in which the script gets them. */
  private static final Map<String, String> CREDENTIALS =
      Map.of(
          "token",
          "TRTLLM_GIT_TOKEN",
          "username",
          "TRTLLM_GIT_USER",
          "password",
          "TRTLLM_GIT_PASSWORD",
          "ssh-privatekey",
          "TRTLLM_GIT_KEY",
          "known_hosts",
          "TRTLLM_GIT_KNOWN_HOSTS");

  private static final List<Rule> RULES =
      CommonRules.concat(
          CommonRules.KILLED,
          List.of(
              rule(
                  FailureReason.GIT_AUTH_FAILED,
                  "Authentication failed",
                  "could not read Username",
                  "could not read Password",
                  "Permission denied (publickey",
                  "Host key verification failed",
                  "returned error: 401",
                  "returned error: 403",
                  "Invalid username or"),
              rule(FailureReason.PERMISSION_DENIED, "detected dubious ownership")),
          CommonRules.NETWORK,
          List.of(
              rule(
                  FailureReason.SOURCE_NOT_FOUND,
                  "does not appear to be a git repository",
                  "Repository not found",
                  "' not found",
                  "returned error: 404"),
              rule(FailureReason.SOURCE_INCOMPLETE, "not our ref", "transport '"),
              Rule.of(
                  FailureReason.GIT_LFS_MISSING,
                  "The server does not have, or will not give, this revision's Git LFS files. Check"
                      + " source.git.url and its Secret.",
                  "Failed to fetch some objects",
                  "failed to fetch some objects",
                  "batch response:",
                  "batch request:"),
              rule(FailureReason.COMMAND_NOT_FOUND, "command not found")));

  /**
   * A build that reuses binaries saves itself this job if its commit is checked out already. A
   * later job then applies the patch.
   */
  Plan.Planned plan(Inputs soFar, Facts facts) throws PlanStopped {
    TrtllmBuildSpec.Git git = requireNonNull(build.source().git());
    Optional<SourcePatch> patch = SourcePatch.read(build, facts);
    Inputs inputs = soFar.with(Input.PATCH_SHA256, patch.map(SourcePatch::sha256).orElse(null));
    String commit = requireNonNullElse(git.revision(), "");
    if (!build.reusesBinaries()
        || Boolean.TRUE.equals(build.options().reuse())
        || !commit.matches("[0-9a-f]{40}")
        || patch.filter(SourcePatch::mayChangeImageOrFlags).isPresent()) {
      return new Plan.Planned(inputs, true);
    }
    FileCheck.Findings found =
        facts.look(
            new FileCheck(
                CHECK,
                List.of(
                    build.layout().checkouts(),
                    Sha256.prefix(git.url(), 12) + "-" + commit,
                    pin())));
    return found.has("source")
        ? new Plan.Planned(
            inputs.with(Input.SOURCE, found.get("source")).with(Input.COMMIT, commit), false)
        : new Plan.Planned(inputs, true);
  }

  @Override
  public JobRequest request(JobStatus job, Facts facts) throws PlanStopped {
    StepContext context = build.context();
    TrtllmBuildSpec.Git git = requireNonNull(build.source().git());
    String script =
        context
            .script(FETCH, job)
            .set("trtllm_url", git.url())
            .set(
                "trtllm_revision",
                Input.COMMIT.find(job).orElse(requireNonNullElse(git.revision(), "HEAD")))
            .set("trtllm_mirrors", build.layout().gitMirrors())
            .set("trtllm_checkouts", build.layout().checkouts())
            .set("trtllm_pin", pin())
            .set("trtllm_env", build.images().environmentOutside().plain())
            .set("trtllm_patch_sha256", Input.PATCH_SHA256.find(job).orElse(null))
            .include(SourceTree.FUNCTIONS)
            .text();
    Map<String, String> files = new TreeMap<>(SourcePatch.files(build, job, facts));
    files.put(JobRequest.ENTRY, script);
    Map<String, String> secrets = build.images().environmentOutside().secrets(facts);
    if (git.secretName() != null) {
      secrets.putAll(credentials(git.secretName(), facts.secret(git.secretName())));
    }
    return context.request(
        job, context.transferOptions("fetch", build.compileOptions()), files, secrets);
  }

  private static Map<String, String> credentials(String name, Map<String, String> data)
      throws PlanStopped {
    if (!data.containsKey("token")
        && !data.containsKey("password")
        && !data.containsKey("ssh-privatekey")) {
      throw PlanStopped.forSecret(
          "Secret " + name + " has none of the keys token, password and ssh-privatekey.");
    }
    Map<String, String> variables = new TreeMap<>();
    for (Map.Entry<String, String> credential : CREDENTIALS.entrySet()) {
      String value = data.get(credential.getKey());
      if (value != null) {
        // Files bring line ends with them, which neither a token nor OpenSSH will have.
        variables.put(
            credential.getValue(),
            Environment.usable(value.replace("\r", "").strip(), name, credential.getKey()));
      }
    }
    return variables;
  }

  String pin() {
    return build.layout().pins() + "/" + build.context().run().id();
  }

  @Override
  public WatchSpec watch(JobStatus job) {
    return StepContext.watch(job, false, () -> new ClueFinder(RULES));
  }

  @Override
  public Verdict judge(JobStatus job, Outcome outcome, Facts facts) {
    String commit = outcome.outputs().getOrDefault("commit", "");
    boolean resolved = commit.matches("[0-9a-f]{40,64}");
    if (outcome.completed()) {
      boolean patched =
          Input.PATCH_SHA256.find(job).isEmpty() || outcome.outputs().containsKey("changes");
      return resolved
              && patched
              && outcome
                  .outputs()
                  .getOrDefault("source", "")
                  .startsWith(build.layout().checkouts() + "/")
          ? new Verdict.Proceed()
          : Verdict.failed(
              FailureReason.OUTCOME_UNKNOWN,
              "Job " + job.id() + " completed without reporting a checkout.");
    }
    Verdict verdict =
        BuildWheelScripts.withReportedHint(
            new Diagnosis(RULES, FailureReason.NON_ZERO_EXIT, Diagnosis.TRANSFER)
                .of(job, outcome, facts),
            outcome);
    if (resolved && verdict instanceof Verdict.Fail failed && failed.remedy() != null) {
      // The branch may move before the next attempt.
      Verdict.Remedy remedy = failed.remedy();

      return new Verdict.Fail(
          failed.failure(),
          new Verdict.Remedy(
              remedy.inputs().with(Input.COMMIT, commit), remedy.note(), remedy.delay()));
    }
    return verdict;
  }

  @Override
  public Inputs handOver(JobStatus job) {
    return Inputs.NONE
        .with(Input.PATCH_SHA256, Input.PATCH_SHA256.find(job).orElse(null))
        .with(Input.CHANGES, job.outputs().get("changes"))
        .with(Input.SOURCE, job.outputs().get("source"))
        .with(Input.COMMIT, job.outputs().get("commit"));
  }

  @Override
  public String stage() {
    return "Fetching";
  }
}
