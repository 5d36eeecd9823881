package dev.trtllm.operator.cli.core;

import dev.trtllm.operator.text.Printable;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Rows of cells in aligned columns. The last column gives way when the terminal is narrow. */
public final class TextTable {
  private static final int GAP = 2;

  private final List<List<Cell>> rows = new ArrayList<>();

  /** One line of text that is safe to print. */
  public record Cell(String text, Style.Tone tone) {
    public Cell {
      text = Printable.of(text).replace('\n', ' ').replace('\t', ' ');
    }

    public static Cell of(@Nullable Object value) {
      return new Cell(value == null ? "" : value.toString(), Style.Tone.NONE);
    }
  }

  public TextTable(List<String> headings) {
    rows.add(headings.stream().map(heading -> new Cell(heading, Style.Tone.STRONG)).toList());
  }

  public void add(List<Cell> row) {
    rows.add(row);
  }

  public List<String> lines(Style style, int width) {
    int[] widths =
        IntStream.range(0, rows.get(0).size())
            .map(
                column ->
                    rows.stream().mapToInt(row -> row.get(column).text().length()).max().orElse(0))
            .toArray();
    return rows.stream().map(row -> line(row, widths, style, width)).toList();
  }

  private static String line(List<Cell> row, int[] widths, Style style, int width) {
    StringBuilder line = new StringBuilder();
    int used = 0;
    for (int column = 0; column < row.size() && used < width; column++) {
      String text = style.clip(row.get(column).text(), width - used);
      line.append(style.paint(row.get(column).tone(), text))
          .append(" ".repeat(widths[column] + GAP - text.length()));
      used += widths[column] + GAP;
    }
    return line.toString().stripTrailing();
  }
}
