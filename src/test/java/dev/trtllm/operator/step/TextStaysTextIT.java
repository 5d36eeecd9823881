package dev.trtllm.operator.step;

import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.api.Field;
import dev.trtllm.operator.api.Phase;
import dev.trtllm.operator.api.schema.FieldFormat;
import dev.trtllm.operator.e2e.Program;
import dev.trtllm.operator.e2e.Yaml;
import dev.trtllm.operator.run.Scenario;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.ShrinkingMode;

/** No text of a spec is run, read as an option or obeyed by the job scripts. Needs GNU's tools. */
class TextStaysTextIT {
  private static final String JOB = "{command: [ROOT/bin/program], workingDir: ROOT/work}";
  private static final String IMAGE = "container: {image: 'example.org/a:1', runtime: %s}";
  private static final List<List<String>> RUNS =
      List.of(
          List.of("script: '#!ROOT/bin/program'"),
          List.of(JOB, IMAGE.formatted("Enroot")),
          List.of(JOB, IMAGE.formatted("Apptainer"), "stage: {outputs: ['*']}"),
          List.of(JOB, IMAGE.formatted("Docker")),
          List.of("source: {git: {url: 'file://ROOT/repository'}}"));

  /** Bash keeps these to itself, and gives a program its own values or none. */
  private static final Set<String> OF_BASH =
      Set.of(
          "UID",
          "EUID",
          "PPID",
          "SHELLOPTS",
          "SHLVL",
          "_",
          "GROUPS",
          "DIRSTACK",
          "PIPESTATUS",
          "FUNCNAME",
          "EPOCHSECONDS",
          "EPOCHREALTIME",
          "COMP_WORDBREAKS",
          "BASH_ARGV0");

  /** The fields that are code, or that choose the kind of run. */
  private static final Pattern NOT_TEXT = Pattern.compile("script|scriptPath|source\\.path");

  private static final List<Field> FIELDS =
      Field.all().stream()
          .filter(field -> "string".equals(field.value().getType()) && field.choices().isEmpty())
          .toList();

  @Provide
  Arbitrary<String> texts() {
    Arbitrary<String> before = Arbitraries.of("", "", "-", "-n", "'", "\"", "x;", "x\n", "a[0]+");
    Arbitrary<String> code =
        Arbitraries.of("a[$(>ROOT/F)]", "a[`>ROOT/F`]", "($(>ROOT/F))", ";>ROOT/F;", "1", "e");
    return before.flatMap(start -> code.map(rest -> start + rest));
  }

  @Property(seed = "1", tries = 4, shrinking = ShrinkingMode.OFF)
  void inEveryField(@ForAll("texts") String text) throws IOException {
    for (List<String> run : RUNS) {
      try (StandInNode node = StandInNode.create()) {
        List<String> spec = new ArrayList<>(run);
        String prefix = isBuild(run) ? "TrtllmBuild.spec." : "SlurmJob.spec.";
        for (Field field : FIELDS) {
          String path = field.path().replace(prefix, "");
          if (field.path().startsWith(prefix) && !NOT_TEXT.matcher(path).matches()) {
            Stream.of(text, "ROOT/" + text)
                .map(value -> fragment(path, field.schema().getItems() != null, value))
                .filter(fragment -> isSubmitted(node, spec, fragment))
                .findFirst()
                .ifPresent(spec::add);
          }
        }

        String log = node.finish(scenario(node, spec).reconcile());

        assertThat(spec).as("fields that take the text").hasSizeGreaterThan(run.size());
        assertThat(node.root().resolve("F")).as(spec + log).doesNotExist();
      }
    }
  }

  @Property(seed = "1", tries = 2, shrinking = ShrinkingMode.OFF)
  void inEveryVariableThatAScriptOrBashKnows(@ForAll("texts") String text) throws IOException {
    assertVariablesOnlyReachTheProgram(text);
  }

  @Example
  void inArithmetic() throws IOException {
    assertVariablesOnlyReachTheProgram("a[$(>ROOT/F)]");
  }

  @Example
  void inACommandThatBeginsWithAnOption() throws IOException {
    for (String stage : List.of("", "stage: {}")) {
      try (StandInNode node = StandInNode.create()) {
        Scenario job =
            scenario(
                node, List.of("{command: [-a, x, touch, ROOT/F], workingDir: ROOT/work}", stage));

        node.finish(job.reconcile());

        assertThat(node.root().resolve("F")).doesNotExist();
        assertThat(job.status().reason()).isEqualTo("CommandNotFound");
      }
    }
  }

