package dev.trtllm.operator.trtllm;

import dev.trtllm.operator.api.FailureReason;
import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.TrtllmBuildSpec;
import dev.trtllm.operator.run.Facts;
import dev.trtllm.operator.run.Input;
import dev.trtllm.operator.run.Inputs;
import dev.trtllm.operator.run.PlanStopped;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.Base64;
import java.util.Map;
import java.util.Optional;
import java.util.zip.GZIPInputStream;

/**
 * A build's patch, as its Secret has it now. No message may quote it.
 *
 * @param base64 the compressed bytes, as they travel to the job
 * @param sha256 that of the diff, since gzip's output differs from one time to the next
 * @param cppBlobs some of the files that it writes under cpp/, by the git id of their content
 */
record SourcePatch(
    String base64, String sha256, Map<String, String> cppBlobs, boolean mayChangeImageOrFlags) {
  private static final int BLOCK = 64 << 10;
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
    return unpack(base64, name.get());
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

  private static Optional<SourcePatch> unpack(String base64, String secret) throws PlanStopped {
    byte[] packed = Base64.getDecoder().decode(base64);
    String key = "The key %s of Secret %s ".formatted(TrtllmBuildSpec.Patch.KEY, secret);
    if (packed.length > TrtllmBuildSpec.Patch.MAX_BYTES) {
      throw tooLarge(key + "is over " + (TrtllmBuildSpec.Patch.MAX_BYTES >> 10) + " KiB.");
    }
    PatchOutline outline = new PatchOutline();
    int size = 0;
    try (InputStream in = new GZIPInputStream(new ByteArrayInputStream(packed))) {
      byte[] block;
      do {
        block = in.readNBytes(BLOCK);
        outline.read(block);
        size += block.length;
      } while (block.length > 0 && size <= TrtllmBuildSpec.Patch.MAX_UNPACKED_BYTES);
    } catch (IOException e) {
      throw PlanStopped.failing(
          FailureReason.INVALID_PATCH, key + "is not compressed with gzip, or is damaged.");
    }
    if (size > TrtllmBuildSpec.Patch.MAX_UNPACKED_BYTES) {
      throw tooLarge(
          key + "unpacks to over " + (TrtllmBuildSpec.Patch.MAX_UNPACKED_BYTES >> 20) + " MiB.");
    }
    return size == 0 ? Optional.empty() : Optional.of(outline.finish(base64));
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
