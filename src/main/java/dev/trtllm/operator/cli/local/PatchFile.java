package dev.trtllm.operator.cli.local;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Comparator.comparing;

import dev.trtllm.operator.api.TrtllmBuildSpec.Patch;
import dev.trtllm.operator.cli.core.Problem;
import dev.trtllm.operator.cli.core.TextFormat;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.zip.GZIPOutputStream;

/** Makes the patch, and keeps it within the operator's limits. */
final class PatchFile {
  private static final Pattern SECTION = Pattern.compile("(?<=\n)(?=diff --git )");
  private static final String BINARY = "\nGIT binary patch\n";

  /** Git reads a changed file whole, though its change may be small. */
  private static final long MAX_FILE_BYTES = 100 << 20;

  private PatchFile() {}

  /** Before git spends minutes on a model or a data set that nobody meant to send. */
  static void refuseLarge(Git git, List<String> untracked, List<String> edited) throws IOException {
    Map<String, Long> added = sizes(git, untracked);
    if (added.values().stream().mapToLong(Long::longValue).sum() > Patch.MAX_UNPACKED_BYTES) {
      throw tooLarge(added);
    }
    Map<String, Long> changed = sizes(git, edited);
    changed.values().removeIf(size -> size <= MAX_FILE_BYTES);
    if (!changed.isEmpty()) {
      throw tooLarge(changed);
    }
  }

  /** From the commit to the index, gzipped. */
  static byte[] of(Git git, String commit) throws IOException, InterruptedException {
    String diff =
        git.head(
            Patch.MAX_UNPACKED_BYTES + 1,
            "diff-index",
            "--cached",
            "--patch",
            "--binary",
            "--full-index",
            "--find-renames",
            "--no-ext-diff",
            "--no-textconv",
            commit,
            "--");
    List<String> sections = SECTION.splitAsStream(diff).map(PatchFile::forwardOnly).toList();
    if (diff.length() <= Patch.MAX_UNPACKED_BYTES) {
      ByteArrayOutputStream packed = new ByteArrayOutputStream();
      try (OutputStream out = new GZIPOutputStream(packed)) {
        for (int i = 0; i < sections.size() && packed.size() <= Patch.MAX_BYTES; i++) {
          out.write(sections.get(i).getBytes(ISO_8859_1));
        }
      }
      if (packed.size() <= Patch.MAX_BYTES) {
        return packed.toByteArray();
      }
    }
    throw tooLarge(
        sections.stream()
            .collect(Collectors.toMap(PatchFile::name, text -> (long) text.length(), Long::sum)));
  }

  /** Git adds a hunk that undoes a binary change, in which a deleted file would travel whole. */
  private static String forwardOnly(String section) {
    int start = section.indexOf(BINARY);
    int end = start < 0 ? -1 : section.indexOf("\n\n", start);
    return end < 0 ? section : section.substring(0, end + 2);
  }

  private static String name(String section) {
    return section.lines().findFirst().orElse("").replaceFirst(".* (\"?)b/", "$1");
  }

  private static Map<String, Long> sizes(Git git, List<String> paths) throws IOException {
    Map<String, Long> sizes = new HashMap<>();
    for (String path : paths) {
      Path file = git.file(path);
      if (Files.isRegularFile(file, LinkOption.NOFOLLOW_LINKS)) {
        sizes.put(path, Files.size(file));
      }
    }
    return sizes;
  }

  private static Problem tooLarge(Map<String, Long> sizes) {
    return Problem.usage(
        ("The changes are too large to send. The limit is %s, or %s once gzipped. The largest are"
                + " %s. Add what the build does not need to .git/info/exclude, or commit and push"
                + " it. Then run this again.")
            .formatted(
                TextFormat.bytes(Patch.MAX_UNPACKED_BYTES),
                TextFormat.bytes(Patch.MAX_BYTES),
                Change.listed(
                    sizes.entrySet().stream()
                        .sorted(comparing(file -> -file.getValue()))
                        .map(file -> file.getKey() + " (" + TextFormat.bytes(file.getValue()) + ")")
                        .toList())));
  }
}
