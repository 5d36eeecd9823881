package dev.trtllm.operator.run;

import dev.trtllm.operator.attempt.Indices;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Base64;
import java.util.BitSet;
import java.util.Optional;
import java.util.zip.DeflaterInputStream;
import java.util.zip.InflaterInputStream;

/**
 * Indices as an input holds them: in Slurm's notation, which every release reads, or where that is
 * too long for a status, as a compressed bitmap. Any subset of 0-99999 takes at most 17 KB.
 */
final class StoredIndices {
  private static final int MAX_NOTATION = 8 << 10;
  private static final String BITMAP = "bitmap:";

  private StoredIndices() {}

  static String write(Indices indices) {
    String listed = indices.toString();
    String notation = listed.length() <= MAX_NOTATION ? listed : indices.withSteps();
    if (notation.length() <= MAX_NOTATION) {
      return notation;
    }
    BitSet bits = new BitSet();
    indices.stream().forEach(bits::set);
    try (InputStream in = new DeflaterInputStream(new ByteArrayInputStream(bits.toByteArray()))) {
      return BITMAP + Base64.getEncoder().encodeToString(in.readAllBytes());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  static Optional<Indices> read(String text) {
    if (!text.startsWith(BITMAP)) {
      return Indices.parse(text);
    }
    try (InputStream in =
        new InflaterInputStream(
            new ByteArrayInputStream(
                Base64.getDecoder().decode(text.substring(BITMAP.length()))))) {
      return Optional.of(Indices.of(BitSet.valueOf(in.readNBytes(Indices.MAX / 8 + 1)).stream()));
    } catch (IOException | IllegalArgumentException damaged) {
      return Optional.empty();
    }
  }
}
