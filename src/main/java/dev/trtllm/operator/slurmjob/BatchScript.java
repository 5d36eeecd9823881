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
import dev.trtllm.operator.text.Printable;
import dev.trtllm.operator.text.Script;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A user's sbatch script.
 *
 * @param field where it came from, for messages
 */
record BatchScript(String text, String field) {
  private static final Script READ = Script.load(BatchScript.class, "check-script.sh");

  private static final Pattern TORCHRUN =
      Pattern.compile("torchrun|torch\\.distributed\\.(run|launch)");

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
    return SbatchSyntax.ofScript(text, field).only(name -> !name.equals(SbatchSyntax.CLUSTERS));
  }

  /** Refuses a script that is meant for another cluster than this, if its name is known. */
  void requireCluster(@Nullable String cluster) throws PlanStopped {
    Optional<String> named = SbatchSyntax.ofScript(text, field).get(SbatchSyntax.CLUSTERS);
    if (cluster != null && named.isPresent() && !named.get().equalsIgnoreCase(cluster)) {
      throw PlanStopped.invalid(
          "%s: --clusters=%s would keep the job from being tracked, because this login is on the cluster %s. Name only that one, or set clusterName to a SlurmCluster that logs in to the other."
              .formatted(field, Printable.lastWords(named.get(), 80), cluster));
    }
  }

  /** Whether it names torchrun, all of whose jobs would meet on one port. */
  boolean startsTorchrun() {
    return TORCHRUN.matcher(text).find();
  }

  /** The first line as the kernel reads it. Naming the interpreter works on a noexec mount too. */
  List<String> interpreter() {
    String line = text.startsWith("#!") ? text.substring(2).split("\n", 2)[0].strip() : "";
    return line.isEmpty() ? List.of("/bin/bash") : List.of(line.split("[ \t]+", 2));
  }
}
