package dev.trtllm.operator.step;

import static java.util.Objects.requireNonNullElse;

import dev.trtllm.operator.api.ContainerOptions;
import dev.trtllm.operator.api.ContainerOptions.PullPolicy;
import dev.trtllm.operator.api.FailureReason;
import dev.trtllm.operator.api.InheritedSettings;
import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.api.SlurmClusterStatus;
import dev.trtllm.operator.attempt.FileCheck;
import dev.trtllm.operator.container.Apptainer;
import dev.trtllm.operator.container.ContainerRuntime;
import dev.trtllm.operator.container.Docker;
import dev.trtllm.operator.container.Enroot;
import dev.trtllm.operator.container.ImageReference;
import dev.trtllm.operator.container.Mount;
import dev.trtllm.operator.container.NoContainer;
import dev.trtllm.operator.container.Registry;
import dev.trtllm.operator.container.RegistryLogin;
import dev.trtllm.operator.run.Facts;
import dev.trtllm.operator.run.Input;
import dev.trtllm.operator.run.Inputs;
import dev.trtllm.operator.run.Plan;
import dev.trtllm.operator.run.PlanStopped;
import dev.trtllm.operator.text.KeyValues;
import dev.trtllm.operator.text.Script;
import dev.trtllm.operator.text.Sha256;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Gets a run from the image that it names to one that its runtime can start. */
public record ImageResolver(StepContext context, ContainerOptions options) {

  /**
   * The attempt's directory, the source, the caches and the scratch directory, each named twice.
   */
  private static final int OWN_MOUNTS_BYTES = 12 << 10;

  static final Script CHECKS = Script.load(ImageResolver.class, "checks.sh");
  private static final Script CHECK =
      new Script(Script.load(ImageResolver.class, "check-image.sh").bind().include(CHECKS).text());

  /** Defines {@code trtllm_is_missing}, for other file checks. */
  public static Script.Bound withChecks(Script script) {
    return script.bind().include(CHECKS);
  }

  public ContainerRuntime runtime() {
    return switch (options.runtimeOrDefault()) {
      case ENROOT -> new Enroot();
      case APPTAINER -> new Apptainer();
      case DOCKER -> new Docker();
      case NONE -> new NoContainer();
    };
  }

  public boolean usesContainer() {
    return options.runtime() != ContainerOptions.RuntimeName.NONE;
  }

  /** The variables for jobs outside the container, without those that describe its inside. */
  public Environment environmentOutside() {
    return new Environment(
        context.environment().variables().stream()
            .filter(
                variable ->
                    !(usesContainer() && variable.name().matches("PATH|HOME|LD_\\w+|PYTHON\\w*")))
            .toList());
  }

  /** Whether the job that starts the image also fetches it. */
  public boolean pullsOnNode() {
    return usesContainer() && runtime().importer().isEmpty();
  }

  /** Checks the run's own {@code container} block, which these options include. */
  public void validate(@Nullable ContainerOptions own) throws PlanStopped {
    String image = options.image();
    if (runtime().startsInSrun()) {
      ExecLimits.check(
          "srun's list of container.mounts, with room for the job's own,",
          mounts().stream().map(Mount::toString).collect(Collectors.joining(","))
              + " ".repeat(OWN_MOUNTS_BYTES),
          "Mount a directory that holds several of them.");
    }
    if (!usesContainer()) {
      if (own != null && own.image() != null) {
        throw PlanStopped.invalid(
            "container.image is set, but the runtime is None, which would ignore it. Set"
                + " container.runtime to Enroot, Apptainer or Docker.");
      }
    } else if (image != null && !isFile(image)) {
      if (image.matches("[^#]*\\.(sqsh|sif|squashfs)") && !image.contains(":")) {
        throw PlanStopped.invalid(
            "container.image looks like a file, and must then be an absolute path such as"
                + " /shared/images/devel.sqsh.");
      }
      reference(image);
    } else if (image != null && runtime().importer().isEmpty()) {
      throw PlanStopped.invalid(
          "Docker cannot run the file %s. Give container.image as a name, such as nvcr.io/nvidia/tensorrt-llm/devel:1.2.0."
              .formatted(image));
    }
  }

