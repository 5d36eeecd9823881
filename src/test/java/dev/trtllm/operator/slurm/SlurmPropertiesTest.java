package dev.trtllm.operator.slurm;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.ssh.Reply;
import dev.trtllm.operator.text.Acceptance;
import dev.trtllm.operator.text.Garbled;
import java.util.List;
import java.util.concurrent.Callable;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.statistics.StatisticsReport;

/** Whatever Slurm's commands print gives printable values, or says that it could not be read. */
class SlurmPropertiesTest {
  private static final int MOST_FIELDS = 12;

  @Provide
  Arbitrary<String> rows() {
    Arbitrary<String> cell =
        Arbitraries.oneOf(
            Arbitraries.of("7", "7_[1-3%2]", "7.batch", "RUNNING", "0:9", "n[1-2]", "N/A", ""),
            Garbled.from("7", "_", "[", "]", ":", "-", ".", "G", "mem=", "node=", ",", "gpu:a:1")
                .map(text -> text.replaceAll("[\r\n]", "")));
    return cell.list().ofSize(MOST_FIELDS).map(cells -> "1|7" + String.join("|", cells));
  }

  @Provide
  Arbitrary<String> answers() {
    return Garbled.from(
        "\n",
        ";",
        "alpha",
        "Submitted batch job ",
        "sbatch: error: ",
        "Batch job submission failed: ",
        "Invalid ",
        "\nClusterName = ",
        "\nMaxArraySize = ");
  }

  @Property(seed = "1", tries = 300)
  @StatisticsReport(onFailureOnly = true)
  void anyRowGivesPrintableValuesOrIsRefused(@ForAll("rows") String text) throws Exception {
    String rows = text.replace("|", Table.SEPARATOR);

    assertRead("squeue", () -> withoutCommands(JobRows.ofQueue(header(12, "COMMAND") + rows)));
    assertRead("sacct", () -> withoutCommands(JobRows.ofHistory(header(9, "SubmitLine") + rows)));
    assertRead("usage", () -> JobUsage.byJob(header(10, "TRESUsageInAve") + rows));
    assertRead("sinfo", () -> Partition.parse(header(7, "NODELIST") + rows, text, text, text));
    assertPrintable(() -> Associations.parse(text, text, "7", List.of()));
    assertPrintable(() -> Partition.sampleNodes(header(7, "NODELIST") + rows));
  }

  @Property(seed = "1", tries = 500)
  void anyAnswerGivesAShortPrintableVerdictAndOnlyDigitsAsAnId(@ForAll("answers") String text)
      throws Exception {
    for (int status : new int[] {0, 1}) {
      Submission answer = Submission.of(new Reply(status, text.getBytes(UTF_8), ""), "alpha");

      assertThat(answer.text()).doesNotContainPattern(Garbled.CONTROL).hasSizeLessThan(1000);
      if (answer.verdict() == Submission.Verdict.ACCEPTED) {
        assertThat(answer.text()).matches("\\d{1,10}");
        assertThat(status).isZero();
      }
    }
    assertPrintable(() -> SlurmConfig.of(text));
  }

  /** A command is only ever compared with a path of ours. */
  private static List<String> withoutCommands(List<JobRow> rows) {
    return rows.stream()
        .map(row -> row.id() + row.tasks() + row.state() + row.reason() + row.nodes())
        .toList();
  }

  private static String header(int fields, String last) {
    return ("X" + Table.SEPARATOR).repeat(fields) + last + "\n";
  }

  private static void assertRead(String reader, Callable<Object> parser) throws Exception {
    Acceptance.count(reader, assertPrintable(parser));
  }

  /** Says whether the parser read anything. */
  private static boolean assertPrintable(Callable<Object> parser) throws Exception {
    String shown;
    boolean read = false;
    try {
      shown = parser.call().toString();
      read = !List.of("[]", "{}").contains(shown);
    } catch (SlurmException e) {
      shown = e.getMessage();
    }
    assertThat(shown).doesNotContainPattern(Garbled.CONTROL);
    return read;
  }
}
