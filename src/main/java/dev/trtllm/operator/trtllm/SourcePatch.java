package dev.trtllm.operator.trtllm;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.trtllm.operator.api.FailureReason;
import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.TrtllmBuildSpec;
import dev.trtllm.operator.run.Facts;
import dev.trtllm.operator.run.Input;
import dev.trtllm.operator.run.Inputs;
import dev.trtllm.operator.run.PlanStopped;
import dev.trtllm.operator.text.Sha256;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.Base64;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.zip.GZIPInputStream;

/**
 * A build's patch, as its Secret has it now. No message may quote it.
 *
 * @param base64 the compressed bytes, as they travel to the job
 * @param sha256 that of the diff, since gzip's output differs from one time to the next
 * @param diff one character for each byte
 */
record SourcePatch(String base64, String sha256, String diff) {
  /** The header of a file under cpp/ whose name needs no quotes, with the id of its new content. */
  private static final Pattern CPP_FILE =
      Pattern.compile(
          "(?md)^diff --git a/\\S+ b/(cpp/[!-~]{1,400})\\n"
              + "(?:[a-z]{3,13} (?:mode|file mode|index|from|to) .*\n"
              + "){0,5}index \\w+\\.\\.(?!0{7})([0-9a-f]{7,64})");

  /** The files that a build reads before its first job, to choose its image and flags. */
  private static final List<String> READ_FIRST =
      List.of(
          "tensorrt_llm/version.py",
          "scripts/build_wheel.py",
          "jenkins/current_image_tags.properties");

  private static final String FILE = "patch.gz.base64";

  /** Empty if the build has no patch, or an empty one. */
  static Optional<SourcePatch> read(Build build, Facts facts) throws PlanStopped {
    Optional<String> name = build.patchSecret();
    if (name.isEmpty()) {
      return Optional.empty();
    }
    String base64 = facts.secret(name.get()).get(BuildPlan.PATCH_IN_BASE64);
    if (base64 == null) {
      throw PlanStopped.forSecret(
          "Secret " + name.get() + " has no key " + TrtllmBuildSpec.Patch.KEY + ".");
    }
    byte[] diff = unpack(Base64.getDecoder().decode(base64), name.get());
    return diff.length == 0
        ? Optional.empty()
        : Optional.of(
            new SourcePatch(
                base64, HexFormat.of().formatHex(Sha256.of(diff)), new String(diff, ISO_8859_1)));
  }

  /** Some of the C++ files that it writes, by the git id of their content. It may miss any. */
  Map<String, String> cppBlobs() {
    return CPP_FILE
        .matcher(diff)
        .results()
        .limit(50)
        .collect(
            Collectors.toMap(
                file -> file.group(2),
                file -> file.group(1),
                (first, same) -> first,
                LinkedHashMap::new));
  }

  boolean mayChangeImageOrFlags() {
    return diff.lines()
        .filter(
            line -> line.startsWith("diff ") || line.startsWith("+++ ") || line.startsWith("--- "))
        .anyMatch(header -> READ_FIRST.stream().anyMatch(header::contains));
  }

  /**
   * The file from which a job applies the patch that the build began with, unless an earlier job
   * has.
   */
  static Map<String, String> files(Build build, JobStatus job, Facts facts) throws PlanStopped {
    Optional<String> expected = Input.PATCH_SHA256.find(job);
    if (expected.isEmpty() || Input.CHANGES.find(job).isPresent()) {
      return Map.of();
    }
    return read(build, facts)
        .filter(patch -> patch.sha256().equals(expected.get()))
        .map(patch -> Map.of(FILE, patch.base64()))
        .orElseThrow(
            () ->
                PlanStopped.forSecret(
                    "Secret %s no longer holds the patch that this build began with. Put that back, or start a new build for the new patch."
                        .formatted(build.patchSecret().orElseThrow())));
  }

  /** The inputs of a job that has ended, with the changes if it was the one to apply the patch. */
  static Inputs handOver(JobStatus job) {
    return Inputs.of(job)
        .with(Input.CHANGES, Input.CHANGES.find(job).orElse(job.outputs().get("changes")));
  }

  /** What a job of a git build reports as {@code dirty}. */
  static String dirty(JobStatus job) {
    return Boolean.toString(Input.PATCH_SHA256.find(job).isPresent());
  }

  private static byte[] unpack(byte[] packed, String secret) throws PlanStopped {
    String key = "The key %s of Secret %s ".formatted(TrtllmBuildSpec.Patch.KEY, secret);
    if (packed.length > TrtllmBuildSpec.Patch.MAX_BYTES) {
      throw tooLarge(key + "is over " + (TrtllmBuildSpec.Patch.MAX_BYTES >> 10) + " KiB.");
    }
    byte[] diff;
    try (InputStream in = new GZIPInputStream(new ByteArrayInputStream(packed))) {
      diff = in.readNBytes(TrtllmBuildSpec.Patch.MAX_UNPACKED_BYTES + 1);
    } catch (IOException e) {
      throw PlanStopped.failing(
          FailureReason.INVALID_PATCH, key + "is not compressed with gzip, or is damaged.");
    }
    if (diff.length > TrtllmBuildSpec.Patch.MAX_UNPACKED_BYTES) {
      throw tooLarge(
          key + "unpacks to over " + (TrtllmBuildSpec.Patch.MAX_UNPACKED_BYTES >> 20) + " MiB.");
    }
    return diff;
  }

  private static PlanStopped tooLarge(String problem) {
    return PlanStopped.failing(
        FailureReason.INVALID_PATCH,
        problem,
        "Commit and push the large files, and make the patch from that commit.");
  }

  @Override
  public String toString() {
    return "SourcePatch " + sha256;
  }
}
