package dev.trtllm.operator.cli.core;

import dev.trtllm.operator.api.Api;
import dev.trtllm.operator.api.Run;
import dev.trtllm.operator.api.RunKind;
import dev.trtllm.operator.api.RunName;
import dev.trtllm.operator.api.schema.FieldFormat;
import java.util.List;
import java.util.Locale;

/** A run as the user names it: {@code NAME}, or {@code KIND/NAME} where both kinds have it. */
public record RunRef(List<RunKind> kinds, String name) {
  public static final String LABEL = "NAME";
  public static final String HELP = "The run: NAME, build/NAME or job/NAME.";

  public static RunRef parse(String text) {
    int slash = text.indexOf('/');
    String name = text.substring(slash + 1);
    if (FieldFormat.RESOURCE_NAME.objection(name).isPresent()) {
      throw Problem.usage(
          "'" + text + "' is not the name of a run. Write NAME, build/NAME or job/NAME.");
    }
    if (slash < 0) {
      return new RunRef(List.of(RunKind.values()), name);
    }
    return switch (text.substring(0, slash).toLowerCase(Locale.ROOT).replace("." + Api.GROUP, "")) {
      case "build", "builds", "trtllmbuild", "trtllmbuilds" ->
          new RunRef(List.of(RunKind.TRTLLM_BUILD), name);
      case "job", "jobs", "slurmjob", "slurmjobs" -> new RunRef(List.of(RunKind.SLURM_JOB), name);
      default ->
          throw Problem.usage(
              "'%s' is not a kind of run. Write build/%s or job/%s."
                  .formatted(text.substring(0, slash), name, name));
    };
  }

  public static String of(Run<?> run) {
    return of(run.runName());
  }

  public static String of(RunName run) {
    return (run.kind() == RunKind.TRTLLM_BUILD ? "build/" : "job/") + run.name();
  }
}
