package dev.trtllm.operator.remote;

import dev.trtllm.operator.attempt.WorkDirLayout;

/**
 * A file that a link may lead to. The way to {@code directory} is the site's own, and may pass
 * through links. {@code path} goes on from there, and may not.
 */
public record ServedFile(String directory, String path) {
  /** A log that its job sent elsewhere must only not be a link itself. */
  public static ServedFile of(String file, String workDir) {
    String runs = new WorkDirLayout(workDir).runs();
    int cut =
        file.startsWith(runs + "/") && !file.contains("/../")
            ? runs.length()
            : file.lastIndexOf('/');
    return new ServedFile(cut <= 0 ? "/" : file.substring(0, cut), file.substring(cut + 1));
  }

  @Override
  public String toString() {
    return directory + "/" + path;
  }
}
