package dev.trtllm.operator.slurmjob;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.trtllm.operator.api.FailureReason;
import dev.trtllm.operator.api.SlurmJobSpec;
import dev.trtllm.operator.attempt.FileCheck;
import dev.trtllm.operator.run.Facts;
import dev.trtllm.operator.run.PlanStopped;
import dev.trtllm.operator.step.SbatchOptions;
import dev.trtllm.operator.step.SbatchSyntax;
import dev.trtllm.operator.text.KeyValues;
import dev.trtllm.operator.text.Script;
import java.util.List;
import java.util.Optional;

/**
 * A user's sbatch script.
 *
 * @param field where it came from, for messages
 */
record BatchScript(String text, String field) {
  private static final Script READ = Script.load(BatchScript.class, "check-script.sh");

  /** Removes what Windows and its editors add, which sbatch would refuse. */
  BatchScript {
    text = text.replaceFirst("\\A\ufeff", "").replace("\r\n", "\n");
  }

  static Optional<BatchScript> inline(SlurmJobSpec spec) {
    return Optional.ofNullable(spec.script()).map(text -> new BatchScript(text, "script"));
  }

  /** Empty for a command. */
  static Optional<BatchScript> of(SlurmJobSpec spec, Facts facts) throws PlanStopped {
    String path = spec.scriptPath();
    if (path == null) {
      return inline(spec);
    }
    FileCheck.Findings found =
        facts.look(new FileCheck(READ, List.of(path, Integer.toString(SlurmJobSpec.MAX_SCRIPT))));
    Long size = KeyValues.number(found.values(), "size");
    if (size == null) {
      throw PlanStopped.failing(
          FailureReason.SCRIPT_NOT_FOUND, "There is no readable file at " + path + ".");
    }
    if (size == 0 || size > SlurmJobSpec.MAX_SCRIPT || found.text().indexOf(0) >= 0) {
      throw PlanStopped.invalid(
          "scriptPath: "
              + path
              + " must be a text file of 1 byte to 256 KiB. To run a program, use command.");
    }
    if (found.text().getBytes(UTF_8).length != size) {
      throw PlanStopped.invalid(
          "scriptPath: "
              + path
              + " is not UTF-8, and would be changed by being copied. Convert it with iconv.");
    }
    return Optional.of(new BatchScript(found.text(), path));
  }

  SbatchOptions directives() throws PlanStopped {
    return SbatchSyntax.ofScript(text, field);
  }

  /** The first line as the kernel reads it. Naming the interpreter works on a noexec mount too. */
  List<String> interpreter() {
    String line = text.startsWith("#!") ? text.substring(2).split("\n", 2)[0].strip() : "";
    return line.isEmpty() ? List.of("/bin/bash") : List.of(line.split("[ \t]+", 2));
  }
}