  private static void assertVariablesOnlyReachTheProgram(String text) throws IOException {
    List<String> names = variableNames();
    for (List<String> run : RUNS) {
      try (StandInNode node = StandInNode.create()) {
        String value = text.replace("ROOT", node.root().toString());
        List<Map<String, Object>> env = new ArrayList<>();
        List<String> expected = new ArrayList<>();
        for (String name : names) {
          // This PATH has python3, but not mkdir.
          String own = name.equals("PATH") ? node.root() + "/bin" : value;
          Map<String, Object> secret = Map.of("secretKeyRef", Map.of("name", "s", "key", "k"));
          boolean plain = name.equals("PATH") || name.hashCode() % 2 == 0;
          env.add(
              plain
                  ? Map.of("name", name, "value", own)
                  : Map.of("name", name, "valueFrom", secret));
          if (!OF_BASH.contains(name) && !name.matches("PATH|TRTLLM_REGISTRY_.*")) {
            expected.add(name + "=" + own);
          }
        }
        Scenario scenario =
            scenario(node, run)
                .edit(Yaml.json(Map.of("spec", Map.of("env", env))))
                .edit(isBuild(run) ? "" : Yaml.json(Map.of("spec", Map.of("args", List.of(value)))))
                .secret("s", Map.of("k", value));

        String log = node.finish(scenario.reconcile());

        assertThat(node.root().resolve("F")).as(run + log).doesNotExist();
        assertThat(scenario.status().phase())
            .as(run + scenario.status().message() + log)
            .isEqualTo(Phase.SUCCEEDED);
        assertThat(expected).as(run.toString()).isSubsetOf(node.given("environ"));
        if (!isBuild(run)) {
          assertThat(node.given("arguments")).endsWith(value);
        }
      }
    }
  }

  /** Every name that a script reads or assigns, and every one that bash sets or obeys. */
  private static List<String> variableNames() throws IOException {
    StringBuilder scripts = new StringBuilder();
    try (Stream<Path> files = Files.walk(Path.of("src/main/resources"))) {
      for (Path file : files.filter(path -> path.toString().endsWith(".sh")).toList()) {
        scripts.append(Files.readString(file));
      }
    }
    Stream<String> used =
        Pattern.compile("\\$\\{?(\\w+)|(\\w+)\\+?=|\\b(SLURM\\w+)")
            .matcher(scripts)
            .results()
            .map(found -> found.group().replaceAll("\\W", ""));
    return Stream.of(
            used,
            Program.output("env", "-i", "bash", "--norc", "-c", "compgen -v").lines(),
            Stream.of("FUNCNEST", "GLOBIGNORE", "CDPATH", "TMOUT", "POSIXLY_CORRECT", "GIT_DIR"))
        .flatMap(names -> names)
        .filter(name -> FieldFormat.ENV_NAME.objection(name).isEmpty())
        .distinct()
        .sorted()
        .toList();
  }

  /** Such as {@code {env: [{name: A, value: TEXT}]}} for {@code env[].value}. */
  private static String fragment(String path, boolean list, String text) {
    Object value = list ? List.of(text) : text;
    String[] names = path.split("\\.", -1);
    for (int i = names.length - 1; i >= 0; i--) {
      value =
          names[i].endsWith("[]")
              ? Map.of(names[i].replace("[]", ""), List.of(Yaml.merge("name: A", Yaml.json(value))))
              : Map.of(names[i], value);
    }
    return Yaml.json(value);
  }

  private static boolean isSubmitted(StandInNode node, List<String> spec, String fragment) {
    List<String> with = Stream.concat(spec.stream(), Stream.of(fragment)).toList();
    return scenario(node, with).reconcile().decision().desired() != null;
  }

  private static Scenario scenario(StandInNode node, List<String> spec) {
    String root = node.root().toString();
    String[] fragments = spec.stream().map(it -> it.replace("ROOT", root)).toArray(String[]::new);
    return (isBuild(spec) ? Scenario.build(fragments) : Scenario.job(fragments))
        .cluster("workDir: " + root + "/w")
        .files(root + "/w/checkouts", "version=1.2.0");
  }

  private static boolean isBuild(List<String> spec) {
    return spec.get(0).startsWith("source");
  }
}
