package dev.trtllm.operator.api.schema;

import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * The forms that text fields take. Each becomes a CEL rule, and {@link SpecValidator} applies it
 * again. Patterns keep to what both RE2 and Java read alike.
 */
@SuppressWarnings("ImmutableEnumChecker") // The lists are List.of.
public enum FieldFormat {
  /** build_wheel.py and pyxis paste paths into shell commands, so quoting is not enough. */
  PATH(
      1024,
      must(
          Chars.PATH,
          "must be an absolute path such as /shared/users/alice/TensorRT-LLM: no ~, no spaces, and"
              + " only letters, digits and _.+@=/-"),
      Chars.NO_DOT_DOT),
  ANY_PATH(
      1024,
      must(
          "/[^\\x00-\\x1f\\x7f-\\x9f]*",
          "must be an absolute path such as /shared/users/alice/project; ~ is not expanded")),
  SCRATCH_PATH(
      256,
      must(
          "(/|\\$[A-Za-z_]\\w*)([\\w.+@=/-]|\\$[A-Za-z_]\\w*)*",
          "must be a path such as /raid/scratch, $SLURM_TMPDIR or /local/$USER; only $NAME is"
              + " expanded")),
  RELATIVE_PATH(
      256,
      must(
          "[^/\\x00-\\x1f\\x7f-\\x9f][^\\x00-\\x1f\\x7f-\\x9f]*",
          "must be a path or pattern inside the working directory, such as logs or *.xml"),
      Chars.NO_DOT_DOT),
  MOUNT(
      1024,
      must(
          Chars.PATH + "(:" + Chars.PATH + "(:r[ow])?)?",
          "must be SRC, SRC:DST or SRC:DST:ro with absolute paths, such as /shared/data:/data:ro:"
              + " no ~, no spaces, and only letters, digits and _.+@=/-")),
  IMAGE(
      1024,
      must(
          Chars.PATH + "|((https?|docker)://)?[A-Za-z0-9][\\w.:@#/-]*",
          "must be an absolute path such as /shared/images/devel.sqsh, or a registry reference such"
              + " as nvcr.io/nvidia/tensorrt-llm/devel:1.2.0; ~ is not expanded")),
  REGISTRY(
      256,
      must(
          "[A-Za-z0-9][\\w.:/-]*",
          "must be a registry, perhaps with a path, such as registry.example.org/nvidia")),
  GIT_URL(
      1024,
      must(
          "(https?|ssh)://([\\w.-]+@)?\\w[\\w.-]*(:\\d+)?/[\\w.+~%/-]+|file:///[\\w.+@=/-]+|\\w[\\w.-]*@\\w[\\w.-]*:[\\w.+~/-]+",
          "must be an https, ssh or file URL such as https://github.com/NVIDIA/TensorRT-LLM.git or"
              + " git@github.com:NVIDIA/TensorRT-LLM.git; a token or password goes in secretName")),
  GIT_REVISION(
      256,
      must(
          "\\w[\\w.+@/-]*",
          "must be a branch, tag, commit or ref such as main, v1.2.0 or pull/123/head")),
  HOST(
      253,
      must(
          "\\w[\\w.-]*|[0-9A-Fa-f]*:[0-9A-Fa-f]*:[0-9A-Fa-f:.]*",
          "must be a host name or address such as login.example.org; the user and the port have"
              + " fields of their own")),
  USER(128, must("\\w[\\w.@-]*", "must be a user name such as alice")),
  RESOURCE_NAME(
      253,
      must(
          "[a-z0-9]([a-z0-9.-]*[a-z0-9])?",
          "must be the name of a resource in this namespace, such as my-name")),
  SECRET_KEY(253, must("[\\w.-]+", "must be a key of the Secret, such as token")),
  ENV_NAME(
      256,
      must("[A-Za-z_]\\w*", "must be a variable name such as HTTPS_PROXY"),
      never(
          "trtllm_.*",
          "names that begin with trtllm_ in lower case are the operator's own; use another, such as"
              + " TRTLLM_MODE"),
      never(
          "TRTLLM_(SCRATCH|SOURCE|COMPILE_JOBS)",
          "the operator sets this variable itself; use the SlurmCluster's scratchDir, or source or"
              + " build.compileJobs"),
      never(
          "OPTIND|S?RANDOM|SECONDS|HISTCMD|LINENO|PS4|BASH[A-Z_]*",
          "bash would run this variable's value as code; use another name, such as MY_SEED")),
  JOB_NAME(
      256, must("[^\\x00-\\x1f\\x7f-\\x9f]+", "must be one line of text, such as nightly-build")),
  SLURM_NAME(
      256,
      must(
          "\\w[\\w.+@:,/-]*",
          "must be a name as Slurm knows it, such as batch, with no spaces; leave the field out to"
              + " inherit it")),
  TIME_LIMIT(
      20,
      must(
          "(\\d{1,4}-)?\\d{1,6}(:\\d{1,2}){0,2}|\\d{1,4}[dD](\\d{1,4}[hH])?(\\d{1,6}[mM])?|\\d{1,4}[hH](\\d{1,6}[mM])?|\\d{1,6}[mM]",
          "must be a time such as 02:00:00, 1-12:00:00, 2h, 90m or 1h30m"),
      never(
          "\\d+:\\d+",
          "Slurm reads this as minutes:seconds, so 1:30 is 90 seconds; write 1h30m or 01:30:00"),
      never("[0:dhmDHM-]+", "0 means unlimited to Slurm; give a real limit such as 2h")),
  AGE(
      32,
      must(
          "(\\d{1,5}d)?(\\d{1,6}h)?(\\d{1,7}m)?(\\d{1,9}s)?",
          "must be a number of days, hours, minutes or seconds, such as 30d, 12h, 90m, 45s or"
              + " 1d12h"),
      never("", "must not be empty; leave the field out to keep files for ever")),
  MEMORY(
      16,
      must(
          "\\d{1,9}[MGTmgt][iI]?[bB]?",
          "must be a whole number with a unit, such as 64G, 64GB, 64Gi or 512M")),
  GPU_TYPE(
      64,
      must(
          "\\w[\\w.+-]*",
          "must be a GPU type, tag or MIG profile such as h100, 48gb or a100_3g.20gb")),
  GRES(256, must("\\w[\\w.+:,/-]*", "must be generic resources such as shard:4")),
  CONSTRAINT(
      256,
      must(
          "[\\w\\[(!][\\w.+:,&|*!()\\[\\]-]*",
          "must be node features such as h100 or [rack1|rack2]&ib, with no spaces")),
  NODES(4096, must("\\w[\\w.,\\[\\]-]*", "must be nodes such as gpu01,gpu[03-05], with no spaces")),
  SIGNAL(
      32,
      must(
          "([RB]{1,2}:)?([A-Z][A-Z0-9]*|\\d{1,2})(@\\d{1,5})?",
          "must be a signal and the seconds of warning, such as USR1@120, or B:USR1@120 for the"
              + " script itself")),
  MAIL_USER(256, must("\\w[\\w.+@,-]*", "must be an address such as alice@example.org")),
  MAIL_TYPE(32, must("[A-Za-z_0-9]+", "must be one event an item, such as [BEGIN, END, FAIL]")),
  SBATCH_ARGUMENT(
      1024,
      must(
          "[^\\x00-\\x1f\\x7f-\\x9f]+",
          "must be one line, such as --exclusive or --reservation=maintenance"),
      never(
          "--(wait|test-only|clusters?|wrap)(=.*)?|-W|-M.*|hetjob|:",
          "--wait, --test-only, --clusters, --wrap and hetjob would keep the job from being"
              + " tracked; remove it")),
  BUILD_ARGUMENT(
      512,
      must(
          "[\\w.,+@=:/-]+",
          "must be one word an item, such as [-G, Ninja] or [-D, ENABLE_UCX=OFF]; build_wheel.py"
              + " passes them through a shell, so only letters, digits and _.,+@=:/- are safe")),
  ARRAY_INDICES(
      // As long as a status's failedIndices, so that those can be run again.
      32 << 10,
      must(
          "\\d{1,7}(-\\d{1,7}(:\\d{1,7})?)?(,\\d{1,7}(-\\d{1,7}(:\\d{1,7})?)?)*",
          "must be indices such as 0-99, 1,5,9 or 0-90:10; a limit such as %8 goes in maxRunning"));

