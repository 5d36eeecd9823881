package dev.trtllm.operator.step;

import dev.trtllm.operator.api.ContainerOptions.PullPolicy;
import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.attempt.FileCheck;
import dev.trtllm.operator.container.ImageReference;
import dev.trtllm.operator.run.Facts;
import dev.trtllm.operator.run.Input;
import dev.trtllm.operator.run.Inputs;
import dev.trtllm.operator.run.Plan.Planned;
import dev.trtllm.operator.run.PlanStopped;
import dev.trtllm.operator.text.KeyValues;
import dev.trtllm.operator.text.Script;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Replaces an image whose tag is a version that is not published yet with the newest one before it.
 * Only the transfer nodes are sure to reach the registry, so a {@link ResolveStep} asks, and leaves
 * the answer in a file for later builds.
 */
public record TagFallback(ImageResolver images) {
  /** How long it is believed that a version has no tag, and that the registry cannot be asked. */
  private static final Duration ANSWER_HOLDS = Duration.ofHours(6);

  private static final Duration SILENCE_HOLDS = Duration.ofHours(1);

  private static final Script CHECK = Script.load(TagFallback.class, "check-tag.sh");

  /**
   * Settles the tag of the image in the inputs, or says that a job must ask for it.
   *
   * @param main the options of the job that will run in the image
   */
  public Planned plan(Inputs inputs, SbatchOptions main, Facts facts, Instant now)
      throws PlanStopped {
    PullPolicy policy = images.options().pullPolicy();
    if (images.pullsOnNode() && policy == PullPolicy.NEVER) {
      return new Planned(inputs, false);
    }
    ImageReference wanted = ImageResolver.reference(inputs.get(Input.IMAGE));
    String record = images.tagRecord(wanted);
    FileCheck.Findings found =
        facts.look(
            new FileCheck(CHECK, List.of(record, images.file(wanted, main, facts).orElse(""))));
    Duration ageOfRun = Duration.between(images.context().run().created(), now);
    Optional<String> tag = knownTag(wanted.tagOrDigest(), found, policy, ageOfRun);
    if (tag.isPresent()) {
      return new Planned(withTag(inputs, tag.get()), false);
    }
    // A missing mount need not wait for that job.
    Inputs checked = images.plan(ImageResolver.chosen(inputs), main, inputs, facts, now).inputs();
    return new Planned(checked.with(Input.IMAGE_TAG_RECORD, record), true);
  }

  /** The tag to use, or nothing if the registry must be asked. */
  static Optional<String> knownTag(
      String wanted, FileCheck.Findings found, @Nullable PullPolicy policy, Duration ageOfRun) {
    String recorded = found.get("tag");
    if (found.has("imported") || recorded.equals(wanted)) {
      return Optional.of(wanted);
    }
    Long age = KeyValues.number(found.values(), "ageSeconds");
    Duration holds =
        policy == PullPolicy.ALWAYS ? ageOfRun : recorded.isEmpty() ? SILENCE_HOLDS : ANSWER_HOLDS;
    if (policy != PullPolicy.NEVER && (age == null || age > holds.toSeconds())) {
      return Optional.empty();
    }
    return Optional.of(isVersion(recorded) ? recorded : wanted);
  }

  /** Anything but another version leaves the image as it is. */
  static Inputs withTag(Inputs inputs, String tag) {
    RunStatus.Image chosen = ImageResolver.chosen(inputs);
    ImageReference wanted = ImageReference.parse(chosen.reference()).orElseThrow();
    if (!isVersion(tag) || tag.equals(wanted.tagOrDigest())) {
      return inputs;
    }
    return inputs
        .with(Input.IMAGE, wanted.withTag(tag).toString())
        .with(
            Input.IMAGE_REASON,
            "%s The source's version, %s, has no published image, so this is the newest before it."
                .formatted(chosen.reason(), wanted.tagOrDigest()));
  }

  private static boolean isVersion(String text) {
    return text.matches("\\d[\\w.]{0,127}");
  }
}
