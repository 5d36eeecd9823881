package dev.trtllm.operator;

import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static java.util.Objects.requireNonNullElse;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The arrows of docs/architecture.md. */
class ArchitectureTest {
  private static final String ROOT = "dev.trtllm.operator.";
  private static final JavaClasses CLASSES =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .importPackages("dev.trtllm.operator");
  private static final String[] PURE = packages("run step trtllm batch container");

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          text       |
          api        | text
          container  | text
          ssh        | text
          slurm      | text ssh
          jobs       | text ssh slurm
          site       | text ssh slurm jobs
          run        | text api jobs
          step       | text api jobs run container
          trtllm     | text api jobs run container step
          batch      | text api jobs run container step
          controller | text api ssh slurm jobs site run trtllm batch
          metrics    | text api slurm site controller
          """)
  void aPackageUsesOnlyThoseBelowIt(String name, String allowed) {
    List<String> permitted = List.of(packages(name + " " + requireNonNullElse(allowed, "")));

    noClasses()
        .that()
        .resideInAPackage(ROOT + name)
        .should()
        .dependOnClassesThat(
            resideInAPackage(ROOT + ".")
                .and(
                    DescribedPredicate.describe(
                        "are not in " + permitted,
                        type -> !permitted.contains(type.getPackageName()))))
        .check(CLASSES);
  }

  @Test
  void thereAreNoCycles() {
    slices().matching(ROOT + "(*)..").should().beFreeOfCycles().check(CLASSES);
  }

  @Test
  void plansSeeOnlyTheValuesOfTheTracker() {
    DescribedPredicate<JavaClass> machinery =
        DescribedPredicate.describe(
            "do remote work",
            type ->
                Set.of("JobTracker", "Cluster", "WorkDir", "RemoteWorkDir")
                    .contains(type.getSimpleName()));

    noClasses()
        .that()
        .resideInAnyPackage(PURE)
        .should()
        .dependOnClassesThat(resideInAPackage(ROOT + "jobs").and(machinery))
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
        .resideInAnyPackage(packages("ssh slurm jobs site"))
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("io.fabric8..", "io.javaoperatorsdk..")
        .check(CLASSES);
  }

  private static String[] packages(String names) {
    return Stream.of(names.strip().split(" ")).map(name -> ROOT + name).toArray(String[]::new);
  }
}
