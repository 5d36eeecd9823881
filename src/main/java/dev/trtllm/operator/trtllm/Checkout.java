package dev.trtllm.operator.trtllm;

import dev.trtllm.operator.api.FailureReason;
import dev.trtllm.operator.api.schema.FieldFormat;
import dev.trtllm.operator.attempt.FileCheck;
import dev.trtllm.operator.run.Facts;
import dev.trtllm.operator.run.Input;
import dev.trtllm.operator.run.Inputs;
import dev.trtllm.operator.run.PlanStopped;
import dev.trtllm.operator.step.ImageResolver;
import dev.trtllm.operator.text.KeyValues;
import dev.trtllm.operator.text.Script;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * What a source tree looks like from the login node. Anything but the path may be unknown, and then
 * the build goes on without it.
 *
 * @param flags the long options that its build_wheel.py declares; empty if they could not be read
 * @param properties those of jenkins/current_image_tags.properties
 */
record Checkout(
    String path, Set<String> flags, Optional<String> version, Map<String, String> properties) {
  private static final Script CHECK =
      new Script(ImageResolver.withChecks(Script.load(Checkout.class, "check-source.sh")).text());

  /**
   * Any build_wheel.py has this, so without it the flags were declared in a way that we cannot
   * read.
   */
  private static final String CERTAIN_FLAG = "--cuda_architectures";

  private static final Pattern QUOTED_FLAG = Pattern.compile("(?m)^[\"'](--[\\w-]+)[\"']$");

  static Checkout inspect(Inputs inputs, Build build, Facts facts) throws PlanStopped {
    String path = inputs.get(Input.SOURCE);
    FileCheck.Findings found =
        facts.look(
            new FileCheck(
                CHECK, List.of(build.workDir(), path, inputs.find(Input.CHANGES).orElse(""))));
    if (found.has("missing")) {
      throw PlanStopped.failing(
          FailureReason.SOURCE_NOT_FOUND,
          "There is no " + found.get("missing") + " on the cluster, or it cannot be read.");
    }
    if (found.has("lfsPointer")) {
      throw PlanStopped.failing(
          FailureReason.GIT_LFS_MISSING,
          found.get("lfsPointer") + " is a Git LFS pointer, not the file itself.");
    }
    if (found.has("readOnly") && !build.flags().isOutOfTree()) {
      throw PlanStopped.failing(
          FailureReason.PERMISSION_DENIED,
          "The build writes into %s, where %s may not."
              .formatted(path, build.context().inherited().user()));
    }
    // Two names for one checkout must take turns too.
    String real = found.has("real") ? found.get("real") : path;
    if (FieldFormat.PATH.objection(real).isPresent()) {
      throw PlanStopped.invalid(
          "source.path leads to %s, which build_wheel.py cannot handle: the path %s."
              .formatted(real, FieldFormat.PATH.objection(real).get()));
    }
    Set<String> flags =
        QUOTED_FLAG
            .matcher(found.text())
            .results()
            .map(flag -> flag.group(1))
            .collect(Collectors.toSet());
    return new Checkout(
        real,
        flags.contains(CERTAIN_FLAG) ? flags : Set.of(),
        Optional.of(found.get("version")).filter(text -> text.matches("\\w[\\w.-]{0,63}")),
        KeyValues.parse(found.text()));
  }
}
