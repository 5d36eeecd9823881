package dev.trtllm.operator.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.cli.core.Exit;
import dev.trtllm.operator.e2e.Program;
import dev.trtllm.operator.e2e.RunHandle;
import dev.trtllm.operator.e2e.Sandbox;
import dev.trtllm.operator.e2e.Tenant;
import dev.trtllm.operator.e2e.Yaml;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** {@code download JOB PATH...}, of a job that leaves awkward files. */
class PluginJobFilesIT {
  private static final String SCRIPT =
      """
      mkdir -p outputs/empty outputs/many logs elsewhere
      cd outputs
      head -c 9000000 /dev/urandom >weights.bin
      for i in {1..105}; do echo $i >many/$i; done
      echo odd >$'-a b*\\n\\e[2J$(touch pwned)'
      : >nothing
      echo true >run.sh && chmod 4700 run.sh
      ln -s weights.bin last && ln -s ../elsewhere up && ln -s /etc/passwd absolute && mkfifo fifo
      cd ..
      echo one >logs/1.out; echo two >logs/2.out; echo no >logs/3.err; echo far >elsewhere/file
      echo latin >$'elsewhere/caf\\xe9'
      """;

  private final Caller caller = Caller.in(Tenant.shared());

  @Test
  void aJobsFilesArriveWholeAndNothingIsWrittenOutsideTheTarget() throws IOException {
    RunHandle job = Tenant.shared().job("script: " + Yaml.json(SCRIPT));
    Path source = Path.of(job.awaitSuccess().jobs().get(0).directory(), "work");
    Path target = caller.home().resolve("new/target");
    Function<String, Caller.Result> download =
        words -> caller.run(("download " + job.name() + " -o " + target + " " + words).split(" "));

    Caller.Result first = download.apply("outputs/ logs/*.out").succeeded();

    assertThat(first.out().lines())
        .containsExactly(target + "/outputs", target + "/logs/1.out", target + "/logs/2.out");
    assertThat(first.err())
        .contains("in 111 of 111 files", "Left out outputs/up: it is a link to ../elsewhere")
        .doesNotContain("\u001b");
    assertThat(
            Program.run("diff", "-r", "--no-dereference", source + "/outputs", target + "/outputs")
                .output()
                .lines())
        .containsExactly(
            Stream.of("absolute", "fifo", "up")
                .map(name -> "Only in " + source + "/outputs: " + name)
                .toArray(String[]::new));
    assertThat(Program.output("stat", "-c", "%a", target + "/outputs/run.sh")).isEqualTo("700");
    assertThat(target.resolve("logs").toFile().list()).containsExactlyInAnyOrder("1.out", "2.out");
    assertThat(target.getParent().toFile().list()).containsExactly("target");
    assertThat(download.apply("outputs").succeeded().err()).contains("in 0 of 109 files");

    Path victim = Sandbox.write(caller.home().resolve("victim"), "mine");
    Files.delete(target.resolve("logs/1.out"));
    Files.createSymbolicLink(target.resolve("logs/1.out"), victim);
    assertThat(download.apply("logs").refusal(Exit.FAILED)).contains("--overwrite");
    download.apply("logs --overwrite").succeeded();
    assertThat(victim).hasContent("mine");
    assertThat(target.resolve("logs/1.out")).hasContent("one");

    assertThat(download.apply("outputs/up").exited(Exit.FAILED).err())
        .contains("its name is not UTF-8");
    assertThat(target.resolve("outputs/up/file")).hasContent("far");
    assertThat(download.apply("../job.sh").refusal(Exit.USAGE)).contains(source.toString());
    assertThat(download.apply("logs absent").refusal(Exit.NOT_FOUND)).contains("has no absent");
    assertThat(download.apply("logs --attempt 2").refusal(Exit.NOT_FOUND)).contains("Attempt 2");
    assertThat(download.apply("").refusal(Exit.NOT_FOUND)).contains("add their paths");
  }
}
