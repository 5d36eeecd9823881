package dev.trtllm.operator.trtllm;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.run.Scenario;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.Test;

/** What becomes of a build for each thing that its patch's Secret can hold. */
class SourcePatchTest {
  private static final String DIFF = "diff --git a/x.py b/x.py\n+unpublished\n";
  private static final Map<String, String> FETCHED =
      Map.of("commit", "c".repeat(40), "source", "/w/checkouts/a", "changes", "/w/runs/changes");

  @Test
  void aBuildWaitsForItsSecretAndItsKey() {
    Scenario build = patched().reconcile();
    assertThat(build.status().reason()).isEqualTo("SecretNotFound");
    assertThat(build.secret("mine", Map.of()).reconcile().status().message())
        .contains("no key patch.gz");

    assertThat(build.secret("mine", secret(DIFF)).reconcile().lastJob().step()).isEqualTo("Fetch");
    assertThat(
            build.status().toString()
                + build.request().options()
                + build.request().files().get("step.sh"))
        .doesNotContain("x.py", secret(DIFF).get(BuildPlan.PATCH_IN_BASE64));
  }

  @Test
  void aPatchThatIsDamagedOrTooLargeFailsBeforeAnyJob() {
    byte[] whole = gzip(DIFF.getBytes(UTF_8));
    Map<byte[], String> cases =
        Map.of(
            DIFF.getBytes(UTF_8),
            "is not compressed with gzip",
            Arrays.copyOf(whole, whole.length - 3),
            "is damaged",
            new byte[0],
            "is not compressed with gzip",
            new byte[(900 << 10) + 1],
            "is over 900 KiB",
            gzip(new byte[(32 << 20) + 1]),
            "unpacks to over 32 MiB");

    cases.forEach(
        (bytes, words) -> {
          RunStatus status = patched().secret("mine", secret(bytes)).reconcile().status();
          assertThat(status.reason()).isEqualTo("InvalidPatch");
          assertThat(status.message()).contains(words).doesNotContain("unpublished");
          assertThat(status.jobs()).isEmpty();
        });
  }

  @Test
  void aLaterAttemptNeverTakesAnotherPatch() {
    Scenario build = patched().secret("mine", secret(DIFF)).reconcile();

    build.secret("mine", secret(DIFF + "+more\n")).ends("NODE_FAIL", Map.of(), "");

    assertThat(build.request()).isNull();
    assertThat(build.status().message()).contains("no longer holds the patch");
    assertThat(build.secret("mine", secret(DIFF)).reconcile().request()).isNotNull();
  }

  @Test
  void eachPatchHasAWheelOfItsOwnAndAnEmptyOneIsNone() {
    String plain =
        index(
            Scenario.build(
                "{source: {git: {url: 'https://example.org/a.git'}}, container: {runtime: None}}"));

    assertThat(
            List.of(
                plain,
                index(patched().secret("mine", secret(DIFF))),
                index(patched().secret("mine", secret(DIFF + "+more\n")))))
        .doesNotHaveDuplicates();
    assertThat(index(patched().secret("mine", secret("")))).isEqualTo(plain);
  }

  @Test
  void aFetchThatDoesNotReportTheChangesIsNoSuccess() {
    Scenario build =
        patched()
            .secret("mine", secret(DIFF))
            .reconcile()
            .completes(Map.of("commit", "c".repeat(40), "source", "/w/checkouts/a"));

    assertThat(build.status().reason()).isEqualTo("OutcomeUnknown");
  }

  private static String index(Scenario build) {
    return build.reconcile().completes(FETCHED).lastJob().inputs().get("wheelIndex");
  }

  private static Scenario patched() {
    return Scenario.build(
        "source: {git: {url: 'https://example.org/a.git', patch: {secretName: mine}}}",
        "container: {runtime: None}");
  }

  static Map<String, String> secret(String diff) {
    return secret(gzip(diff.getBytes(UTF_8)));
  }

  private static Map<String, String> secret(byte[] packed) {
    return Map.of(BuildPlan.PATCH_IN_BASE64, Base64.getEncoder().encodeToString(packed));
  }

  private static byte[] gzip(byte[] bytes) {
    ByteArrayOutputStream packed = new ByteArrayOutputStream();
    try (GZIPOutputStream out = new GZIPOutputStream(packed)) {
      out.write(bytes);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return packed.toByteArray();
  }
}