  /** Text must match, or must not match, the whole of a pattern. */
  public record Rule(String regex, Pattern pattern, boolean required, String message) {
    /** Java repeats a group by recursion unless it is possessive, which RE2 cannot say. */
    Rule(String regex, boolean required, String message) {
      this(regex, Pattern.compile(regex.endsWith(")*") ? regex + "+" : regex), required, message);
    }
  }

  private final int maxLength;
  private final List<Rule> rules;

  FieldFormat(int maxLength, Rule... rules) {
    this.maxLength = maxLength;
    this.rules = List.of(rules);
  }

  public int maxLength() {
    return maxLength;
  }

  public List<Rule> rules() {
    return rules;
  }

  /** What is wrong with the text, if anything. */
  public Optional<String> objection(String text) {
    if (text.length() > maxLength) {
      return Optional.of("may not be longer than " + maxLength + " characters");
    }
    return rules.stream()
        .filter(rule -> rule.pattern().matcher(text).matches() != rule.required())
        .map(Rule::message)
        .findFirst();
  }

  private static Rule must(String pattern, String message) {
    return new Rule(pattern, true, message);
  }

  private static Rule never(String pattern, String message) {
    return new Rule(pattern, false, message);
  }

  private static final class Chars {
    static final String PATH = "/[\\pL\\w.+@=/-]*";
    static final Rule NO_DOT_DOT =
        new Rule("(.*/)?\\.\\.(/.*)?", false, "must not contain ..; write the path out in full");

    private Chars() {}
  }
}