  /** The compute nodes' architecture. The node that imports an image may have another. */
  public Optional<String> cpuArchitecture(SbatchOptions main, Facts facts) {
    return Optional.ofNullable(options.cpuArchitecture())
        .map(given -> given.name().toLowerCase(Locale.ROOT))
        .or(
            () ->
                facts
                    .cluster()
                    .offers()
                    .partition(main.get("partition").orElse(null))
                    .map(SlurmClusterStatus.Partition::cpuArchitecture));
  }

  /**
   * Checks the image and the mounts, and says whether the image must be imported first.
   *
   * @param main the options of the job that will run in it
   */
  public Plan.Planned plan(
      RunStatus.Image chosen, SbatchOptions main, Inputs soFar, Facts facts, Instant now)
      throws PlanStopped {
    String image = chosen.reference();
    Inputs inputs =
        soFar
            .with(
                Input.IMAGE,
                isFile(image) ? InheritedSettings.normal(image) : reference(image).toString())
            .with(Input.IMAGE_REASON, chosen.reason());
    Optional<ContainerRuntime.Importer> importer =
        isFile(image) ? Optional.empty() : runtime().importer();
    if (importer.isPresent()) {
      inputs =
          inputs
              .with(Input.CPU_ARCHITECTURE, importedFor(main, facts))
              .with(Input.IMAGE_FILE, file(reference(image), main, facts).orElseThrow());
    }
    String file = isFile(startable(inputs)) ? startable(inputs) : "";
    List<String> arguments =
        new ArrayList<>(
            List.of(
                context.inherited().workDir(),
                file,
                options.runtime() == ContainerOptions.RuntimeName.APPTAINER ? "any" : "squashfs",
                file.startsWith(context.layout().images() + "/")
                    ? context.layout().imageUse(context.run().namespace(), file)
                    : ""));
    mounts().forEach(mount -> arguments.add(mount.source()));
    FileCheck.Findings found = facts.look(new FileCheck(CHECK, arguments));
    if (found.has("missingMount")) {
      throw PlanStopped.failing(
          FailureReason.MOUNT_NOT_FOUND,
          found.get("missingMount") + " does not exist on the cluster.");
    }
    inputs = inputs.with(Input.IMAGE_STAMP, found.get("stamp"));
    if (importer.isEmpty()) {
      if (found.has("missing")) {
        throw PlanStopped.failing(
            FailureReason.IMAGE_NOT_FOUND, "There is no image at " + file + ".");
      }
      if (found.has("corrupt")) {
        throw PlanStopped.failing(
            FailureReason.IMAGE_CORRUPT, file + " " + found.get("corrupt") + ".");
      }
      return new Plan.Planned(inputs, false);
    }
    boolean whole = found.has("stamp") && !found.has("corrupt");
    if (!whole && options.pullPolicy() == PullPolicy.NEVER) {
      throw PlanStopped.failing(
          FailureReason.IMAGE_NOT_FOUND,
          image + " has not been imported to " + file + ", and pullPolicy is Never.",
          "Set container.pullPolicy to IfNotPresent.");
    }
    // An import that ended after this run was created is as fresh as its own would be.
    Long age = KeyValues.number(found.values(), "ageSeconds");
    boolean fresh = age != null && !now.minusSeconds(age).isBefore(context.run().created());
    return new Plan.Planned(
        inputs, !whole || (options.pullPolicy() == PullPolicy.ALWAYS && !fresh));
  }

  /** The image that an earlier step settled on. */
  public static RunStatus.Image chosen(Inputs inputs) {
    return new RunStatus.Image(inputs.get(Input.IMAGE), inputs.get(Input.IMAGE_REASON));
  }

