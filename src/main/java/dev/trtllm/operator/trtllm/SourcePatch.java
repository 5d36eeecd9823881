package dev.trtllm.operator.trtllm;

import dev.trtllm.operator.api.FailureReason;
import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.TrtllmBuildSpec;
import dev.trtllm.operator.run.Facts;
import dev.trtllm.operator.run.Input;
import dev.trtllm.operator.run.PlanStopped;
import dev.trtllm.operator.text.Sha256;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.Base64;
import java.util.HexFormat;
import java.util.Map;
import java.util.Optional;
import java.util.zip.GZIPInputStream;

/**
 * A build's patch, as its Secret has it now. No message may quote it.
 *
 * @param base64 the compressed bytes, as they travel to the job
 * @param sha256 that of the diff, since gzip's output differs from one time to the next
 */
record SourcePatch(String base64, String sha256) {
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
        : Optional.of(new SourcePatch(base64, HexFormat.of().formatHex(Sha256.of(diff))));
  }

  /** The file from which a job applies the patch that the build began with, if there was one. */
  static Map<String, String> files(Build build, JobStatus job, Facts facts) throws PlanStopped {
    Optional<String> expected = Input.PATCH_SHA256.find(job);
    if (expected.isEmpty()) {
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
