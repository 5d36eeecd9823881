package dev.trtllm.operator.cli.submit;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.trtllm.operator.cli.core.Manifests;
import dev.trtllm.operator.cli.core.Problem;
import dev.trtllm.operator.cli.core.RunRef;
import dev.trtllm.operator.cli.core.Runtimes;
import dev.trtllm.operator.cli.core.SpecEditor;
import dev.trtllm.operator.container.Mount;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags that change a spec, be it empty, from a file, or an earlier run's. */
final class SpecFlags {
  private static final Pattern OF_BUILD =
      Pattern.compile("(source|build|install|clusterName|container(?!\\.mounts))(\\..*)?");

  @Option(
      names = "--source",
      paramLabel = "PATH",
      description = "Build this checkout on the cluster.")
  private @Nullable String source;

  @Option(names = "--git", paramLabel = "URL", description = "Fetch and build this repository.")
  private @Nullable String git;

  @Option(
      names = "--revision",
      paramLabel = "REF",
      description = "A branch, tag, commit or pull/N/head.")
  private @Nullable String revision;

  @Option(names = "--install", description = "Install the wheel on the cluster, and import it.")
  private @Nullable Boolean install;

  @Option(
      names = {"-a", "--arch"},
      paramLabel = "ARCH",
      split = ",",
      description = "GPU architectures, such as 90,100-real.")
  private List<String> architectures = new ArrayList<>();

  @Option(names = "--clean", description = "Empty the build directory first.")
  private @Nullable Boolean clean;

  @Option(names = "--fast", description = "Leave some kernels out.")
  private @Nullable Boolean fast;

  @Option(names = "--reuse", description = "Take the wheel of an identical earlier build.")
  private @Nullable Boolean reuse;

  @Option(
      names = {"-j", "--compile-jobs"},
      paramLabel = "N",
      description = "Compilers to run at once.")
  private @Nullable Integer compileJobs;

  @Option(
      names = "--image",
      paramLabel = "IMAGE",
      description = "An image file on the cluster, or a reference.")
  private @Nullable String image;

  @Option(
      names = "--runtime",
      paramLabel = "RUNTIME",
      completionCandidates = Runtimes.class,
      description = "One of ${COMPLETION-CANDIDATES}.")
  private @Nullable String runtime;

  @Option(
      names = "--mount",
      paramLabel = "SRC[:DST[:ro]]",
      description = "Add a mount, or replace the one at DST.")
  private List<String> mounts = new ArrayList<>();

  @Option(
      names = "--cluster",
      paramLabel = "CLUSTER",
      description = "The SlurmCluster. Default: default.")
  private @Nullable String cluster;

  @Option(
      names = {"-p", "--partition"},
      paramLabel = "PARTITION",
      description = "The partition.")
  private @Nullable String partition;

  @Option(names = "--account", paramLabel = "ACCOUNT", description = "The account to charge.")
  private @Nullable String account;

  @Option(names = "--qos", paramLabel = "QOS", description = "The quality of service.")
  private @Nullable String qos;

  @Option(
      names = {"-t", "--time"},
      paramLabel = "LIMIT",
      description = "The time limit, such as 2h or 02:00:00.")
  private @Nullable String time;

  @Option(
      names = "--gpus",
      paramLabel = "N",
      description = "GPUs on each node. A compile needs none.")
  private @Nullable Integer gpus;

  @Option(names = "--gpu-type", paramLabel = "TYPE", description = "The GPU type, such as h100.")
  private @Nullable String gpuType;

  @Option(names = "--cpus", paramLabel = "N", description = "CPUs for each task.")
  private @Nullable Integer cpus;

  @Option(
      names = "--memory",
      paramLabel = "SIZE",
      description = "Memory on each node, such as 64G.")
  private @Nullable String memory;

  @Option(names = "--nodes", paramLabel = "N", description = "A job's number of nodes.")
  private @Nullable Integer nodes;

  @Option(
      names = "--array",
      paramLabel = "INDICES",
      description = "A job's array indices, such as 0-99.")
  private @Nullable String array;

  @Option(
      names = "--working-dir",
      paramLabel = "PATH",
      description = "Where on the cluster a job runs.")
  private @Nullable String workingDir;

  @Option(
      names = {"-e", "--env"},
      paramLabel = "KEY=VALUE",
      description = "Set an environment variable.")
  private Map<String, String> env = new LinkedHashMap<>();

  @Option(
      names = "--after",
      paramLabel = RunRef.LABEL,
      description =
          "Start once this run has succeeded. In a rerun, a build replaces the earlier builds, and"
              + " a job the earlier jobs.")
  private List<String> after = new ArrayList<>();

  @Option(names = "--hold", description = "Do not start until released.")
  private @Nullable Boolean hold;

  @Option(
      names = "--set",
      paramLabel = "FIELD=YAML",
      description = "Set any other field of the spec, such as build.nvtx=true. null removes one.")
  private Map<String, String> fields = new LinkedHashMap<>();

  boolean setsIndices() {
    return array != null
        || fields.keySet().stream()
            .anyMatch(field -> field.matches("(spec\\.)?array(\\.indices)?"));
  }

  boolean setsScript() {
    return fields.keySet().stream().anyMatch(field -> field.matches("(spec\\.)?script(Path)?"));
  }

  boolean namesSource() {
    return source != null || git != null;
  }

