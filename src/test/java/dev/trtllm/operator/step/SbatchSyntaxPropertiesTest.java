package dev.trtllm.operator.step;

import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.run.PlanStopped;
import dev.trtllm.operator.text.Acceptance;
import dev.trtllm.operator.text.Garbled;
import java.util.List;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.statistics.StatisticsReport;

class SbatchSyntaxPropertiesTest {
  @Provide
  Arbitrary<String> directives() {
    return Garbled.from(
        "\n#SBATCH ",
        " --",
        " -",
        " --time=",
        " --comment ",
        " -J",
        " -Q",
        " -kW",
        "wait",
        "mem",
        "gpus=",
        "gres=gpu:",
        "=",
        "\"",
        "'",
        "\\",
        "#",
        " hetjob");
  }

  @Provide
  Arbitrary<String> values() {
    return Garbled.shellText().map(text -> "v" + text.replace("\n", ""));
  }

  @Property(seed = "1", tries = 300)
  void aQuotedValueIsReadAsWrittenInEverySpelling(@ForAll("values") String value)
      throws PlanStopped {
    String quoted = '"' + value.replaceAll("[\"\\\\]", "\\\\$0") + '"';

    for (String option : List.of("--job-name=", "--job-name ", "--job-n=", "-J", "-J ", "-QJ ")) {
      assertThat(SbatchSyntax.ofScript("#SBATCH " + option + quoted + " # why", "script").words())
          .containsExactly("--job-name=" + value);
    }
  }

  @Property(seed = "1", tries = 1000)
  @StatisticsReport(onFailureOnly = true)
  void anyDirectivesGiveOptionsThatReadTheSameAgainOrARefusal(@ForAll("directives") String text)
      throws PlanStopped {
    List<String> words;
    try {
      words = SbatchSyntax.ofScript("#!/bin/sh\n#SBATCH -N1 " + text, "script").words();
    } catch (PlanStopped refusal) {
      Acceptance.count("SbatchSyntax", false);
      return;
    }
    Acceptance.count("SbatchSyntax", true);

    assertThat(words).isNotEmpty().noneMatch(word -> word.matches("(?s)--(wait|hold|wrap)(=.*)?"));
    assertThat(SbatchSyntax.ofWords(words, "script").words()).isEqualTo(words);
  }
}
