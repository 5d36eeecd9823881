package dev.trtllm.operator.trtllm;

import dev.trtllm.operator.text.Sha256;
import java.security.MessageDigest;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What planning needs to know of a diff, gathered as it is unpacked, so that a large one takes no
 * memory. It only saves jobs: git has the last word on what the patch does.
 */
final class PatchOutline {
  private static final int MAX_LINE = 1000;
  private static final int MAX_BLOBS = 50;

  /** A file under cpp/ whose name needs no quotes. */
  private static final Pattern CPP_FILE = Pattern.compile("diff --git a/\\S+ b/(cpp/[!-~]+)");

  private static final Pattern NEW_BLOB =
      Pattern.compile("index \\w+\\.\\.(?!0{7})([0-9a-f]{7,64})");

  /** The files that a build reads before its first job. */
  private static final List<String> READ_FIRST =
      List.of(
          "tensorrt_llm/version.py",
          "scripts/build_wheel.py",
          "jenkins/current_image_tags.properties");

  private final MessageDigest digest = Sha256.start();
  private final StringBuilder line = new StringBuilder();
  private final Map<String, String> cppBlobs = new LinkedHashMap<>();
  private @Nullable String cppFile;
  private boolean mayChangeImageOrFlags;

  void read(byte[] bytes) {
    digest.update(bytes);
    for (byte each : bytes) {
      if (each == '\n') {
        take(line.toString());
        line.setLength(0);
      } else if (line.length() < MAX_LINE) {
        line.append((char) (each & 0xff));
      }
    }
  }

  private void take(String text) {
    if (text.startsWith("diff ") || text.startsWith("+++ ") || text.startsWith("--- ")) {
      mayChangeImageOrFlags |= READ_FIRST.stream().anyMatch(text::contains);
      Matcher header = CPP_FILE.matcher(text);
      cppFile = header.matches() ? header.group(1) : null;
    } else if (cppFile != null && cppBlobs.size() < MAX_BLOBS) {
      Matcher index = NEW_BLOB.matcher(text);
      if (index.lookingAt()) {
        cppBlobs.put(index.group(1), cppFile);
      }
    }
  }

  SourcePatch finish(String base64) {
    return new SourcePatch(
        base64, HexFormat.of().formatHex(digest.digest()), cppBlobs, mayChangeImageOrFlags);
  }
}