  boolean installs() {
    return Boolean.TRUE.equals(install);
  }

  @Nullable String revision() {
    return revision;
  }

  /** The runs that {@code --after} names. {@link AfterEdges} merges them. */
  List<String> after() {
    return after;
  }

  /** A URL without its path, in git's own {@code user@host:path} form as well. */
  private static String gitServer(String url) {
    return url.replaceFirst(url.contains("://") ? "(?<![:/])/.*" : ":.*", "");
  }

  /** {@code local} says that the source will be a checkout of this machine. */
  void applyTo(ObjectNode manifest, boolean local) {
    boolean build = Manifests.isBuild(manifest);
    if (build && Stream.of(nodes, array, workingDir).anyMatch(Objects::nonNull)) {
      throw Problem.usage("--nodes, --array and --working-dir are for jobs, and this is a build.");
    }
    if (!build
        && (!architectures.isEmpty()
            || Stream.of(source, git, revision, install, clean, fast, reuse, compileJobs)
                .anyMatch(Objects::nonNull))) {
      throw Problem.usage(
          "--source, --git, --revision, --install, --arch, --clean, --fast, --reuse and -j are for"
              + " builds, and this is a job.");
    }
    SpecEditor spec = new SpecEditor(manifest.withObjectProperty("spec"));
    setWhatToBuild(spec, local);
    setHowToRun(spec);
    setFields(spec, any -> true);
  }

  /** The job gets the size and the variables, so that changing them does not cause a compile. */
  void applyTo(JobAfterBuild pair, boolean local) {
    if (Boolean.FALSE.equals(install)) {
      throw Problem.usage("The job runs with the installed wheel. Leave out --install=false.");
    }
    SpecEditor build = new SpecEditor(pair.build().withObjectProperty("spec"));
    SpecEditor job = new SpecEditor(pair.job().withObjectProperty("spec"));
    setWhatToBuild(build, local);
    setFields(build, OF_BUILD.asMatchPredicate().or("ttlSecondsAfterFinished"::equals));
    pair.alignJob();
    setHowToRun(job.set("slurm.account", account));
    setFields(job, OF_BUILD.asMatchPredicate().negate());
  }

  private void setWhatToBuild(SpecEditor spec, boolean local) {
    if (source != null && (git != null || revision != null || local)) {
      throw Problem.usage(
          "--source builds a checkout on the cluster as it is, so it does not go with --git,"
              + " --revision or --local.");
    }
    // These exclude one another, so the flag displaces what the spec had.
    Optional.ofNullable(source).ifPresent(any -> spec.remove("source.git"));
    Optional.ofNullable(git).ifPresent(any -> spec.remove("source.path"));
    // Credentials that were given for one server must not be sent to another.
    if (git != null
        && !gitServer(git).equals(gitServer(spec.spec().at("/source/git/url").asText(git)))) {
      spec.remove("source.git.secretName");
    }
    if (revision != null && git == null && !local && !spec.spec().path("source").has("git")) {
      throw Problem.usage("--revision needs a repository. Add --git URL.");
    }
    if (installs()) {
      spec.spec().withObjectProperty("install");
    } else if (install != null) {
      spec.remove("install");
    }
    spec.set("source.path", source)
        .set("source.git.url", git)
        .set("source.git.revision", revision)
        .set("build.cudaArchitectures", architectures)
        .set("build.clean", clean)
        .set("build.fast", fast)
        .set("build.reuse", reuse)
        .set("build.compileJobs", compileJobs)
        .set("container.image", image)
        .set("container.runtime", Runtimes.formatted(runtime))
        .set("clusterName", cluster)
        .set("slurm.account", account)
        .set("hold", hold);
  }

  private void setHowToRun(SpecEditor spec) {
    Optional.ofNullable(memory).ifPresent(any -> spec.remove("slurm.memoryPerCpu"));
    Optional.ofNullable(gpus)
        .filter(count -> count == 0)
        .ifPresent(any -> spec.remove("slurm.gpuType"));
    spec.set("slurm.partition", partition)
        .set("slurm.qos", qos)
        .set("slurm.timeLimit", time)
        .set("slurm.gpusPerNode", gpus)
        .set("slurm.gpuType", gpuType)
        .set("slurm.cpusPerTask", cpus)
        .set("slurm.memory", memory)
        .set("slurm.nodes", nodes)
        .set("array.indices", array)
        .set("workingDir", workingDir);
    // An earlier mount on the same target would be unused, yet its source would have to exist.
    List<String> targets = mounts.stream().map(mount -> Mount.parse(mount).target()).toList();
    spec.removeItems(
            "container.mounts", mount -> targets.contains(Mount.parse(mount.asText()).target()))
        .add("container.mounts", mounts)
        .removeItems("env", variable -> env.containsKey(variable.path("name").asText()));
    env.forEach((name, value) -> spec.add("env", List.of(Map.of("name", name, "value", value))));
  }

  private void setFields(SpecEditor spec, Predicate<String> wanted) {
    fields.forEach(
        (field, yaml) -> {
          String path = field.replaceFirst("\\Aspec\\.", "");
          if (!wanted.test(path)) {
            return;
          }
          JsonNode value = Manifests.value(path, yaml);
          if (value.isNull()) {
            spec.remove(path);
          } else {
            spec.set(path, value);
          }
        });
  }
}