  /** The image as the runtime is given it; empty without one. */
  public static String startable(Inputs inputs) {
    return inputs.find(Input.IMAGE_FILE).or(() -> inputs.find(Input.IMAGE)).orElse("");
  }

  public List<Mount> mounts() {
    return usesContainer() ? options.mounts().stream().map(Mount::parse).toList() : List.of();
  }

  public Stream<String> secretNames() {
    return usesContainer() ? Stream.ofNullable(options.pullSecretName()) : Stream.empty();
  }

  /** Registry credentials for a job that starts the image, if its runtime pulls on the node. */
  public Map<String, String> secretsForStart(JobStatus job, Facts facts) throws PlanStopped {
    return pullsOnNode() && options.pullPolicy() != PullPolicy.NEVER
        ? registryLogin(job, facts)
        : Map.of();
  }

  Map<String, String> registryLogin(JobStatus job, Facts facts) throws PlanStopped {
    String name = options.pullSecretName();
    if (name == null) {
      return Map.of();
    }
    String key = ".dockerconfigjson";
    String config = facts.secret(name).get(key);
    if (config == null) {
      throw PlanStopped.forSecret(
          "Secret %s has no key %s. Make it with `kubectl create secret docker-registry`."
              .formatted(name, key));
    }
    // As with a Pod, a Secret for other registries is no error: the image may be public.
    Optional<RegistryLogin> login = RegistryLogin.find(config, reference(Input.IMAGE.get(job)));
    return login.isEmpty()
        ? Map.of()
        : Map.of(
            ContainerRuntime.REGISTRY_USER,
            Environment.usable(login.get().user(), name, key),
            ContainerRuntime.REGISTRY_PASSWORD,
            Environment.usable(login.get().password(), name, key));
  }

  String pull() {
    return switch (requireNonNullElse(options.pullPolicy(), PullPolicy.IF_NOT_PRESENT)) {
      case IF_NOT_PRESENT -> "IfNotPresent";
      case ALWAYS -> "Always";
      case NEVER -> "Never";
    };
  }

  static ImageReference reference(String image) throws PlanStopped {
    return ImageReference.parse(image)
        .orElseThrow(
            () ->
                PlanStopped.invalid(
                    "container.image: %s is not a registry reference such as nvcr.io/nvidia/tensorrt-llm/devel:1.2.0. Repository names are in lower case."
                        .formatted(image)));
  }

  /** The shell functions that talk to the registry of a job's image, and import it if need be. */
  Script registryFunctions(JobStatus job) throws PlanStopped {
    ImageReference image = reference(Input.IMAGE.get(job));
    return new Script(
        Registry.functions(image).text()
            + runtime()
                .importer()
                .map(importer -> importer.script().apply(image, Input.CPU_ARCHITECTURE.get(job)))
                .orElse(""));
  }

  /** enroot's own file names hold neither registry nor architecture, and can collide. */
  Optional<String> file(ImageReference image, SbatchOptions main, Facts facts) {
    return runtime()
        .importer()
        .map(
            importer ->
                "%s/%s-%s-%s.%s"
                    .formatted(
                        context.layout().images(),
                        shortName(image),
                        importedFor(main, facts),
                        digest(image),
                        importer.extension()));
  }

  /** The file that says which tag stands for this image's. */
  String tagRecord(ImageReference image) {
    return "%s/.%s-%s.tag".formatted(context.layout().images(), shortName(image), digest(image));
  }

  /** The part of an imported image's file name that tells it from all others. */
  public static String digest(ImageReference image) {
    return Sha256.prefix(image.toString(), 12);
  }

  private String importedFor(SbatchOptions main, Facts facts) {
    return cpuArchitecture(main, facts).orElse("x86_64");
  }

  private static String shortName(ImageReference image) {
    String name =
        (image.repository().substring(image.repository().lastIndexOf('/') + 1) + image.version())
            .replaceAll("[^\\w.-]", "-");
    return name.substring(0, Math.min(name.length(), 120));
  }

  private static boolean isFile(String image) {
    return image.startsWith("/");
  }
}
