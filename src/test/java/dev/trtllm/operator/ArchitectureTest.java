package dev.trtllm.operator;

import static com.tngtech.archunit.core.domain.JavaClass.Predicates.belongToAnyOf;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import dev.trtllm.operator.slurm.HostList;
import dev.trtllm.operator.slurm.JobRow;
import dev.trtllm.operator.slurm.JobUsage;
import dev.trtllm.operator.text.Script;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The arrows of docs/architecture.md. */
class ArchitectureTest {
  private static final String ROOT = "dev.trtllm.operator";
  private static final JavaClasses CLASSES =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .importPackages(ROOT);
  private static final String[] PURE =
      packages("attempt run step sizing trtllm slurmjob container channel retention");

  /** Each package, and those that it may use besides {@code text}. */
  private static final Map<String, String> MAY_USE =
      """
      text       |
      api.schema |
      api        | api.schema
      container  |
      ssh        |
      slurm      | ssh
      attempt    | slurm
      remote     | ssh attempt
      tracker    | ssh slurm attempt remote
      site       | ssh slurm remote tracker
      run        | api api.schema attempt
      step       | api api.schema attempt run container
      sizing     | api attempt run step
      trtllm     | api api.schema attempt run container step sizing
      slurmjob   | api api.schema attempt run container step sizing
      link       | api
      channel    | api
      retention  | api api.schema attempt container run step channel
      removal    | api slurm attempt remote retention
      kube       | api api.schema ssh attempt tracker site run trtllm slurmjob
      controller | api api.schema ssh slurm attempt remote tracker site run kube sizing link channel retention removal
      http       | api ssh slurm attempt remote site run link channel controller
      metrics    | api slurm site controller
      cli.core   | api api.schema ssh slurm site run kube
      cli.watch  | api attempt run cli.core
      cli.files  | api ssh slurm attempt remote run slurmjob link channel cli.core cli.watch
      cli.storage | api ssh slurm attempt remote retention removal cli.core
      cli.exec   | api ssh slurm attempt remote run slurmjob cli.core
      cli.local  | api api.schema cli.core
      cli.submit | api api.schema container ssh slurm attempt remote site run kube cli.core cli.watch cli.files cli.local
      cli.connect | api api.schema ssh slurm attempt site kube cli.core
      cli        | api slurm cli.core cli.exec cli.watch cli.files cli.storage cli.submit cli.connect
      """
          .lines()
          .map(row -> row.split("\\|", -1))
          .collect(Collectors.toMap(row -> row[0].strip(), row -> row[1]));

  static Set<String> names() {
    return MAY_USE.keySet();
  }

  @Test
  void everyPackageHasARow() {
    assertThat(CLASSES.stream().map(JavaClass::getPackageName).distinct())
        .filteredOn(name -> !name.equals(ROOT))
        .containsExactlyInAnyOrder(packages(String.join(" ", names())));
  }

  @ParameterizedTest
  @MethodSource("names")
  void aPackageUsesOnlyThoseBelowIt(String name) {
    List<String> permitted = List.of(packages("text " + name + " " + MAY_USE.get(name)));

    noClasses()
        .that()
        .resideInAPackage(ROOT + "." + name)
        .should()
        .dependOnClassesThat(
            resideInAPackage(ROOT + "..")
                .and(
                    DescribedPredicate.describe(
                        "are not in " + permitted,
                        type -> !permitted.contains(type.getPackageName()))))
        .check(CLASSES);
  }

  @Test
  void thereAreNoCycles() {
    slices().matching(ROOT + ".(**)").should().beFreeOfCycles().check(CLASSES);
  }

  @Test
  void decisionsSeeOnlySlurmsValues() {
    noClasses()
        .that()
        .resideInAnyPackage(PURE)
        .should()
        .dependOnClassesThat(
            resideInAPackage(ROOT + ".slurm")
                .and(
                    DescribedPredicate.not(
                        belongToAnyOf(JobRow.class, JobUsage.class, HostList.class))))
        .check(CLASSES);
  }

  @Test
  void decisionsReadNoClockAndTouchNoFile() {
    noClasses()
        .that()
        .resideInAnyPackage(PURE)
        .should()
        .callMethod(Instant.class, "now")
        .orShould()
        .dependOnClassesThat()
        .resideInAnyPackage("java.nio.file..", "java.net..", "io.javaoperatorsdk..")
        .check(CLASSES);
  }

  @Test
  void whatTalksToSlurmKnowsNoKubernetes() {
    noClasses()
        .that()
        .resideInAnyPackage(packages("ssh slurm attempt remote tracker site"))
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("io.fabric8..", "io.javaoperatorsdk..")
        .check(CLASSES);
  }

  /** A script is found by its class's package, so moving the class alone would lose it. */
  @Test
  void everyScriptLoads() throws ClassNotFoundException {
    List<String> owners =
        CLASSES.get(Script.class).getMethodCallsToSelf().stream()
            .filter(call -> call.getName().equals("load"))
            .map(call -> call.getOriginOwner().getName())
            .toList();

    assertThat(owners).isNotEmpty();
    for (String owner : owners) {
      Class.forName(owner);
    }
  }

  private static String[] packages(String names) {
    return Stream.of(names.strip().split(" +"))
        .map(name -> ROOT + "." + name)
        .toArray(String[]::new);
  }
}
